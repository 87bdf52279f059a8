package tmpl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"text/template"
)

type function func(args []any) (any, error)

var errArguments = errors.New("it takes another number of arguments")

// functions are raw and those of text/template, but for the walker's own and and or.
func (r *run) functions() map[string]function {
	return map[string]function{
		"raw": unary(func(v any) (any, error) { return verbatim(textOf(v)), r.spend(len(textOf(v))) }),
		"not": unary(func(v any) (any, error) { return !truth(v), nil }),
		"len": unary(func(v any) (any, error) { return length(v) }),

		"index": index,
		"slice": slice,
		"call":  func([]any) (any, error) { return nil, errors.New("the data holds no functions") },

		"eq": func(args []any) (any, error) { return equalsAny(args) },
		"ne": func(args []any) (any, error) { equal, err := equalsAny(args); return !equal, err },
		"lt": ordered(func(order int) bool { return order < 0 }),
		"le": ordered(func(order int) bool { return order <= 0 }),
		"gt": ordered(func(order int) bool { return order > 0 }),
		"ge": ordered(func(order int) bool { return order >= 0 }),

		"printf":   func(args []any) (any, error) { return r.printf(plainly, args) },
		"print":    r.metered(fmt.Sprint),
		"println":  r.metered(fmt.Sprintln),
		"html":     r.metered(template.HTMLEscaper),
		"js":       r.metered(template.JSEscaper),
		"urlquery": r.metered(template.URLQueryEscaper),
	}
}

func unary(fn func(any) (any, error)) function {
	return func(args []any) (any, error) {
		if len(args) != 1 {
			return nil, errArguments
		}
		return fn(args[0])
	}
}

func (r *run) metered(join func(...any) string) function {
	return func(args []any) (any, error) {
		for _, arg := range args {
			if err := r.spend(len(textOf(arg))); err != nil {
				return nil, err
			}
		}
		return join(args...), nil
	}
}

func truth(v any) bool {
	is, _ := template.IsTrue(unspelt(v)) // every value here has one
	return is
}

func isText(v any) bool {
	switch v.(type) {
	case string, verbatim, json.Number:
		return true
	}
	return false
}

func length(v any) (int, error) {
	switch value := reflect.ValueOf(v); value.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return value.Len(), nil
	default:
		return 0, errors.New("it needs a text, a list or an object")
	}
}

// offset returns v if it is a whole number from 0 to most.
func offset(v any, most int) (int, error) {
	if b, isByte := v.(byte); isByte {
		v = int(b)
	}
	if i, whole := v.(int); whole && i >= 0 && i <= most {
		return i, nil
	}
	return 0, fmt.Errorf("the index %.20s is out of range", textOf(v))
}

func index(args []any) (any, error) {
	if len(args) == 0 {
		return nil, errArguments
	}
	v := args[0]
	for _, key := range args[1:] {
		if object, isObject := v.(map[string]any); isObject {
			v = object[textOf(key)]
			continue
		}
		size, errSize := length(v)
		i, err := offset(key, size-1)
		if err = cmp.Or(errSize, err); err != nil {
			return nil, err
		}
		v = reflect.ValueOf(v).Index(i).Interface()
	}
	return v, nil
}

func slice(args []any) (any, error) {
	if len(args) == 0 || len(args) > 4 {
		return nil, errArguments
	}
	if _, isList := args[0].([]any); !isList && !isText(args[0]) {
		return nil, errors.New("it needs a text or a list")
	}
	whole := reflect.ValueOf(args[0])
	bounds := [3]int{0, whole.Len(), whole.Len()}
	for i := len(args) - 2; i >= 0; i-- { // each is at most the next
		var err error
		if bounds[i], err = offset(args[i+1], bounds[min(i+1, 2)]); err != nil {
			return nil, err
		}
	}
	return whole.Slice(bounds[0], bounds[1]).Interface(), nil
}

func equalsAny(args []any) (bool, error) {
	if len(args) < 2 {
		return false, errArguments
	}
	for _, other := range args[1:] {
		order, err := compare(args[0], other)
		equal := err == nil && order == 0
		if _, isBool := other.(bool); isBool || other == nil || args[0] == nil {
			equal, err = args[0] == other, nil
		}
		if equal || err != nil {
			return equal, err
		}
	}
	return false, nil
}

func ordered(holds func(order int) bool) function {
	return func(args []any) (any, error) {
		if len(args) != 2 {
			return nil, errArguments
		}
		order, err := compare(args[0], args[1])
		return holds(order), err
	}
}

// compare takes two texts or two numbers. Unlike Go's templates, it compares 1 with
// 1.0, since JSON does not tell them apart.
func compare(a, b any) (int, error) {
	if isText(a) && isText(b) {
		return cmp.Compare(textOf(a), textOf(b)), nil
	}
	x, y, float := reflect.ValueOf(unspelt(a)), reflect.ValueOf(unspelt(b)), reflect.TypeFor[float64]()
	switch {
	case x.CanInt() && y.CanInt():
		return cmp.Compare(x.Int(), y.Int()), nil
	case a != nil && b != nil && x.CanConvert(float) && y.CanConvert(float):
		return cmp.Compare(x.Convert(float).Float(), y.Convert(float).Float()), nil
	}
	return 0, errors.New("only two texts or two numbers can be compared")
}
