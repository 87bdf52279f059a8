package lsp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	severityError   = 1
	severityWarning = 2
)

// tsserverCommand passes a request on to the tsserver behind the TypeScript language server.
const tsserverCommand = "typescript.tsserverRequest"

type diagnostic struct {
	position
	severity int64
	message  string
}

// diagnosticsByFile is keyed by path.
type diagnosticsByFile map[string][]diagnostic

// diagnosticsOf reads a list of diagnostics, and keeps the errors and warnings.
func diagnosticsOf(list gjson.Result) []diagnostic {
	var kept []diagnostic
	for _, v := range list.Array() {
		severity := cmp.Or(v.Get("severity").Int(), severityError)
		if severity == severityError || severity == severityWarning {
			kept = append(kept, diagnostic{positionOf(v.Get("range.start")), severity, oneLine(v.Get("message").Str)})
		}
	}
	return kept
}

func oneLine(message string) string {
	return clip(strings.Join(strings.Fields(message), " "), maxMessageText)
}

// diagnose returns the current diagnostics of prepared files: always those of the first
// file, and those of other files if the server can report on them. Published diagnostics
// do not say when they are complete, so they are used only if the server offers no request.
func (c *client) diagnose(ctx context.Context, paths ...string) (diagnosticsByFile, error) {
	provider := c.capabilities.Get("diagnosticProvider")
	switch {
	case c.hasCommand(goplsCommand):
		return c.goplsDiagnostics(ctx, paths[0])
	case c.hasCommand(tsserverCommand):
		return diagnoseEach(ctx, paths, c.tsserverDiagnostics)
	case provider.IsObject() || provider.Bool() || c.inbox.offersPull.Load():
		return diagnoseEach(ctx, paths, c.pullDiagnostics)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	unwatch := context.AfterFunc(c.alive, func() { cancel(c.lost()) })
	defer unwatch()
	return diagnoseEach(ctx, paths[:1], c.inbox.await)
}

func diagnoseEach(ctx context.Context, paths []string, ask func(context.Context, string) ([]diagnostic, error)) (diagnosticsByFile, error) {
	found := diagnosticsByFile{}
	for _, path := range paths {
		diagnostics, err := ask(ctx, path)
		if err != nil {
			return nil, err
		}
		found[path] = diagnostics
	}
	return found, nil
}

func (c *client) pullDiagnostics(ctx context.Context, path string) ([]diagnostic, error) {
	report, err := c.call(ctx, "textDocument/diagnostic", documentParams(path))
	return diagnosticsOf(report.Get("items")), err
}

func (c *client) tsserverDiagnostics(ctx context.Context, path string) ([]diagnostic, error) {
	var found []diagnostic
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		response, err := c.command(ctx, tsserverCommand, request, object{"file": uriOf(path)}, object{})
		if err != nil {
			return nil, err
		}
		if !response.Get("body").IsArray() {
			return nil, errors.New("its tsserver gave no answer")
		}
		for _, v := range response.Get("body").Array() {
			// tsserver counts from 1.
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
