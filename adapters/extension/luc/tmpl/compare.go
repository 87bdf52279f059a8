package tmpl

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
)

// The comparisons of text/template refuse to compare an int with a float. JSON does not
// tell 1 from 1.0, and {{ if gt .count 1 }} must work, so templates get these instead.

// equalsAny is eq: it reports whether v equals any of the further arguments.
func (e *execution) equalsAny(v, first any, rest ...any) (bool, error) {
	for _, other := range append([]any{first}, rest...) {
		if equal, err := e.equals(v, other); equal || err != nil {
			return equal, err
		}
	}
	return false, nil
}

// differs is ne.
func (e *execution) differs(v, first any, rest ...any) (bool, error) {
	equal, err := e.equalsAny(v, first, rest...)
	return !equal, err
}

func (e *execution) equals(a, b any) (bool, error) {
	if _, isBool := b.(bool); isBool || a == nil || b == nil {
		return a == b, nil
	}
	order, err := e.compare(a, b)
	return err == nil && order == 0, err
}

// ordered returns lt, le, gt or ge.
func (e *execution) ordered(holds func(order int) bool) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, err := e.compare(a, b)
		return holds(order), err
	}
}

// compare orders two texts or two numbers, as cmp.Compare does.
func (e *execution) compare(a, b any) (int, error) {
	if err := e.spend(0); err != nil {
		return 0, err
	}
	if isText(a) && isText(b) {
		return cmp.Compare(textOf(a), textOf(b)), nil
	}
	x := reflect.ValueOf(withoutSpelling(a))
	y := reflect.ValueOf(withoutSpelling(b))
	float := reflect.TypeFor[float64]()
	switch {
	case x.CanInt() && y.CanInt():
		return cmp.Compare(x.Int(), y.Int()), nil
	case a != nil && b != nil && x.CanConvert(float) && y.CanConvert(float):
		return cmp.Compare(x.Convert(float).Float(), y.Convert(float).Float()), nil
	}
	return 0, errors.New("only two texts or two numbers can be compared")
}

func isText(v any) bool {
	switch v.(type) {
	case string, verbatim, json.Number:
		return true
	}
	return false
}
