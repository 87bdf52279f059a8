// Package tmpl runs the Go templates of manifests with text/template, and adds two
// things to it: limits on output and time, and a way to fill a shell command so that no
// value can become code.
package tmpl

import (
	"errors"
	"fmt"
	"text/template"
	"text/template/parse"
)

const maxSource = 64 << 10

// MissingKey says what a template does with a key that its data lacks.
type MissingKey string

const (
	// Fail makes a missing key an error.
	Fail MissingKey = "missingkey=error"
	// Tolerate prints nothing for a missing key.
	Tolerate MissingKey = "missingkey=default"
)

// Calls of these functions are added to a template after it is parsed, so its source
// cannot name them.
const (
	stepFunc   = "_step"
	outputFunc = "_output"
	printfFunc = "_printf"
)

// Text is a template for words that are only shown. It is safe for concurrent use.
type Text struct {
	parsed  *template.Template
	missing MissingKey
}

// ParseText reads a template. The name appears in its errors.
func ParseText(name, source string, missing MissingKey) (Text, error) {
	if len(source) > maxSource {
		return Text{}, fmt.Errorf("%s is over the limit of 64 KiB; shorten it", name)
	}
	// The parser needs only the name of raw. Each execution brings its own functions.
	parsed, err := template.New(name).Funcs(template.FuncMap{"raw": textOf}).Parse(source)
	if err != nil {
		return Text{}, err
	}
	for _, t := range parsed.Templates() {
		instrument(t.Root)
	}
	return Text{parsed: parsed, missing: missing}, nil
}

// Fill returns the text for some data. It fails rather than take long or grow large.
func (t Text) Fill(data map[string]any) (string, error) {
	return t.execute(data, insertAsText)
}

// execute runs the template. For each value that it prints, the output gets what insert returns.
func (t Text) execute(data map[string]any, insert insertFunc) (string, error) {
	clone, err := t.parsed.Clone()
	if err != nil {
		return "", err
	}
	e := newExecution(insert)
	err = clone.Option(string(t.missing)).Funcs(e.functions()).Execute(e, data)
	if errors.Is(err, errTooMuch) {
		return "", errTooMuch // The wrapped error would point at a call that instrument added.
	}
	return e.out.String(), err
}

// instrument makes each block of a template count as a step, and passes each printed
// value through outputFunc.
func instrument(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.ActionNode:
			instrumentOutput(node.Pipe)
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		instrument(branch.List)
		instrument(branch.ElseList)
	}
	block.Nodes = append([]parse.Node{callOf(stepFunc)}, block.Nodes...)
}

func instrumentOutput(pipe *parse.PipeNode) {
	if len(pipe.Decl) > 0 {
		return // An assignment prints nothing.
	}
	// A literal format is the template's own text, so only the arguments of such a printf are values.
	last := pipe.Cmds[len(pipe.Cmds)-1].Args
	name, isCall := last[0].(*parse.IdentifierNode)
	if isCall && name.Ident == "printf" && len(last) > 1 && last[1].Type() == parse.NodeString {
		name.Ident = printfFunc
	}
	pipe.Cmds = append(pipe.Cmds, callOf(outputFunc).Pipe.Cmds...)
}

// callOf returns the action {{function}}.
func callOf(function string) *parse.ActionNode {
	trees, _ := parse.Parse("", "{{"+function+"}}", "", "", map[string]any{function: true}) // This source always parses.
	return trees[""].Root.Nodes[0].(*parse.ActionNode)
}
