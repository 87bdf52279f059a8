package paint

import (
	"slices"
	"strings"
)

// A span is safe text in one format.
type span struct {
	text   string
	format format
}

// spans is a run of styled text. Its methods never change what it holds.
type spans []span

func (p spans) String() string {
	if len(p) == 1 {
		return p[0].text
	}
	var text strings.Builder
	for _, s := range p {
		text.WriteString(s.text)
	}
	return text.String()
}

// slice returns the text between two byte offsets, or nil if there is none.
func (p spans) slice(from, to int) spans {
	var part spans
	for _, s := range p {
		start := max(from, 0)
		end := min(to, len(s.text))
		if start < end {
			part = append(part, span{s.text[start:end], s.format})
		}
		from -= len(s.text)
		to -= len(s.text)
		if to <= 0 {
			break
		}
	}
	return part
}

// A byteRange is a part of a text, from start up to end.
type byteRange struct{ start, end int }

// reformat gives another format to some ranges, which are in order and do not overlap.
func (p spans) reformat(ranges []byteRange, f format) spans {
	if len(ranges) == 0 {
		return p
	}
	text := p.String()
	var result spans
	done := 0
	for _, r := range ranges {
		result = append(result, p.slice(done, r.start)...)
		result = append(result, span{text[r.start:r.end], f})
		done = r.end
	}
	return append(result, p.slice(done, len(text))...)
}

// expandTabs turns each tab of a line into the spaces up to the next multiple of stop.
func (p spans) expandTabs(stop int) spans {
	if !slices.ContainsFunc(p, func(s span) bool { return strings.Contains(s.text, "\t") }) {
		return p
	}
	expanded := make(spans, len(p))
	column := 0
	for i, s := range p {
		var text strings.Builder
		for part := range strings.SplitAfterSeq(s.text, "\t") {
			part, tabbed := strings.CutSuffix(part, "\t")
			text.WriteString(part)
			column += textWidth(part)
			if tabbed {
				text.WriteString(strings.Repeat(" ", stop-column%stop))
				column += stop - column%stop
			}
		}
		expanded[i] = span{text.String(), s.format}
	}
	return expanded
}

// wrap breaks prose into rows, and drops the spaces at each break.
func (p spans) wrap(width int) []spans {
	var rows []spans
	offset := 0
	for line := range strings.SplitSeq(p.String(), "\n") {
		for {
			wordStart, end := fit(line, width)
			if end < len(line) && line[end] != ' ' && wordStart > 0 {
				end = wordStart
			}
			rows = append(rows, p.slice(offset, offset+len(strings.TrimRight(line[:end], " "))))
			end += countLeading(line[end:], " ")
			offset += end
			line = line[end:]
			if line == "" {
				break
			}
		}
		offset += len("\n")
	}
	return rows
}
