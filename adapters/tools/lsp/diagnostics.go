package lsp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

const severityError, severityWarning = 1, 2

type diagnostic struct {
	position
	severity int64
	message  string
}

// findings are diagnostics by file.
type findings map[string][]diagnostic

// diagnosticsOf keeps the errors and warnings of a list.
func diagnosticsOf(list gjson.Result) (kept []diagnostic) {
	for _, v := range list.Array() {
		if severity := cmp.Or(v.Get("severity").Int(), severityError); severity == severityError || severity == severityWarning {
			kept = append(kept, diagnostic{positionOf(v.Get("range.start")), severity, oneLine(v.Get("message").Str)})
		}
	}
	return kept
}

func oneLine(message string) string {
	return clip(strings.Join(strings.Fields(message), " "), maxMessageText)
}

// diagnose returns what is wrong with presented files as they are now: with the first
// for sure, and with any others that the server can speak for. Published diagnostics
// do not say when they are complete, so each server is asked in a way that does, if it has one.
func (c *client) diagnose(ctx context.Context, paths ...string) (findings, error) {
	const tsserverCommand = "typescript.tsserverRequest"
	switch provider := c.capabilities.Get("diagnosticProvider"); {
	case c.hasCommand(goplsCommand):
		return c.askGopls(ctx, paths[0])
	case c.hasCommand(tsserverCommand):
		return each(paths, func(path string) ([]diagnostic, error) { return c.askTSServer(ctx, tsserverCommand, path) })
	case provider.IsObject() || provider.Bool() || c.board.pulled.Load():
		return each(paths, func(path string) ([]diagnostic, error) { return c.pull(ctx, path) })
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.alive, func() { cancel(c.lost()) })()
	return each(paths[:1], func(path string) ([]diagnostic, error) { return c.board.await(ctx, path) })
}

func each(paths []string, check func(path string) ([]diagnostic, error)) (findings, error) {
	found := findings{}
	for _, path := range paths {
		diagnostics, err := check(path)
		if err != nil {
			return nil, err
		}
		found[path] = diagnostics
	}
	return found, nil
}

func (c *client) pull(ctx context.Context, path string) ([]diagnostic, error) {
	report, err := c.call(ctx, "textDocument/diagnostic", about(path))
	return diagnosticsOf(report.Get("items")), err
}

func (c *client) askTSServer(ctx context.Context, command, path string) (found []diagnostic, err error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		response, err := c.command(ctx, command, request, object{"file": uriOf(path)}, object{})
		if err != nil {
			return nil, err
		}
		if !response.Get("body").IsArray() {
			return nil, errors.New("its tsserver gave no answer")
		}
		for _, v := range response.Get("body").Array() {
			at := position{max(0, int(v.Get("start.line").Int())-1), max(0, int(v.Get("start.offset").Int())-1)}
			switch v.Get("category").Str {
			case "error":
				found = append(found, diagnostic{at, severityError, oneLine(v.Get("text").Str)})
			case "warning":
				found = append(found, diagnostic{at, severityWarning, oneLine(v.Get("text").Str)})
			}
		}
	}
	return found, nil
}
