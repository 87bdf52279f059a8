package tmpl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	// maxCost bounds the bytes that one run makes, its output among them.
	maxCost = 8 << 20
	// stepCost bounds loops and the depth of recursion.
	stepCost = 256
	// maxTime is for work that makes nothing, such as comparing long values.
	maxTime = 2 * time.Second
)

var errTooMuch = errors.New("the template loops too long or makes over 8 MiB of text; simplify it, or give it less")

// verbatim is output that is no value: the template's own, or what it asks for with raw.
type verbatim string

// value is something that a template prints.
type value struct {
	text string
	// word is the text without the quotes of %q, which a shell would have removed.
	word string
}

func textOf(v any) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

// run is one execution of a template: what it has made, and what that has cost.
type run struct {
	place    func(value) string
	out      strings.Builder
	cost     int
	deadline time.Time
}

func newRun(place func(value) string) *run {
	return &run{place: place, deadline: time.Now().Add(maxTime)}
}

func (r *run) spend(cost int) error {
	if r.cost += cost; r.cost > maxCost || time.Now().After(r.deadline) {
		return errTooMuch
	}
	return nil
}

func (r *run) write(text string) error {
	r.out.WriteString(text)
	return r.spend(len(text))
}

func (r *run) output(v any) error {
	if text, ok := v.(verbatim); ok {
		return r.write(string(text))
	}
	text := textOf(v)
	return cmp.Or(r.spend(len(text)), r.write(r.place(value{text, text})))
}

// printf places each argument apart, as its verb formats it.
func (r *run) printf(place func(value) string, args []any) (string, error) {
	if len(args) == 0 || !isText(args[0]) {
		return "", errors.New("the first argument must be a format")
	}
	format, args := textOf(args[0]), args[1:]
	operands := make([]any, len(args))
	for i, arg := range args {
		operands[i] = operand(func(out fmt.State, verb rune) {
			if r.spend(0) != nil {
				return
			}
			text := fmt.Sprintf(fmt.FormatString(out, verb), arg)
			r.cost += len(text)
			v := value{text, text}
			if plain, ok := arg.(string); ok && verb == 'q' {
				v.word = plain
			}
			if _, isVerbatim := arg.(verbatim); !isVerbatim {
				text = place(v)
			}
			_, _ = io.WriteString(out, text)
		})
	}
	text := fmt.Sprintf(format, operands...)
	return text, r.spend(len(text))
}

// operand is a function, so that fmt cannot show what it holds when a verb is wrong.
type operand func(fmt.State, rune)

func (o operand) Format(out fmt.State, verb rune) { o(out, verb) }
