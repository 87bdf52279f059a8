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

func exactValue(text string) value { return value{texts: []string{text}, number: isInteger(text)} }

func (v value) equal(w value) bool {
	sharesTexts := len(v.texts) > 0 && len(v.texts) == len(w.texts) && &v.texts[0] == &w.texts[0] // quicker than comparing them
	same := sharesTexts || slices.Equal(v.texts, w.texts)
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
	literal bool   // its text stands in the source
	single  bool   // it is one argument, not several or none
	// end is the offset after its word in the command's text, or 0 if no word can be inserted there.
	end int
	// secret names a variable, named like a secret, whose value it holds.
	secret string
}

func literalArgument(text string) argument {
	return argument{value: exactValue(text), shown: text, literal: true, single: true}
}

// sure returns the text of an argument that can be only one thing.
func (arg argument) sure() (string, bool) {
	if arg.single && len(arg.texts) == 1 {
		return arg.texts[0], true
	}
	return "", false
}

// is reports whether the argument is sure to be exactly text.
func (arg argument) is(text string) bool {
	own, ok := arg.sure()
	return ok && own == text
}

// part returns an argument for a piece of this argument's text, such as the value in --option=value.
func (arg argument) part(text string) argument {
	piece := literalArgument(text)
	if !arg.literal {
		piece.shown = arg.shown
		piece.literal = false
		piece.private = arg.private
	}
	return piece
}

// joinScript joins arguments into a script, as eval and ssh do. An argument whose text is not
// known, or may be a secret, is given as its source.
func joinScript(args []argument) string {
	words := make([]string, len(args))
	for i, arg := range args {
		n := len(arg.shown)
		switch {
		case len(arg.texts) == 1 && !arg.private:
			words[i] = arg.texts[0]
		case n > 2 && arg.shown[0] == '"' && arg.shown[n-1] == '"':
			words[i] = arg.shown[1 : n-1]
		default:
			words[i] = arg.shown
		}
	}
	return strings.Join(words, " ")
}
