package analysis

import (
	"slices"
	"strings"
)

// value is what is known of a string. The zero value knows nothing.
type value struct {
	texts    []string // all that it may be; nil if they are not known
	listing  *listing // it is the name of a file that a command has found
	number   bool     // it is an integer or empty
	revision bool     // it starts with the name of a git object
	noOption bool     // it does not start with a dash
	private  bool     // it comes from the environment, so it may be a secret
}

func exactly(text string) value { return value{texts: []string{text}, number: isInteger(text)} }

func (v value) equal(w value) bool {
	same := len(v.texts) == len(w.texts) && (len(v.texts) > 0 && &v.texts[0] == &w.texts[0] || slices.Equal(v.texts, w.texts))
	return same && (v.texts == nil) == (w.texts == nil) && v.listing == w.listing && v.number == w.number &&
		v.revision == w.revision && v.noOption == w.noOption
}

// or returns a value that covers both.
func (v value) or(w value) value {
	if v.equal(w) {
		v.private = v.private || w.private
		return v
	}
	either := value{number: v.number && w.number, private: v.private || w.private}
	if v.texts != nil && w.texts != nil && len(v.texts)+len(w.texts) <= maxValues {
		either.texts = union(v.texts, w.texts)
	}
	return either
}

func (v value) mayBeOption() bool {
	if v.texts == nil {
		return !v.noOption
	}
	return slices.ContainsFunc(v.texts, func(text string) bool { return strings.HasPrefix(text, "-") })
}

// argument is what a word becomes on a command line.
type argument struct {
	value
	shown   string // the text, or the source if it is not literal
	typed   string // a literal as it was typed, if it starts with ~
	literal bool
	single  bool // it is one argument, not several or none
	// end is the offset after its word in the command's text, or 0 if no word can be inserted there.
	end int
	// secret names a variable, named like a secret, whose value it holds.
	secret string
}

func literalArgument(text string) argument {
	return argument{value: exactly(text), shown: text, literal: true, single: true}
}

// sure returns the text of an argument that can be only one thing.
func (g argument) sure() (string, bool) {
	if g.single && len(g.texts) == 1 {
		return g.texts[0], true
	}
	return "", false
}

func (g argument) is(text string) bool {
	own, ok := g.sure()
	return ok && own == text
}

// part returns a piece of a sure argument, such as the value of its option.
func (g argument) part(text string) argument {
	piece := literalArgument(text)
	if !g.literal {
		piece.shown, piece.literal, piece.private = g.shown, false, g.private
	}
	return piece
}
