package api

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// declared reads the package's source. It returns the names of the methods under
// "Method", of the notifications under "Notification", the payload types under
// "EventType", the constants of a type T under "T" and its Values under "T.Values".
func declared(t *testing.T) map[string][]string {
	found := map[string][]string{}
	literals := func(key string, in ast.Node) {
		for node := range ast.Preorder(in) {
			if literal, ok := node.(*ast.BasicLit); ok {
				found[key] = append(found[key], strings.Trim(literal.Value, `"`))
			}
		}
	}
	paths, _ := filepath.Glob("*.go")
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.FuncDecl:
				switch n.Name.Name {
				case "EventType":
					found["EventType"] = append(found["EventType"], baseName(n.Recv.List[0].Type))
				case "Values":
					literals(baseName(n.Recv.List[0].Type)+".Values", n.Body)
				}
			case *ast.ValueSpec:
				if name := baseName(n.Type); name != "" && len(n.Values) > 0 {
					literals(name, n.Values[0])
				}
			case *ast.CompositeLit:
				for _, element := range n.Elts {
					if field, ok := element.(*ast.KeyValueExpr); ok && baseName(field.Key) == "Name" {
						literals(baseName(n.Type), field.Value)
					}
				}
			}
		}
	}
	return found
}

func baseName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.IndexExpr:
		return baseName(e.X)
	case *ast.IndexListExpr:
		return baseName(e.X)
	}
	return ""
}

func TestEveryDeclarationIsListedOnce(t *testing.T) {
	source, listed := declared(t), map[string][]string{}
	for kind, signatures := range map[string][]Signature{"Method": Methods(), "Notification": Notifications()} {
		for _, s := range signatures {
			listed[kind] = append(listed[kind], s.Name)
		}
	}
	for _, doc := range EventDocs() {
		listed["EventType"] = append(listed["EventType"], reflect.TypeOf(doc.Payload).Name())
	}
	for _, doc := range ErrorDocs() {
		listed["Code"] = append(listed["Code"], strconv.Itoa(-int(doc.Code)))
	}
	for key, values := range source {
		if enum, ok := strings.CutSuffix(key, ".Values"); ok {
			listed[enum] = values
		}
	}
	for kind, got := range listed {
		slices.Sort(got)
		if want := slices.Compact(slices.Sorted(slices.Values(source[kind]))); !slices.Equal(got, want) {
			t.Errorf("%s: listed %v, declared %v", kind, got, want)
		}
	}
	if len(payloadTypes) != len(EventDocs()) || listed["Phase"] == nil {
		t.Error("two events share a type, or no enumeration was found")
	}
}
