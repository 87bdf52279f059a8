package linediff

import (
	"bytes"
	"fmt"
	"strconv"
)

const contextLines = 3

// AppendHunks appends the hunks of a unified diff to out. It stops soon after out has grown past limit.
func (c Comparison) AppendHunks(out []byte, limit int) []byte {
	changes := c.changes
	for len(changes) > 0 && len(out) <= limit {
		n := 1 // how many changes are close enough to share this hunk
		for n < len(changes) && changes[n].removed.start.line-changes[n-1].removed.end.line <= 2*contextLines {
			n++
		}
		out = c.appendHunk(out, changes[:n], limit)
		changes = changes[n:]
	}
	return out
}

func (c Comparison) appendHunk(out []byte, changes []change, limit int) []byte {
	first := changes[0]
	last := changes[len(changes)-1]
	at := first.removed.start.offset
	lead := min(contextLines, first.removed.start.line)
	for range lead {
		at = bytes.LastIndexByte(c.before[:at-1], '\n') + 1
	}
	trail := split(c.before[last.removed.end.offset:], contextLines)
	out = fmt.Appendf(out, "@@ -%s +%s @@\n",
		lineRange(first.removed.start.line-lead, last.removed.end.line+trail.count()),
		lineRange(first.added.start.line-lead, last.added.end.line+trail.count()))
	for _, change := range changes {
		out = appendLines(out, ' ', c.before[at:change.removed.start.offset], limit)
		out = appendLines(out, '-', c.before[change.removed.start.offset:change.removed.end.offset], limit)
		out = appendLines(out, '+', c.after[change.added.start.offset:change.added.end.offset], limit)
		at = change.removed.end.offset
	}
	return appendLines(out, ' ', trail.slice(0, trail.count()), limit)
}

func appendLines(out []byte, sign byte, text []byte, limit int) []byte {
	for line := range bytes.Lines(text) {
		if len(out) > limit {
			break
		}
		out = append(out, sign)
		out = append(out, line[:min(len(line), limit)]...)
		if line[len(line)-1] != '\n' {
			out = append(out, "\n\\ No newline at end of file\n"...)
		}
	}
	return out
}

// lineRange formats the lines from index start up to end for a hunk's header.
func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
