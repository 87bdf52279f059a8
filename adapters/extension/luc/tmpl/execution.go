package tmpl

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/template"
	"time"
)

const (
	// maxCost bounds the bytes of text that one execution makes, its output included.
	maxCost = 8 << 20
	// stepCost is charged for each block that runs. It bounds loops and the depth of recursion.
	stepCost = 256
	// maxTime bounds work that makes no text, such as comparing long values.
	maxTime = 2 * time.Second
)

var errTooMuch = errors.New("the template loops too long or makes over 8 MiB of text; simplify it, or give it less")

// verbatim is text that goes into the output as it is: the template's own, or the result of raw.
type verbatim string

// value is a piece of data that a template prints.
type value struct {
	text string
	// word is the text without the quotes of %q, which a shell would have removed.
	word string
}

// insertFunc returns what stands for a value in the output.
type insertFunc func(value) string

func insertAsText(v value) string { return v.text }

func textOf(v any) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

// execution is one run of a template. It collects the output and enforces the limits.
type execution struct {
	insert   insertFunc
	out      strings.Builder
	cost     int
	deadline time.Time
}

func newExecution(insert insertFunc) *execution {
	return &execution{insert: insert, deadline: time.Now().Add(maxTime)}
}

// spend adds to the cost, and fails once either limit is passed.
func (e *execution) spend(cost int) error {
	e.cost += cost
	if e.cost > maxCost || time.Now().After(e.deadline) {
		return errTooMuch
	}
	return nil
}

// Write takes the template's output.
func (e *execution) Write(p []byte) (int, error) {
	if err := e.spend(len(p)); err != nil {
		return 0, err
	}
	return e.out.Write(p)
}

// functions returns raw, the functions that instrument calls, and replacements for the
// standard ones that make text or compare values.
func (e *execution) functions() template.FuncMap {
	return template.FuncMap{
		stepFunc:   func() (string, error) { return "", e.spend(stepCost) },
		outputFunc: e.output,
		printfFunc: func(format string, args ...any) (verbatim, error) {
			text, err := e.printf(e.insert, format, args)
			return verbatim(text), err
		},
		"raw": func(v any) (verbatim, error) {
			text := textOf(v)
			return verbatim(text), e.spend(len(text))
		},

		"printf":   func(format string, args ...any) (string, error) { return e.printf(insertAsText, format, args) },
		"print":    e.metered(fmt.Sprint),
		"println":  e.metered(fmt.Sprintln),
		"html":     e.metered(template.HTMLEscaper),
		"js":       e.metered(template.JSEscaper),
		"urlquery": e.metered(template.URLQueryEscaper),

		"eq": e.equalsAny,
		"ne": e.differs,
		"lt": e.ordered(func(order int) bool { return order < 0 }),
		"le": e.ordered(func(order int) bool { return order <= 0 }),
		"gt": e.ordered(func(order int) bool { return order > 0 }),
		"ge": e.ordered(func(order int) bool { return order >= 0 }),
	}
}

// output returns what is written for the result of an action.
func (e *execution) output(result any) (string, error) {
	if text, ok := result.(verbatim); ok {
		return string(text), nil
	}
	text := textOf(result)
	return e.insert(value{text: text, word: text}), e.spend(len(text))
}

// metered returns a function that pays for its arguments before it joins them.
func (e *execution) metered(join func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		for _, arg := range args {
			if err := e.spend(len(textOf(arg))); err != nil {
				return "", err
			}
		}
		return join(args...), nil
	}
}

// printf formats each argument by its verb, and inserts it as a value of its own.
func (e *execution) printf(insert insertFunc, format string, args []any) (string, error) {
	formatters := make([]any, len(args))
	for i, arg := range args {
		formatters[i] = formatter(func(out fmt.State, verb rune) {
			if e.spend(0) != nil {
				return // The last spend below reports the error.
			}
			text := fmt.Sprintf(fmt.FormatString(out, verb), arg)
			e.cost += len(text)
			v := value{text: text, word: text}
			if unquoted, ok := arg.(string); ok && verb == 'q' {
				v.word = unquoted
			}
			if _, isVerbatim := arg.(verbatim); !isVerbatim {
				text = insert(v)
			}
			_, _ = io.WriteString(out, text)
		})
	}
	text := fmt.Sprintf(format, formatters...)
	return text, e.spend(len(text))
}

// formatter is a function and not a struct, so that fmt cannot print the value inside
// it when a verb is wrong.
type formatter func(fmt.State, rune)

func (f formatter) Format(out fmt.State, verb rune) { f(out, verb) }
