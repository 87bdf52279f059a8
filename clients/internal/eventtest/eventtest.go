// Package eventtest lets a test find the events that a display has forgotten.
package eventtest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"testing"

	"github.com/luc-harness/luc/api"
)

// CheckHandled fails the test unless each event of api.EventDocs is either handled or
// listed in ignored, and not both. An event counts as handled if it is a case of a
// type switch in one of the Go files.
func CheckHandled(t testing.TB, files []string, ignored []api.Payload) {
	t.Helper()
	var cases []string
	for _, file := range files {
		cases = append(cases, typeSwitchCases(t, file)...)
	}
	for _, doc := range api.EventDocs() {
		event := doc.Payload.EventType()
		isHandled := slices.Contains(cases, reflect.TypeOf(doc.Payload).String())
		isIgnored := slices.ContainsFunc(ignored, func(p api.Payload) bool { return p.EventType() == event })
		switch {
		case isHandled && isIgnored:
			t.Errorf("the event %s is handled; take it off the list of ignored events", event)
		case !isHandled && !isIgnored:
			t.Errorf("the event %s is not handled; add a case in one of %v, or list it as ignored", event, files)
		}
	}
}

// typeSwitchCases returns the types that the type switches in a file name, such as "api.Note".
func typeSwitchCases(t testing.TB, path string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for node := range ast.Preorder(file) {
		typeSwitch, ok := node.(*ast.TypeSwitchStmt)
		if !ok {
			continue
		}
		for _, statement := range typeSwitch.Body.List {
			if clause, ok := statement.(*ast.CaseClause); ok {
				for _, typ := range clause.List {
					names = append(names, types.ExprString(typ))
				}
			}
		}
	}
	return names
}
