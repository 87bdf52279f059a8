package files

import (
	"bytes"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// replace returns content with replacement in each place, and how many those were.
func (m matches) replace(content, old, wanted []byte) (edited []byte, places int, err error) {
	edited = make([]byte, 0, len(content)+2*len(wanted))
	adapt := !m.spelledCR && bytes.Contains(content, []byte("\r\n"))
	done, lineEnd, crlf := 0, -1, false
	for start, end := range m.spans {
		edited = append(edited, content[done:start]...)
		replacement := wanted
		if m.loose {
			replacement = respell(wanted, old, content[start:end])
		}
		if adapt {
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

// respell is for text that matched old only loosely. It returns replacement with the file's
// own quotes, dashes, spaces and trailing blanks wherever replacement only repeats old.
func respell(replacement, old, matched []byte) []byte {
	oldLines := strings.Split(string(simplify(old, false)), "\n")
	fileLines := strings.Split(string(simplify(matched, false)), "\n")
	if len(oldLines) != len(fileLines) {
		return replacement
	}
	places := map[string][]int{}
	for i, line := range oldLines {
		places[line] = append(places[line], i)
	}
	lines := strings.Split(string(replacement), "\n")
	next := 0 // the old line after the last one that was kept or changed
	for i, line := range lines {
		same := places[line]
		switch {
		case len(same) > 0:
			lines[i] = fileLines[same[0]]
			places[line] = same[1:]
			next = same[0] + 1
		case next < len(oldLines):
			lines[i] = respellLine([]rune(line), []rune(oldLines[next]), []rune(fileLines[next]))
			next++
		}
	}
	return []byte(strings.Join(lines, "\n"))
}

// respellLine takes from the file the start and the end that line has in common with old.
// Apart from trailing blanks, old and inFile correspond character by character.
func respellLine(line, old, inFile []rune) string {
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

// endOfLine returns where the line around at ends, and whether with CRLF. A last
// line without an ending takes after the line before it.
func endOfLine(content []byte, at int) (end int, crlf bool) {
	if i := bytes.IndexByte(content[at:], '\n'); i >= 0 {
		return at + i, bytes.HasSuffix(content[:at+i], []byte("\r"))
	}
	return len(content), bytes.HasSuffix(content[:bytes.LastIndexByte(content, '\n')+1], []byte("\r\n"))
}

// appendWithEndings appends replacement with the line endings of the text that it
// replaces, which matters where a file mixes them. A line that the replaced text
// has too keeps its ending. Any other takes that of the line in whose place it
// stands, or of the line before it, or at first the one that crlf gives.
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
			crlf, byPlace = byPlace[0], byPlace[1:]
		}
		if same := byText[string(body)]; len(same) > 0 {
			crlf, byText[string(body)] = same[0], same[1:]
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
