// Package tmpl runs the Go templates of manifests: within bounds, and in a shell
// command so that no value can become code.
package tmpl

import (
	"errors"
	"fmt"
	"text/template/parse"
)

const maxSource = 64 << 10

// MissingKey says what a template makes of a key that its data lacks.
type MissingKey int

// With Tolerate, it is empty.
const (
	Fail MissingKey = iota
	Tolerate
)

// Text is a template for words that are only shown. It is safe for concurrent use.
type Text struct {
	name    string
	trees   map[string]*parse.Tree
	missing MissingKey
}

// ParseText reads a template. The name is for errors.
func ParseText(name, source string, missing MissingKey) (Text, error) {
	if len(source) > maxSource {
		return Text{}, fmt.Errorf("%s is over the limit of 64 KiB; shorten it", name)
	}
	known := map[string]any{"and": true, "or": true}
	for function := range new(run).functions() {
		known[function] = true
	}
	trees, err := parse.Parse(name, source, "", "", known)
	return Text{name, trees, missing}, err
}

// Fill returns the text for some data. It fails rather than take long or grow large.
func (t Text) Fill(data map[string]any) (string, error) {
	return t.execute(data, plainly)
}

func plainly(v value) string { return v.text }

// execute writes, for each value that the template prints, what place makes of it.
func (t Text) execute(data map[string]any, place func(value) string) (string, error) {
	r := newRun(place)
	err := (&walker{Text: t, run: r, functions: r.functions()}).enter(t.name, data)
	if errors.Is(err, errTooMuch) {
		return "", errTooMuch
	}
	return r.out.String(), err
}
