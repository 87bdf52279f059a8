package yamledit

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The parser tells only where a node starts. These methods find the other offsets.

const space = " \t\r\n"

func (s *source) start(n *yaml.Node) int {
	at := s.lines[min(n.Line, len(s.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// content returns where a node starts after its anchor and tag.
func (s *source) content(n *yaml.Node) int {
	at := s.start(n)
	for s.has(at, "&!") {
		for at < len(s.text) && !s.has(at, space) {
			at++
		}
		if isBlank(n) {
			break
		}
		at = s.token(at)
	}
	return at
}

func (s *source) end(n *yaml.Node) int {
	at := s.content(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return min(at+1+len(n.Value), len(s.text))
	case n.Kind != yaml.ScalarNode:
		return s.collectionEnd(n, at)
	case n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		return s.quotedEnd(at)
	case isBlockScalar(n) && strings.Trim(n.Value, space) == "":
		return s.skip(at, "|>+-123456789")
	case isBlockScalar(n):
		at = s.nextLine(at)
	}
	// Without quotes, a value differs from its source only in space.
	for i := range len(n.Value) {
		if strings.IndexByte(space, n.Value[i]) < 0 {
			at = min(s.skip(at, space)+1, len(s.text))
		}
	}
	return at
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (s *source) collectionEnd(n *yaml.Node, start int) int {
	end := start + 1
	if last := len(n.Content) - 1; last >= 0 && n.Kind == yaml.MappingNode {
		end = s.entryEnd(lastEntry(n))
	} else if last >= 0 {
		end = s.end(n.Content[last])
	}
	if !isFlow(n) || n.Kind == yaml.MappingNode && !s.has(start, "{") { // as in [a: b]
		return end
	}
	if end = s.token(end); s.has(end, ",") {
		end = s.token(end + 1)
	}
	return min(end+1, len(s.text))
}

func (s *source) quotedEnd(start int) int {
	for at := start + 1; at < len(s.text); at++ {
		switch quote := s.text[start]; {
		case quote == '"' && s.text[at] == '\\', quote == '\'' && strings.HasPrefix(s.text[at:], "''"):
			at++
		case s.text[at] == quote:
			return at + 1
		}
	}
	return len(s.text)
}

// afterKey returns the offset after an entry's colon, or after its key if it has none.
func (s *source) afterKey(e entry) int {
	end := s.end(e.key())
	if colon := s.token(end); s.has(colon, ":") {
		return colon + 1
	}
	return end
}

func (s *source) entryEnd(e entry) int {
	if isBlank(e.value()) && e.value().Anchor == "" {
		return s.afterKey(e)
	}
	return s.end(e.value())
}

// token returns the next offset that is in neither space nor a comment.
func (s *source) token(at int) int {
	for at = s.skip(at, space); s.has(at, "#"); {
		at = s.skip(s.nextLine(at), space)
	}
	return at
}

func (s *source) has(at int, set string) bool {
	return at < len(s.text) && strings.IndexByte(set, s.text[at]) >= 0
}

func (s *source) skip(at int, set string) int {
	for s.has(at, set) {
		at++
	}
	return at
}

func (s *source) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

func (s *source) nextLine(at int) int {
	if i := strings.IndexByte(s.text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(s.text)
}

// indent returns how many spaces start the line.
func (s *source) indent(at int) int {
	start := s.lineStart(at)
	return s.skip(start, " ") - start
}
