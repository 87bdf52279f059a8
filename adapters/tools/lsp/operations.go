package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// question is a call on its way to one server, to which the file has been presented.
type question struct {
	input
	client *client
	path   string
	source source
	report *report
}

// operation returns the lines of an answer.
type operation func(context.Context, question) ([]string, error)

func (q question) place() (place, error) {
	at, err := q.source.locate(q.Line, q.Character, q.Symbol)
	if err != nil {
		return place{}, inputError{err}
	}
	return place{q.path, at}, nil
}

// locations asks for a list of places that have to do with the question's.
func (q question) locations(ctx context.Context, method string) (entries []entry, err error) {
	at, err := q.place()
	if err != nil {
		return nil, err
	}
	params := at.params()
	if method == "textDocument/references" {
		params["context"] = object{"includeDeclaration": true}
	}
	result, err := q.client.call(ctx, method, params)
	for _, v := range result.Array() {
		entries = append(entries, entry{place: placeOf(v)})
	}
	slices.SortFunc(entries, byPlace)
	return entries, err
}

// listLocations returns the operation that shows the places that a method gives.
func listLocations(method string) operation {
	return func(ctx context.Context, q question) ([]string, error) {
		entries, err := q.locations(ctx, method)
		return q.report.list(entries, maxShown, true), err
	}
}

func hover(ctx context.Context, q question) ([]string, error) {
	at, err := q.place()
	if err != nil {
		return nil, err
	}
	// It quotes the declaration. Not all that has a hover has one, so an error is no matter.
	declarations, _ := q.locations(ctx, "textDocument/definition")
	if slices.ContainsFunc(declarations, func(e entry) bool { return q.report.hides(e.path) }) {
		return []string{"It is declared in a file that the user's rules hide."}, nil
	}
	result, err := q.client.call(ctx, "textDocument/hover", at.params())
	var parts []string
	for _, v := range result.Get("contents").Array() {
		if part := strings.TrimSpace(cmp.Or(v.Str, v.Get("value").Str)); part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return nil, err
	}
	return []string{clip(strings.Join(parts, "\n\n"), maxHoverText)}, nil
}

func outline(ctx context.Context, q question) ([]string, error) {
	result, err := q.client.call(ctx, "textDocument/documentSymbol", about(q.path))
	return appendOutline(nil, result, q.source.lines(), "", false), err
}

// appendOutline adds symbols in the order of their lines, without a function's local values.
func appendOutline(lines []string, symbols gjson.Result, code []string, indent string, local bool) []string {
	lineOf := func(symbol gjson.Result) int {
		return positionOf(symbol.Get(`[selectionRange,location.range].0.start`)).Line
	}
	for _, symbol := range slices.SortedStableFunc(slices.Values(symbols.Array()), func(a, b gjson.Result) int { return cmp.Compare(lineOf(a), lineOf(b)) }) {
		kind, number := symbol.Get("kind").Int(), lineOf(symbol)
		if local && (kind == kindVariable || kind == kindConstant || kind == kindProperty) {
			continue
		}
		line := fmt.Sprintf("%s%d: %s %s", indent, number+1, kindName(kind), excerpt(oneLine(symbol.Get("name").Str)))
		if number < len(code) {
			line += " | " + excerpt(code[number])
		}
		lines = appendOutline(append(lines, line), symbol.Get("children"), code, indent+"  ", kind == kindFunction || kind == kindMethod || kind == kindConstructor)
	}
	return lines
}

func searchSymbols(ctx context.Context, q question) ([]string, error) {
	result, err := q.client.call(ctx, "workspace/symbol", object{"query": q.Query})
	var entries []entry
	for _, v := range result.Array() {
		entries = append(entries, entry{placeOf(v.Get("location")), kindName(v.Get("kind").Int()) + " " + excerpt(oneLine(v.Get("name").Str))})
	}
	return q.report.list(entries, maxShown, true), err
}

func listDiagnostics(ctx context.Context, q question) ([]string, error) {
	found, err := q.client.diagnose(ctx, q.path)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, d := range found[q.path] {
		label := "error: "
		if d.severity == severityWarning {
			label = "warning: "
		}
		entries = append(entries, entry{place{q.path, d.position}, label + d.message})
	}
	if len(entries) == 0 {
		return []string{"No errors or warnings."}, nil
	}
	slices.SortFunc(entries, byPlace)
	return q.report.list(entries, maxShown, true), nil
}
