package paint

import "strings"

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
