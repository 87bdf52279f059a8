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
	// count is 0, 1, or 2 for more than one. Places that overlap count apart.
	count int
	loose bool
	// spelledCR means that the text spelled out its CRs, so a replacement's
	// line endings are meant as they are too.
	spelledCR bool
	// spans yields the start and end of each place, in order, without overlaps.
	spans iter.Seq2[int, int]
}

// find looks for old as Read shows it, so LF and CRLF are alike. Failing that, it
// also overlooks trailing blanks and typographic characters.
func find(content, old []byte) matches {
	if bytes.Contains(old, []byte("\r")) {
		m := search(content, old)
		if m.count > 0 {
			m.spelledCR = true
			return m
		}
	}
	m := searchSimplified(content, simplify(old, false), false)
	if m.count > 0 {
		return m
	}
	plain := simplify(old, true)
	if len(bytes.TrimSpace(plain)) == 0 {
		return matches{}
	}
	m = searchSimplified(content, plain, true)
	m.loose = true
	return m
}

func search(content, old []byte) matches {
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

// searchSimplified searches a simplified copy of content, and gives the places in content.
func searchSimplified(content, old []byte, loose bool) matches {
	simple := simplify(content, loose)
	m := search(simple, old)
	if m.count == 0 || len(simple) == len(content) {
		return m
	}
	inSimple := m.spans
	m.spans = func(yield func(start, end int) bool) {
		c := newCursor(content, loose)
		for simpleStart, simpleEnd := range inSimple {
			start := c.origin(simpleStart)
			if old[0] == '\n' { // the blanks before a line ending are no part of this match
				start = len(content) - len(bytes.TrimLeft(content[start:], " \t"))
			}
			if !yield(start, c.origin(simpleEnd)) {
				return
			}
		}
	}
	return m
}

// simplify turns CRLF into LF. If loose, it also drops blanks before a line's end and
// makes typographic characters plain. It returns content itself if that changes nothing.
func simplify(content []byte, loose bool) []byte {
	changes := bytes.Contains(content, []byte("\r\n"))
	if loose && !changes {
		changes = bytes.Contains(content, []byte(" \n")) || bytes.Contains(content, []byte("\t\n")) || bytes.ContainsFunc(content, isTypographic)
	}
	if !changes {
		return content
	}
	simple := make([]byte, 0, len(content))
	for c := newCursor(content, loose); c.at < len(content); {
		simple = append(simple, c.next())
	}
	return simple
}

func isTypographic(r rune) bool { return r >= utf8.RuneSelf && disk.PlainRune(r) != r }

// cursor goes through content as simplify does. It finds the origin of a simplified byte
// without a table, which would take several times the content's size. What is dropped
// belongs to the line ending that follows.
type cursor struct {
	content []byte
	loose   bool
	// at is the offset in content of the next simplified byte, and passed the number before it.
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

// next returns the next simplified byte. There must be one.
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

// origin returns the offset in content for one in its simplified copy. It only moves forward.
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
		line, counted = line+passed, start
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
