package analysis

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// source is the shell text that the nodes being walked were parsed from.
type source struct {
	command string // the whole command
	text    string // the command, or a script inside it such as that of bash -c
	// reread is above zero inside text that bash unquotes before it parses it.
	reread int
}

// isCommand reports whether the nodes' offsets are offsets in the whole command.
func (s *source) isCommand() bool { return s.text == s.command }

// switchTo makes text the source, until restore is called.
func (s *source) switchTo(text string) (restore func()) {
	outer := s.text
	s.text = text
	return func() { s.text = outer }
}

// of returns the text that a node was parsed from.
func (s *source) of(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), int(node.End().Offset())
	if start > end || end > len(s.text) {
		return "..."
	}
	return s.text[start:end]
}

// endOf returns the offset after a word, or 0 unless text that is inserted there
// would be read once, as further words.
func (s *source) endOf(word *syntax.Word) int {
	end := int(word.End().Offset())
	if s.reread > 0 || !s.isCommand() || end > len(s.text) {
		return 0
	}
	rest := s.text[end:]
	if rest != "" && !strings.ContainsAny(rest[:1], " \t\n;&|<>)") || strings.HasSuffix(s.text[:end], `\`) {
		return 0
	}
	return end
}
