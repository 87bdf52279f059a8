package files

import (
	"bytes"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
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
		if m := search(verbatim(content), old); m.count > 0 {
			m.spelledCR = true
			return m
		}
	}
	if m := search(simplify(content, false), simplify(old, false).text); m.count > 0 {
		return m
	}
	plain := simplify(old, true).text
	if len(bytes.TrimSpace(plain)) == 0 {
		return matches{}
	}
	m := search(simplify(content, true), plain)
	m.loose = true
	return m
}

func search(v view, old []byte) matches {
	first := bytes.Index(v.text, old)
	if first < 0 || len(old) == 0 {
		return matches{}
	}
	m := matches{count: 1}
	if bytes.Contains(v.text[first+1:], old) {
		m.count = 2
	}
	m.spans = func(yield func(start, end int) bool) {
		for at := first; ; {
			i := bytes.Index(v.text[at:], old)
			if i < 0 {
				return
			}
			start := at + i
			at = start + len(old)
			if !yield(v.start(start), v.origin(at)) {
				return
			}
		}
	}
	return m
}

// view is a simplified copy of some content.
type view struct {
	text []byte
	// origins holds the content's offset for each offset of text, and for its
	// end. It is nil if the two are the same.
	origins []int32
	content []byte
}

func verbatim(content []byte) view { return view{text: content} }

func (v view) origin(i int) int {
	if v.origins == nil {
		return i
	}
	return int(v.origins[i])
}

// start is origin for the start of a match. One that starts with a line ending
// leaves out the blanks before it.
func (v view) start(i int) int {
	at := v.origin(i)
	if v.origins != nil && v.text[i] == '\n' {
		return len(v.content) - len(bytes.TrimLeft(v.content[at:], " \t"))
	}
	return at
}

// simplify turns CRLF into LF. If loose, it also drops blanks before a line's end
// and applies plainRune. What is dropped belongs to the line ending that follows.
func simplify(content []byte, loose bool) view {
	if !loose && !bytes.Contains(content, []byte("\r\n")) {
		return verbatim(content)
	}
	v := view{make([]byte, 0, len(content)), make([]int32, 0, len(content)+1), content}
	at := 0
	for line := range bytes.Lines(content) {
		body, ended := bytes.CutSuffix(line, []byte("\n"))
		if ended {
			body = bytes.TrimSuffix(body, []byte("\r"))
		}
		if ended && loose {
			body = bytes.TrimRight(body, " \t")
		}
		for i := 0; i < len(body); {
			b, size := body[i], 1
			if loose && b >= utf8.RuneSelf {
				if r, n := utf8.DecodeRune(body[i:]); plainRune(r) != r {
					b, size = byte(plainRune(r)), n
				}
			}
			v.text, v.origins = append(v.text, b), append(v.origins, int32(at+i))
			i += size
		}
		if ended {
			v.text, v.origins = append(v.text, '\n'), append(v.origins, int32(at+len(body)))
		}
		at += len(line)
	}
	v.origins = append(v.origins, int32(at))
	return v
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
