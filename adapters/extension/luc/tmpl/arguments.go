package tmpl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Arguments returns a JSON object as a template's data, in which each number prints with
// the digits that it was given. Anything but an object gives an empty map.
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

// convertNumbers replaces each json.Number in a value, in place where it can.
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
		return convertNumber(v)
	}
	return v
}

func convertNumber(given json.Number) any {
	f, err := given.Float64()
	text := given.String()
	switch {
	case err != nil || math.Abs(f) >= 1<<53:
		return given // A float64 would lose digits, so it stays text.
	case number(f).String() == text:
		return number(f)
	case f == 0:
		return spelledZero(text)[:0:len(text)]
	}
	return spelledNumber{value: number(f), text: text}
}

// number compares and formats as a float64, but does not print a million as 1e+06.
type number float64

func (n number) String() string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

// spelledNumber is a number that was written otherwise than number would print it, such
// as 1.10. It prints as it was written.
type spelledNumber struct {
	value number
	text  string
}

func (s spelledNumber) Format(out fmt.State, verb rune) {
	if strings.ContainsRune("vsq", verb) {
		fmt.Fprintf(out, fmt.FormatString(out, verb), s.text)
		return
	}
	fmt.Fprintf(out, fmt.FormatString(out, verb), s.value)
}

// spelledZero is a spelledNumber for a zero such as 0.00, which must count as false.
// To text/template every struct is true and an empty slice is false. So this is an empty
// slice, whose capacity holds the spelling.
type spelledZero []byte

func (z spelledZero) Format(out fmt.State, verb rune) {
	spelledNumber{text: string(z[:cap(z)])}.Format(out, verb)
}

// withoutSpelling returns the value to compute with.
func withoutSpelling(v any) any {
	switch v := v.(type) {
	case spelledNumber:
		return v.value
	case spelledZero:
		return number(0)
	}
	return v
}
