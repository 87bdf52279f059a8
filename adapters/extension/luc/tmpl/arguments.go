package tmpl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// number compares and formats as a float64, but a million is not printed as 1e+06.
type number float64

func (n number) String() string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

// spelt is a number that is written otherwise than number would print it, such as
// 1.10. It is printed as it was written.
type spelt struct {
	value number
	text  string
}

func (s spelt) Format(out fmt.State, verb rune) {
	if strings.ContainsRune("vsq", verb) {
		fmt.Fprintf(out, fmt.FormatString(out, verb), s.text)
		return
	}
	fmt.Fprintf(out, fmt.FormatString(out, verb), s.value)
}

// unspelt returns the value to compute with.
func unspelt(v any) any {
	if s, isSpelt := v.(spelt); isSpelt {
		return s.value
	}
	return v
}

// Arguments returns a JSON object as a template's data. Anything else has no keys.
func Arguments(object json.RawMessage) map[string]any {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var arguments map[string]any
	if decoder.Decode(&arguments) != nil || arguments == nil {
		return map[string]any{}
	}
	convertNumbers(arguments)
	return arguments
}

// convertNumbers leaves as text a number that would lose digits.
func convertNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = convertNumbers(item)
		}
	case []any:
		for i, item := range v {
			v[i] = convertNumbers(item)
		}
	case json.Number:
		if f, err := v.Float64(); err == nil && math.Abs(f) < 1<<53 {
			if number(f).String() != v.String() {
				return spelt{number(f), v.String()}
			}
			return number(f)
		}
	}
	return v
}
