package tmpl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"text/template/parse"
)

// walker runs parsed templates over JSON values. text/template's own executor can
// call any method by its name, so linking it keeps them all: 3.6 MB of luc.
type walker struct {
	Text
	run       *run
	functions map[string]function
	variables []variable
}

type variable struct {
	name  string
	value any
}

// These leave a range's body. The parser allows them nowhere else.
var errBreak, errContinue = errors.New("break"), errors.New("continue")

// enter runs a template, which sees no variable of its caller's.
func (w *walker) enter(name string, dot any) error {
	tree := w.trees[name]
	if tree == nil {
		return fmt.Errorf("there is no template %q", name)
	}
	defer func(outer []variable) { w.variables = outer }(w.variables)
	w.variables = []variable{{"$", dot}}
	return w.list(tree.Root, dot)
}

func (w *walker) list(list *parse.ListNode, dot any) error {
	if list == nil {
		return nil
	}
	err := w.run.spend(stepCost)
	for i := 0; err == nil && i < len(list.Nodes); i++ {
		err = w.node(list.Nodes[i], dot)
	}
	return err
}

func (w *walker) node(node parse.Node, dot any) error {
	switch n := node.(type) {
	case *parse.TextNode:
		return w.run.write(string(n.Text))
	case *parse.ActionNode:
		v, err := w.pipeline(n.Pipe, dot, len(n.Pipe.Decl) == 0)
		if err != nil || len(n.Pipe.Decl) > 0 { // an assignment prints nothing
			return err
		}
		return w.run.output(v)
	case *parse.IfNode:
		return w.branch(&n.BranchNode, dot)
	case *parse.WithNode:
		return w.branch(&n.BranchNode, dot)
	case *parse.RangeNode:
		return w.branch(&n.BranchNode, dot)
	case *parse.TemplateNode:
		v, err := w.pipeline(n.Pipe, dot, false)
		if err != nil {
			return err
		}
		return w.enter(n.Name, v)
	case *parse.BreakNode:
		return errBreak
	case *parse.ContinueNode:
		return errContinue
	}
	return nil
}

func (w *walker) branch(n *parse.BranchNode, dot any) error {
	defer w.forgetFrom(len(w.variables))
	v, err := w.pipeline(n.Pipe, dot, false)
	switch {
	case err != nil:
		return err
	case n.NodeType == parse.NodeRange:
		if err := w.loop(n, v, dot); !errors.Is(err, errBreak) { // also one in its else
			return err
		}
		return nil
	case !truth(v):
		return w.list(n.ElseList, dot)
	case n.NodeType == parse.NodeWith:
		dot = v
	}
	return w.list(n.List, dot)
}

func (w *walker) forgetFrom(mark int) { w.variables = w.variables[:mark] }

func (w *walker) loop(n *parse.BranchNode, over, dot any) error {
	size, at := 0, func(i int) (key, item any) { return i, i }
	switch v := over.(type) {
	case nil:
	case int:
		size = v
	case byte:
		size = int(v)
	case []any:
		size, at = len(v), func(i int) (any, any) { return i, v[i] }
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		size, at = len(v), func(i int) (any, any) { return keys[i], v[keys[i]] }
	default:
		return w.fault(n.Pipe, errors.New("range needs a list, an object or a count"))
	}
	if size <= 0 {
		return w.list(n.ElseList, dot)
	}
	mark := len(w.variables)
	for i := range size {
		key, item := at(i)
		values := []any{key, item}[2-len(n.Pipe.Decl):]
		for j, declared := range n.Pipe.Decl {
			w.lookUp(declared.Ident[0]).value = values[j]
		}
		if err := w.list(n.List, item); err != nil && !errors.Is(err, errContinue) {
			return err
		}
		w.forgetFrom(mark)
	}
	return nil
}

// lookUp returns a throw-away for a variable whose declaration did not run.
func (w *walker) lookUp(name string) *variable {
	for i := range slices.Backward(w.variables) {
		if w.variables[i].name == name {
			return &w.variables[i]
		}
	}
	return new(variable)
}

func (w *walker) fault(at parse.Node, err error) error {
	place, source := w.trees[w.name].ErrorContext(at)
	return fmt.Errorf("%s: %.80s: %w", place, source, err)
}
