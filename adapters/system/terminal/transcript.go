package terminal

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxLineBytes bounds a line that wraps over many rows.
const maxLineBytes = 1 << 20

// transcript writes each line of a screen to a log once: when it is first shown to the model,
// or else when it scrolls off.
type transcript struct {
	log     io.Writer
	private privateInput
	// written are the lines at the top of the screen that the log has already.
	written []string
	// begun is the start of a line whose end is still on the screen.
	begun []byte
}

// scrolled takes the text of a row that has left the screen.
func (t *transcript) scrolled(row string) {
	t.begun = append(t.begun, row...)
	if !strings.HasSuffix(row, "\n") && len(t.begun) < maxLineBytes {
		return
	}
	line := string(t.begun)
	t.begun = t.begun[:0]
	if len(t.written) > 0 && t.written[0] == line {
		t.written = t.written[1:]
		return
	}
	t.written = nil
	t.writeLine(line)
}

// shown takes the rows from the top of the screen to the end of a line. It writes the
// lines from the first that is new or has changed.
func (t *transcript) shown(rows []string) {
	if len(rows) == 0 {
		t.written = nil
		return
	}
	lines := slices.Collect(strings.Lines(string(t.begun) + strings.Join(rows, "")))
	same := 0
	for same < len(lines) && same < len(t.written) && lines[same] == t.written[same] {
		same++
	}
	for _, line := range lines[same:] {
		t.writeLine(line)
	}
	t.written = lines
}

// unfinished returns the text of the rows below those that were last shown.
func (t *transcript) unfinished(rows []string) string {
	text := strings.Join(rows, "")
	if len(t.written) == 0 {
		text = string(t.begun) + text
	}
	return t.private.hide(strings.TrimRight(text, "\n"))
}

func (t *transcript) writeLine(line string) {
	_, _ = io.WriteString(t.log, t.private.hide(line)) // the program runs on whatever becomes of its log
}

const (
	typedMark = "[typed by the user]"
	// minPrivate is the length below which a typed line, such as y, would hide too much else.
	minPrivate = 4
	// maxPrivate bounds the typed lines that are kept.
	maxPrivate = 1000
)

// privateInput is what a person has typed. It is kept in memory only, to take it out of the
// transcript, where the terminal's echo or the program may put it.
type privateInput struct {
	lines   []string
	current []rune
}

func (p *privateInput) add(keys []byte) {
	for _, key := range ansi.Strip(strings.ReplaceAll(string(keys), "\x7f", "\b")) {
		switch {
		case key == '\b':
			p.current = p.current[:max(0, len(p.current)-1)]
		case key < ' ':
			p.keepCurrent()
		default:
			p.current = append(p.current, key)
		}
	}
}

func (p *privateInput) keepCurrent() {
	line := strings.TrimSpace(string(p.current))
	p.current = nil
	if utf8.RuneCountInString(line) < minPrivate || slices.Contains(p.lines, line) {
		return
	}
	p.lines = append(p.lines[max(0, len(p.lines)-maxPrivate):], line)
}

func (p *privateInput) hide(text string) string {
	var found []string
	for _, line := range append(slices.Clip(p.lines), strings.TrimSpace(string(p.current))) {
		if utf8.RuneCountInString(line) >= minPrivate && strings.Contains(text, line) {
			found = append(found, line)
		}
	}
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	var pairs []string
	for _, line := range found {
		pairs = append(pairs, line, typedMark)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
