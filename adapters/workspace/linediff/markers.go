package linediff

import (
	"bytes"
	"strings"
)

// MergeMarked is like Merge, but puts changes that overlap between git's conflict markers. Texts
// that are too large or too different to merge become one conflict.
func MergeMarked(base, ours, theirs []byte, oursLabel, theirsLabel string) []byte {
	m := markers{ours: oursLabel, theirs: theirsLabel, lineEnd: lineEnd(ours, theirs, base)}
	merged, ok := merge(base, ours, theirs, m.conflict)
	if !ok {
		return m.conflict(ours, theirs)
	}
	return merged
}

// lineEnd returns the first line end in some texts.
func lineEnd(texts ...[]byte) string {
	for _, text := range texts {
		line, _, found := bytes.Cut(text, []byte("\n"))
		if found && bytes.HasSuffix(line, []byte("\r")) {
			return "\r\n"
		}
		if found {
			break
		}
	}
	return "\n"
}

type markers struct{ ours, theirs, lineEnd string }

// conflict returns both sides between markers. The lines that both start or end with stay outside,
// unless the sides are the same, and the conflict is about where they belong.
func (m markers) conflict(ours, theirs []byte) []byte {
	var before, after int
	if !bytes.Equal(ours, theirs) {
		before = commonStart(ours, theirs)
		after = commonEnd(ours[before:], theirs[before:])
	}
	out := bytes.Clone(ours[:before])
	out = m.appendMarker(out, "<<<<<<< "+m.ours)
	out = append(out, ours[before:len(ours)-after]...)
	out = m.appendMarker(out, "=======")
	out = append(out, theirs[before:len(theirs)-after]...)
	out = m.appendMarker(out, ">>>>>>> "+m.theirs)
	return append(out, ours[len(ours)-after:]...)
}

// appendMarker appends a marker as one line of its own.
func (m markers) appendMarker(out []byte, marker string) []byte {
	if len(out) > 0 && out[len(out)-1] != '\n' {
		out = append(out, m.lineEnd...)
	}
	out = append(out, strings.Join(strings.Fields(marker), " ")...)
	return append(out, m.lineEnd...)
}

// commonStart returns the size of the whole lines that two texts start with.
func commonStart(a, b []byte) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return bytes.LastIndexByte(a[:n], '\n') + 1
}

// commonEnd returns the size of the whole lines that two texts end with.
func commonEnd(a, b []byte) int {
	startsLine := func(text []byte, n int) bool { return n == len(text) || text[len(text)-n-1] == '\n' }
	size := 0
	for n := 1; n <= min(len(a), len(b)) && a[len(a)-n] == b[len(b)-n]; n++ {
		if startsLine(a, n) && startsLine(b, n) {
			size = n
		}
	}
	return size
}
