package files

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	// maxQuotedLines and maxQuotedBytes bound what is shown of the file.
	maxQuotedLines = 24
	maxQuotedBytes = 4000
	// slack is how many lines may be left out of old_string, or be too many, before the place that fits best.
	slack = 8
	// leastAgreement is how many bytes must agree to move that place. A brace or two may agree by chance.
	leastAgreement = 8
)

// explainMiss says why old is not in content, and shows the closest lines. It tells
// nothing of a file that the model could not read unasked.
func (e edit) explainMiss(content []byte) string {
	const readIt = "Read the file and copy the text exactly."
	switch {
	case e.env.Readable == nil || !e.env.Readable(e.path) || isBlank(e.old):
		return readIt
	case bytes.Contains(e.old, []byte("\uFFFD")) && !utf8.Valid(content):
		return "The file has bytes that are not UTF-8, which Read shows as U+FFFD; match only the text around them."
	case hasExtraEscapes(content, e.old):
		return `It has backslash escapes, such as \n or \", where the file has the characters themselves; send both strings without them.`
	}
	old := e.old
	advice := ""
	if hasLineNumbers(old, numberSeparator) {
		old = withoutLineNumbers(old)
	} else if hasLineNumbers(old, "\t") {
		advice = "Leave out the line numbers, unless the file has them. "
	}
	c, near := compareClosest(content, old)
	applied := e.placeOfNew(content)
	switch {
	case applied.count > 0 && (!near || e.all || c.overlaps(content, applied)):
		return fmt.Sprintf("The change seems to be made already: new_string is at %s.", applied.lines(content))
	case !near:
		return advice + "Nothing in it comes close; check that this is the right file. " + readIt
	}
	return fmt.Sprintf("%s%s The closest lines are:\n%s", advice, c.cause(), c.quote())
}

func hasExtraEscapes(content, old []byte) bool {
	plain := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, "'", "\\`", "`", `\\`, `\`).Replace(string(old))
	return len(plain) < len(old) && !isBlank([]byte(plain)) && find(content, []byte(plain)).count > 0
}

// placeOfNew returns where content has the new text, if that is a sign that the edit was made before.
func (e edit) placeOfNew(content []byte) matches {
	if isBlank(e.new) || bytes.Contains(e.old, e.new) { // a part of old is there before the edit too
		return matches{}
	}
	m := find(content, e.new)
	if m.count > 1 && !e.all {
		return matches{}
	}
	return m
}

// comparison sets the lines of old_string beside the closest lines of the file.
type comparison struct {
	wanted [][]byte
	// found are the file's lines from the number first on. There may be more or fewer than are wanted.
	found [][]byte
	first int
	// same is how many lines agree before the first difference.
	same int
	// openEnded means that the last wanted line may be just the start of a line.
	openEnded bool
}

func compareClosest(content, old []byte) (best comparison, ok bool) {
	wanted := firstLines(old, maxCompared)
	start, ok := closest(content, wanted)
	if !ok {
		return comparison{}, false
	}
	from := max(start-slack, 0)
	around := firstLines(skipLines(content, from), len(wanted)+2*slack+1)
	at := func(index int) comparison {
		c := comparison{wanted: wanted, found: around[index:], first: from + index + 1, openEnded: !bytes.HasSuffix(old, []byte("\n"))}
		for c.same < min(len(c.wanted), len(c.found)) && c.agrees(c.same) {
			c.same++
		}
		return c
	}
	// Where a line is missing or extra, the lines after it may have decided the place. Those before it decide now.
	best = at(start - from)
	for index := range min(len(around), 2*slack+1) {
		c := at(index)
		if c.same > best.same && c.sameBytes() >= leastAgreement {
			best = c
		}
	}
	return best, true
}

// agrees reports whether a wanted line matches the file's as Edit would have it.
func (c comparison) agrees(i int) bool {
	wanted := plainLine(c.wanted[i])
	found := plainLine(c.found[i])
	mayEndEarly := c.openEnded && i == len(c.wanted)-1
	switch {
	case i == 0 && mayEndEarly:
		return bytes.Contains(found, wanted)
	case i == 0:
		return bytes.HasSuffix(found, wanted)
	case mayEndEarly:
		return bytes.HasPrefix(found, wanted)
	}
	return bytes.Equal(found, wanted)
}

func plainLine(line []byte) []byte { return bytes.TrimRight(normalize(line, true), blanks) }

func (c comparison) sameBytes() int {
	size := 0
	for _, line := range c.wanted[:c.same] {
		size += len(bytes.TrimSpace(line))
	}
	return size
}

// overlaps reports whether the first of some matches lies among the closest lines.
func (c comparison) overlaps(content []byte, m matches) bool {
	for place := range m.lineChanges(content, nil) {
		return place.first < c.first+len(c.wanted) && place.last >= c.first
	}
	return false
}

// cause names the first difference.
func (c comparison) cause() string {
	i := c.same
	number := c.first + i
	switch {
	case i == maxCompared:
		return fmt.Sprintf("Its first %d lines match; send a shorter old_string.", maxCompared)
	case i == len(c.wanted):
		return "Its lines match, but not the blanks or the line break at its end."
	case i == len(c.found):
		return fmt.Sprintf("The file ends at line %d, and old_string goes on.", number-1)
	}
	wanted := bytes.TrimSpace(c.wanted[i])
	found := bytes.TrimSpace(c.found[i])
	comesNext := func(lines [][]byte, text []byte) bool {
		return i > 0 && i+1 < len(lines) && bytes.Equal(bytes.TrimSpace(lines[i+1]), text)
	}
	where := fmt.Sprintf("Line %d of old_string differs from line %d of the file", i+1, number)
	switch {
	case bytes.HasPrefix(found, wanted) && len(wanted) > 0 && !bytes.Equal(indentOf(c.found[i]), indentOf(c.wanted[i])):
		return fmt.Sprintf("%s in its indentation: the file has %s, and old_string has %s.",
			where, describeIndent(indentOf(c.found[i])), describeIndent(indentOf(c.wanted[i])))
	case len(found) == 0:
		return fmt.Sprintf("old_string leaves out the blank line %d.", number)
	case len(wanted) == 0 || comesNext(c.wanted, found):
		return fmt.Sprintf("Line %d of old_string is not in the file at that place.", i+1)
	case comesNext(c.found, wanted):
		return fmt.Sprintf("old_string leaves out line %d.", number)
	case bytes.Contains(withoutSpaces(found), withoutSpaces(wanted)) && !bytes.Contains(found, wanted):
		return where + " in its spacing."
	case bytes.Contains(found, wanted):
		return where + ", which has more in it."
	case bytes.Contains(bytes.ToLower(found), bytes.ToLower(wanted)):
		return where + " in letter case."
	case bytes.Contains(asSeen(found), asSeen(wanted)):
		return where + " only in invisible characters, or in how accents are stored; match the text around those."
	}
	return where + "."
}

// asSeen returns a line without the differences that do not show.
func asSeen(line []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFC.Bytes(line))
}

// quote numbers the closest lines as Read does, or as many as fit around the difference.
// It cuts no line, since a part of a secret would not be recognised and redacted.
func (c comparison) quote() string {
	const linesBefore = 4
	end := min(len(c.wanted)+1, len(c.found))
	start := 0
	if end > maxQuotedLines {
		start = max(min(c.same, end)-linesBefore, 0)
		end = min(end, start+maxQuotedLines)
	}
	var lines []string
	room := maxQuotedBytes
	for i := start; i < end; i++ {
		line := c.found[i]
		if len(line) > room || i != c.same && len(line) > room/2 {
			lines = append(lines, fmt.Sprintf("[Line %d has %d bytes; Read or Grep shows it.]", c.first+i, len(line)))
			continue
		}
		room -= len(line)
		lines = append(lines, fmt.Sprint(c.first+i, numberSeparator, string(text.Valid(line))))
	}
	return strings.Join(lines, "\n")
}
