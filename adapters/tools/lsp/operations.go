package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// question is a call on its way to one server, for which the file has been prepared.
type question struct {
	input
	client *client
	path   string
	source source
	report *report
}

// operation returns the lines of an answer.
type operation func(context.Context, question) ([]string, error)

func (q question) location() (location, error) {
	at, err := q.source.locate(q.Line, q.Character, q.Symbol)
	if err != nil {
		return location{}, inputError{err}
	}
	return location{q.path, at}, nil
}

// locations calls a method that takes the question's location and returns other locations.
func (q question) locations(ctx context.Context, method string) ([]entry, error) {
	at, err := q.location()
	if err != nil {
		return nil, err
	}
	params := at.params()
	if method == "textDocument/references" {
		params["context"] = object{"includeDeclaration": true}
	}
	result, err := q.client.call(ctx, method, params)
	var entries []entry
	for _, v := range result.Array() {
		entries = append(entries, entry{location: locationOf(v)})
	}
	slices.SortFunc(entries, compareEntries)
	return entries, err
}

// listLocations returns the operation that shows the locations that a method returns.
func listLocations(method string) operation {
	return func(ctx context.Context, q question) ([]string, error) {
		entries, err := q.locations(ctx, method)
		return q.report.list(entries, maxShown, true), err
	}
}

func hover(ctx context.Context, q question) ([]string, error) {
	at, err := q.location()
	if err != nil {
		return nil, err
	}
	// A hover quotes the declaration, which may be in a hidden file. Not everything with a
	// hover has a declaration, so an error in looking for it is ignored.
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
	result, err := q.client.call(ctx, "textDocument/documentSymbol", documentParams(q.path))
	return appendOutline(nil, result, q.source.lines(), "", false), err
}

// appendOutline adds symbols in the order of their lines. Inside a function it leaves out local values.
func appendOutline(lines []string, symbols gjson.Result, code []string, indent string, inFunction bool) []string {
	lineOf := func(symbol gjson.Result) int {
		// A DocumentSymbol has a selectionRange, and a SymbolInformation has a location.
		return positionOf(symbol.Get(`[selectionRange,location.range].0.start`)).Line
	}
	sorted := symbols.Array()
	slices.SortStableFunc(sorted, func(a, b gjson.Result) int { return cmp.Compare(lineOf(a), lineOf(b)) })
	for _, symbol := range sorted {
		kind := symbol.Get("kind").Int()
		isValue := kind == kindVariable || kind == kindConstant || kind == kindProperty
		if inFunction && isValue {
			continue
		}
		number := lineOf(symbol)
		line := fmt.Sprintf("%s%d: %s", indent, number+1, symbolLabel(symbol))
		if number < len(code) {
			line += " | " + excerpt(code[number])
		}
		lines = append(lines, line)
		isFunction := kind == kindFunction || kind == kindMethod || kind == kindConstructor
		lines = appendOutline(lines, symbol.Get("children"), code, indent+"  ", isFunction)
	}
	return lines
}

// symbolLabel returns a symbol's kind and name.
func symbolLabel(symbol gjson.Result) string {
	return kindName(symbol.Get("kind").Int()) + " " + excerpt(oneLine(symbol.Get("name").Str))
}

func searchSymbols(ctx context.Context, q question) ([]string, error) {
	result, err := q.client.call(ctx, "workspace/symbol", object{"query": q.Query})
	var entries []entry
	for _, v := range result.Array() {
		entries = append(entries, entry{locationOf(v.Get("location")), symbolLabel(v)})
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
		entries = append(entries, entry{location{q.path, d.position}, label + d.message})
	}
	if len(entries) == 0 {
		return []string{"No errors or warnings."}, nil
	}
	slices.SortFunc(entries, compareEntries)
	return q.report.list(entries, maxShown, true), nil
}
