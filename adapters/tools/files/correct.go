package files

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// blanks are what indentation is made of.
const blanks = " \t"

// corrected is for an edit whose old text is not in content. If the model made a slip that has only
// one meaning, it returns the edit that was meant, its matches, and a note for the report.
// Otherwise it returns the edit as it is, and no matches.
func (e edit) corrected(content []byte) (meant edit, m matches, note string) {
	meant = e
	if hasLineNumbers(e.old, numberSeparator) {
		meant.old = withoutLineNumbers(e.old)
		meant.new = withoutLineNumbers(e.new)
		note = " The line numbers that Read adds were left out of both strings."
		m = find(content, meant.old)
	}
	if m.count > 0 {
		return meant, m, note
	}
	s, ok := findShift(content, meant.old)
	if !ok || meant.isApplied(content) {
		return e, matches{}, ""
	}
	startsMidLine := bytes.HasPrefix(normalize(meant.old, true), []byte("\n"))
	old, oldFits := s.apply(meant.old, startsMidLine)
	replacement, newFits := s.apply(meant.new, startsMidLine)
	m = find(content, old)
	if !oldFits || !newFits || m.count != 1 {
		return e, matches{}, ""
	}
	meant.old = old
	meant.new = replacement
	return meant, m, note + fmt.Sprintf(" The file indents these lines by %s than old_string did, so new_string was shifted likewise.", s)
}

// isApplied reports whether content has the new text, and that holds the old text but for its indentation.
// Shifting such an edit would make its change a second time.
func (e edit) isApplied(content []byte) bool {
	return bytes.Contains(unindent(e.new), unindent(e.old)) && find(content, e.new).count > 0
}

// cutLineNumber splits a line that starts with a number and the separator.
func cutLineNumber(line []byte, separator string) (number int, rest []byte, ok bool) {
	const longestNumber = 16
	digits, _, found := bytes.Cut(line[:min(len(line), longestNumber)], []byte(separator))
	if !found {
		return 0, line, false
	}
	number, err := strconv.Atoi(string(bytes.TrimLeft(digits, " ")))
	if err != nil || number < 1 {
		return 0, line, false
	}
	return number, line[len(digits)+len(separator):], true
}

// hasLineNumbers reports whether the lines of a text are numbered in a row. The first may lack its number.
func hasLineNumbers(text []byte, separator string) bool {
	previous := 0
	first := true
	for line := range bytes.Lines(text) {
		number, _, ok := cutLineNumber(line, separator)
		if !ok && !first || previous > 0 && number != previous+1 {
			return false
		}
		previous = number
		first = false
	}
	return previous > 0
}

func withoutLineNumbers(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		_, rest, _ := cutLineNumber(line, numberSeparator)
		out = append(out, rest...)
	}
	return out
}

// unindent returns a text's lines as loose matching sees them, and without their indentation.
func unindent(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(normalize(text, true)) {
		out = append(out, bytes.TrimLeft(line, blanks)...)
	}
	return out
}

func indentOf(line []byte) []byte { return line[:len(line)-len(bytes.TrimLeft(line, blanks))] }

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// shift is a change to the indentation of each line that is not blank. One of its fields is empty.
type shift struct{ add, remove []byte }

// findShift looks for the only place where content has old but for indentation, and returns the
// shift that makes old's first line fit there. The caller checks that it makes the other lines fit.
func findShift(content, old []byte) (s shift, ok bool) {
	lastLine := old[bytes.LastIndexByte(old, '\n')+1:]
	if isBlank(old) || len(lastLine) > 0 && isBlank(lastLine) { // how much of the next line's indentation is meant is unknown
		return shift{}, false
	}
	flat := unindent(content)
	flatOld := unindent(old)
	if searchExact(flat, flatOld).count != 1 {
		return shift{}, false
	}
	blankLines := len(flatOld) - len(bytes.TrimLeft(flatOld, "\n"))
	at := bytes.Index(flat, flatOld) + blankLines
	if at > 0 && flat[at-1] != '\n' {
		return shift{}, false
	}
	inFile := indentOf(skipLines(content, bytes.Count(flat[:at], []byte("\n"))))
	inOld := indentOf(skipLines(old, blankLines))
	if added, deeper := bytes.CutSuffix(inFile, inOld); deeper {
		return shift{add: added}, len(added) > 0
	}
	removed, shallower := bytes.CutSuffix(inOld, inFile)
	return shift{remove: removed}, shallower
}

// apply shifts the lines of text, except the first if that continues a line of the file.
// It fails if a line has too little indentation to remove.
func (s shift) apply(text []byte, startsMidLine bool) (shifted []byte, ok bool) {
	for line := range bytes.Lines(text) {
		if startsMidLine || isBlank(line) {
			shifted = append(shifted, line...)
			startsMidLine = false
			continue
		}
		rest, fits := bytes.CutPrefix(line, s.remove)
		if !fits || len(shifted) > disk.MaxSize {
			return nil, false
		}
		shifted = append(shifted, s.add...)
		shifted = append(shifted, rest...)
	}
	return shifted, true
}

func (s shift) String() string {
	if len(s.add) > 0 {
		return describeIndent(s.add) + " more"
	}
	return describeIndent(s.remove) + " less"
}

func describeIndent(indent []byte) string {
	var parts []string
	tabs := bytes.Count(indent, []byte("\t"))
	if tabs > 0 {
		parts = append(parts, plural(tabs, "tab"))
	}
	if spaces := len(indent) - tabs; spaces > 0 || tabs == 0 {
		parts = append(parts, plural(spaces, "space"))
	}
	return strings.Join(parts, " and ")
}
