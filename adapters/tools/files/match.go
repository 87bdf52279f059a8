package files

import (
	"bytes"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// matches are the places where a text occurs in a file's content.
type matches struct {
	// count is 0, 1, or 2 for more than one. Places that overlap are counted separately.
	count int
	// loose means that the text matched only when trailing blanks and typography were ignored.
	loose bool
	// explicitCR means that the text matched with its own CRs, so the replacement's
	// line endings are taken as given too.
	explicitCR bool
	// spans yields the start and end of each place, in order, without overlaps.
	spans iter.Seq2[int, int]
}

// find looks for old as Read shows it, so LF and CRLF are alike. Failing that, it
// also overlooks trailing blanks and typographic characters.
func find(content, old []byte) matches {
	if bytes.Contains(old, []byte("\r")) {
		m := searchExact(content, old)
		if m.count > 0 {
			m.explicitCR = true
			return m
		}
	}
	m := searchNormalized(content, normalize(old, false), false)
	if m.count > 0 {
		return m
	}
	plain := normalize(old, true)
	if len(bytes.TrimSpace(plain)) == 0 {
		return matches{}
	}
	m = searchNormalized(content, plain, true)
	m.loose = true
	return m
}

func searchExact(content, old []byte) matches {
	first := bytes.Index(content, old)
	if first < 0 || len(old) == 0 {
		return matches{}
	}
	m := matches{count: 1}
	if bytes.Contains(content[first+1:], old) {
		m.count = 2
	}
	m.spans = func(yield func(start, end int) bool) {
		for at := first; ; {
			i := bytes.Index(content[at:], old)
			if i < 0 {
				return
			}
			start := at + i
			at = start + len(old)
			if !yield(start, at) {
				return
			}
		}
	}
	return m
}

// searchNormalized searches a normalized copy of content, and gives the places in content itself.
func searchNormalized(content, old []byte, loose bool) matches {
	normalized := normalize(content, loose)
	m := searchExact(normalized, old)
	if m.count == 0 || len(normalized) == len(content) {
		return m
	}
	normalizedSpans := m.spans
	m.spans = func(yield func(start, end int) bool) {
		c := newCursor(content, loose)
		for normalizedStart, normalizedEnd := range normalizedSpans {
			start := c.origin(normalizedStart)
			if old[0] == '\n' { // the blanks before a line ending are not part of this match
				start = len(content) - len(bytes.TrimLeft(content[start:], " \t"))
			}
			if !yield(start, c.origin(normalizedEnd)) {
				return
			}
		}
	}
	return m
}

// normalize turns CRLF into LF. If loose, it also drops blanks before a line's end and
// makes typographic characters plain. It returns content itself if that changes nothing.
func normalize(content []byte, loose bool) []byte {
	changes := bytes.Contains(content, []byte("\r\n"))
	if loose && !changes {
		hasTrailingBlanks := bytes.Contains(content, []byte(" \n")) || bytes.Contains(content, []byte("\t\n"))
		changes = hasTrailingBlanks || bytes.ContainsFunc(content, isTypographic)
	}
	if !changes {
		return content
	}
	normalized := make([]byte, 0, len(content))
	for c := newCursor(content, loose); c.at < len(content); {
		normalized = append(normalized, c.next())
	}
	return normalized
}

func isTypographic(r rune) bool { return r >= utf8.RuneSelf && disk.PlainRune(r) != r }

// cursor yields the normalized form of content byte by byte. It can tell where a normalized
// byte came from without a table, which would take several times the content's size.
// Dropped bytes count as part of the line ending that follows them.
type cursor struct {
	content []byte
	loose   bool
	// at is the offset in content of the next normalized byte, and passed is how many came before it.
	at, passed int
	// bodyEnd is where the ending of the current line starts, and lineEnd where it ends.
	bodyEnd, lineEnd int
}

func newCursor(content []byte, loose bool) *cursor {
	c := &cursor{content: content, loose: loose}
	c.startLine()
	return c
}

func (c *cursor) startLine() {
	body, _, ended := bytes.Cut(c.content[c.at:], []byte("\n"))
	c.lineEnd = c.at + len(body)
	if ended {
		c.lineEnd++
		body = bytes.TrimSuffix(body, []byte("\r"))
	}
	if ended && c.loose {
		body = bytes.TrimRight(body, " \t")
	}
	c.bodyEnd = c.at + len(body)
}

// next returns the next normalized byte. The cursor must not be at the end.
func (c *cursor) next() byte {
	c.passed++
	if c.at == c.bodyEnd {
		c.at = c.lineEnd
		c.startLine()
		return '\n'
	}
	b := c.content[c.at]
	if c.loose && b >= utf8.RuneSelf {
		r, size := utf8.DecodeRune(c.content[c.at:c.bodyEnd])
		if isTypographic(r) {
			c.at += size
			return byte(disk.PlainRune(r))
		}
	}
	c.at++
	return b
}

// origin turns an offset in the normalized copy into an offset in content. It only moves forward.
func (c *cursor) origin(offset int) int {
	for c.passed < offset {
		c.next()
	}
	return c.at
}

// lineChanges yields what a replacement in each place does to the numbers of lines.
func (m matches) lineChanges(content, replacement []byte) iter.Seq[lineChange] {
	return func(yield func(lineChange) bool) {
		newBreaks := bytes.Count(replacement, []byte("\n"))
		line, counted := 1, 0
		for start, end := range m.spans {
			line += bytes.Count(content[counted:start], []byte("\n"))
			counted = start
			oldBreaks := bytes.Count(content[start:end], []byte("\n"))
			if !yield(lineChange{first: line, last: line + oldBreaks, added: newBreaks - oldBreaks}) {
				return
			}
		}
	}
}

// lines names the first few lines on which the places start.
func (m matches) lines(content []byte) string {
	const most = 10
	var numbers []string
	line, counted := 1, 0
	for start := range m.spans {
		passed := bytes.Count(content[counted:start], []byte("\n"))
		line += passed
		counted = start
		if passed == 0 && len(numbers) > 0 {
			continue
		}
		if len(numbers) == most {
			return fmt.Sprintf("lines %s and more", strings.Join(numbers, ", "))
		}
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(numbers) == 1 {
		return "line " + numbers[0]
	}
	return "lines " + strings.Join(numbers, ", ")
}
