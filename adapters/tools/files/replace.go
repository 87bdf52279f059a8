package files

import (
	"bytes"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// replace returns content with wanted in each place where old matched, and the number of those places.
func (m matches) replace(content, old, wanted []byte) (edited []byte, places int, err error) {
	edited = make([]byte, 0, len(content)+2*len(wanted))
	adaptEndings := !m.explicitCR && bytes.Contains(content, []byte("\r\n"))
	done := 0     // content up to here has been copied
	lineEnd := -1 // the end of the last line whose ending was looked up
	crlf := false // that line ends with CRLF
	for start, end := range m.spans {
		edited = append(edited, content[done:start]...)
		replacement := wanted
		if m.loose {
			replacement = keepTypography(wanted, old, content[start:end])
		}
		if adaptEndings {
			if lineEnd < start {
				lineEnd, crlf = endOfLine(content, start)
			}
			edited = appendWithEndings(edited, replacement, content[start:end], crlf)
		} else {
			edited = append(edited, replacement...)
		}
		if len(edited) > disk.MaxSize {
			return nil, 0, disk.ErrTooLarge
		}
		done = end
		places++
	}
	return append(edited, content[done:]...), places, nil
}

// keepTypography is for text that matched old only loosely. It returns replacement with the file's
// own quotes, dashes, spaces and trailing blanks wherever replacement only repeats old.
func keepTypography(replacement, old, matched []byte) []byte {
	oldLines := strings.Split(string(normalize(old, false)), "\n")
	fileLines := strings.Split(string(normalize(matched, false)), "\n")
	if len(oldLines) != len(fileLines) {
		return replacement
	}
	places := map[string][]int{}
	for i, line := range oldLines {
		places[line] = append(places[line], i)
	}
	lines := strings.Split(string(replacement), "\n")
	next := 0 // the index of the first old line that has been neither kept nor changed
	for i, line := range lines {
		same := places[line]
		switch {
		case len(same) > 0:
			lines[i] = fileLines[same[0]]
			places[line] = same[1:]
			next = same[0] + 1
		case next < len(oldLines):
			lines[i] = keepLineTypography([]rune(line), []rune(oldLines[next]), []rune(fileLines[next]))
			next++
		}
	}
	return []byte(strings.Join(lines, "\n"))
}

// keepLineTypography returns line with the file's own characters in the start and the end that
// line shares with old. Apart from trailing blanks, old and inFile correspond character by character.
func keepLineTypography(line, old, inFile []rune) string {
	shorter := min(len(line), len(old))
	head := 0
	for head < shorter && line[head] == old[head] {
		if head < len(inFile) {
			line[head] = inFile[head]
		}
		head++
	}
	tail := 0
	for tail < shorter-head && line[len(line)-1-tail] == old[len(old)-1-tail] {
		tail++
		if len(old)-tail < len(inFile) {
			line[len(line)-tail] = inFile[len(old)-tail]
		}
	}
	if tail > 0 && len(inFile) > len(old) {
		line = append(line, inFile[len(old):]...)
	}
	return string(line)
}

// endOfLine returns where the line around at ends, and whether it ends with CRLF. A last
// line without an ending counts as ending like the line before it.
func endOfLine(content []byte, at int) (end int, crlf bool) {
	if i := bytes.IndexByte(content[at:], '\n'); i >= 0 {
		return at + i, bytes.HasSuffix(content[:at+i], []byte("\r"))
	}
	return len(content), bytes.HasSuffix(content[:bytes.LastIndexByte(content, '\n')+1], []byte("\r\n"))
}

// appendWithEndings appends replacement with the line endings of the text that it replaces,
// which matters where a file mixes them. A line that also occurs in the replaced text keeps
// its ending. Any other line takes the ending of the line in whose position it stands, or
// else of the line before it. crlf gives the ending to start with.
func appendWithEndings(out, replacement, replaced []byte, crlf bool) []byte {
	var byPlace []bool
	byText := map[string][]bool{}
	for line := range bytes.Lines(replaced) {
		if body, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			body, cr := bytes.CutSuffix(body, []byte("\r"))
			byPlace = append(byPlace, cr)
			byText[string(body)] = append(byText[string(body)], cr)
		}
	}
	for line := range bytes.Lines(replacement) {
		body, ended := bytes.CutSuffix(line, []byte("\n"))
		if len(byPlace) > 0 {
			crlf = byPlace[0]
			byPlace = byPlace[1:]
		}
		if same := byText[string(body)]; len(same) > 0 {
			crlf = same[0]
			byText[string(body)] = same[1:]
		}
		out = append(out, body...)
		if ended && crlf && !bytes.HasSuffix(body, []byte("\r")) {
			out = append(out, '\r')
		}
		if ended {
			out = append(out, '\n')
		}
	}
	return out
}
