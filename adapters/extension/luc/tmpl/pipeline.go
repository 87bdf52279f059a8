package tmpl

import (
	"errors"
	"fmt"
	"strings"
	"text/template/parse"
)

// pipeline returns the value of the last command. printed says that it goes straight
// to the output.
func (w *walker) pipeline(pipe *parse.PipeNode, dot any, printed bool) (v any, err error) {
	if pipe == nil {
		return nil, nil
	}
	var piped []any
	for i, command := range pipe.Cmds {
		if v, err = w.command(command.Args, dot, piped, printed && i == len(pipe.Cmds)-1); err != nil {
			return nil, err
		}
		piped = []any{v}
	}
	for _, declared := range pipe.Decl {
		if name := declared.Ident[0]; pipe.IsAssign {
			w.lookUp(name).value = v
		} else {
			w.variables = append(w.variables, variable{name, v})
		}
	}
	return v, nil
}

func (w *walker) command(words []parse.Node, dot any, piped []any, printed bool) (v any, err error) {
	name, isCall := words[0].(*parse.IdentifierNode)
	if !isCall {
		if len(words)+len(piped) > 1 {
			return nil, w.fault(words[0], errors.New("this is no function, so it takes no arguments"))
		}
		return w.operand(words[0], dot)
	}
	var args []any
	for _, word := range words[1:] {
		if v, err = w.operand(word, dot); err != nil || name.Ident == "and" && !truth(v) || name.Ident == "or" && truth(v) {
			return v, err
		}
		args = append(args, v)
	}
	switch args = append(args, piped...); {
	case name.Ident == "printf" && printed && len(words) > 1 && words[1].Type() == parse.NodeString:
		text, err := w.run.printf(w.run.place, args) // the format is the template's own text
		return verbatim(text), err
	case w.functions[name.Ident] != nil:
		v, err = w.functions[name.Ident](args)
	case len(args) > 0: // and, or
		v = args[len(args)-1]
	default:
		err = errArguments
	}
	if err != nil {
		return nil, w.fault(name, err)
	}
	return v, w.run.spend(0)
}

func (w *walker) operand(node parse.Node, dot any) (any, error) {
	switch n := node.(type) {
	case *parse.DotNode:
		return dot, nil
	case *parse.BoolNode:
		return n.True, nil
	case *parse.StringNode:
		return n.Text, nil
	case *parse.NumberNode:
		return w.constant(n)
	case *parse.FieldNode:
		return w.fields(n, dot, n.Ident)
	case *parse.VariableNode:
		return w.fields(n, w.lookUp(n.Ident[0]).value, n.Ident[1:])
	case *parse.PipeNode:
		return w.pipeline(n, dot, false)
	case *parse.IdentifierNode:
		return w.command([]parse.Node{n}, dot, nil, false)
	case *parse.ChainNode:
		v, err := w.operand(n.Node, dot)
		if err != nil {
			return nil, err
		}
		return w.fields(n, v, n.Field)
	}
	return nil, nil
}

// constant goes by the spelling: 1 is an int, and 1.0 is not.
func (w *walker) constant(n *parse.NumberNode) (any, error) {
	text := strings.ToLower(n.Text)
	whole := text[0] == '\'' || strings.HasPrefix(text, "0x") && !strings.Contains(text, "p") || !strings.ContainsAny(text, ".ep")
	switch {
	case n.IsComplex:
		return n.Complex128, nil
	case whole && n.IsInt:
		return int(n.Int64), nil
	case n.IsFloat:
		return n.Float64, nil
	}
	return nil, w.fault(n, errors.New("the number is too large"))
}

func (w *walker) fields(at parse.Node, v any, keys []string) (any, error) {
	for _, key := range keys {
		object, isObject := v.(map[string]any)
		if !isObject && v != nil {
			return nil, w.fault(at, fmt.Errorf("only an object can have the key %q", key))
		}
		var found bool
		if v, found = object[key]; !found && w.missing == Fail {
			return nil, w.fault(at, fmt.Errorf("there is no entry for key %q", key))
		}
	}
	return v, nil
}
