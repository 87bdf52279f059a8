package terminal

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

const (
	// maxCount bounds the number in a sequence that repeats something, which the emulator
	// would otherwise do that often.
	maxCount = 1000
	// maxFullScreenBytes is how much a full-screen program may draw before what has scrolled
	// off its screen is freed.
	maxFullScreenBytes = 64 << 10
	// lineEnd marks the last cell of a full row after which the program began a new line. Any
	// other full row goes on in the next. The mark is kept in a field that no program needs.
	lineEnd = "line-end"
)

// screen is what a program has drawn. It is not safe for concurrent use.
type screen struct {
	emulator   *vt.Emulator
	transcript transcript
	// applicationKeys says that the program wants the other codes for the arrow keys.
	applicationKeys bool
	fullScreenBytes int
	closed          bool
}

// newScreen returns a screen that gives its answers to a program's questions, such as
// where the cursor is, to reply. reply must not block.
func newScreen(log io.Writer, reply func([]byte)) *screen {
	s := &screen{emulator: vt.NewEmulator(defaultColumns, defaultRows), transcript: transcript{log: log}}
	setMode := func(on bool) func(ansi.Mode) {
		return func(mode ansi.Mode) {
			if mode == ansi.ModeCursorKeys {
				s.applicationKeys = on
			}
		}
	}
	s.emulator.SetCallbacks(vt.Callbacks{EnableMode: setMode(true), DisableMode: setMode(false)})
	for _, final := range "bIZ" {
		s.emulator.RegisterCsiHandler(int(final), func(params ansi.Params) bool {
			count, _, _ := params.Param(0, 1)
			return count > maxCount
		})
	}
	s.emulator.RegisterCsiHandler('J', func(ansi.Params) bool {
		s.takeScrolledRows() // before they can be erased
		return false
	})
	go func() {
		buffer := make([]byte, 256)
		for {
			n, err := s.emulator.Read(buffer)
			if err != nil {
				return
			}
			reply(buffer[:n])
		}
	}()
	return s
}

// write takes a program's output.
func (s *screen) write(output []byte) {
	if s.emulator.IsAltScreen() {
		s.fullScreenBytes += len(output)
	}
	if s.emulator.IsAltScreen() && s.fullScreenBytes > maxFullScreenBytes {
		between := max(0, bytes.IndexByte(output, ansi.ESC)) // two sequences
		s.draw(output[:between])
		s.freeFullScreenRows()
		output = output[between:]
	}
	for {
		end := bytes.Index(output, []byte("\r\n"))
		if end < 0 {
			break
		}
		s.draw(output[:end])
		cursor := s.emulator.CursorPosition()
		if last := s.emulator.CellAt(s.emulator.Width()-1, cursor.Y); last != nil && !isBlank(last) {
			last.Link.Params = lineEnd
		}
		s.draw(output[end : end+2])
		output = output[end+2:]
	}
	s.draw(output)
}

func (s *screen) draw(output []byte) {
	// If the emulator fails on some output, only that output is lost.
	_ = rescue.Run(func() error {
		_, err := s.emulator.Write(output)
		return err
	})
	s.takeScrolledRows()
}

// freeFullScreenRows empties the emulator's store of rows that scrolled off the alternate
// screen. The only way to that store also erases the screen, which is then put back.
func (s *screen) freeFullScreenRows() {
	s.fullScreenBytes = 0
	rows := s.rows()
	s.draw([]byte(ansi.EraseEntireDisplay))
	for y, row := range rows {
		for x := range row {
			if row[x].Width > 0 {
				s.emulator.SetCell(x, y, &row[x])
			}
		}
	}
}

func (s *screen) takeScrolledRows() {
	scrolled := s.emulator.Scrollback()
	for i := range scrolled.Len() {
		s.transcript.scrolled(s.textOf(scrolled.Line(i)))
	}
	scrolled.Clear()
}

// rows returns a copy of the screen's cells.
func (s *screen) rows() []uv.Line {
	rows := make([]uv.Line, s.emulator.Height())
	for y := range rows {
		rows[y] = make(uv.Line, s.emulator.Width())
		for x := range rows[y] {
			rows[y][x] = *s.emulator.CellAt(x, y)
		}
	}
	return rows
}

// textOf returns a row's text, which ends in a line break unless the line goes on in the next row.
func (s *screen) textOf(row uv.Line) string {
	var text strings.Builder
	for _, cell := range row {
		text.WriteString(cell.Content)
	}
	if last := row.At(s.emulator.Width() - 1); last != nil && !isBlank(last) && last.Link.Params != lineEnd && !s.emulator.IsAltScreen() {
		return text.String()
	}
	return strings.TrimRight(text.String(), " ") + "\n"
}

func isBlank(cell *uv.Cell) bool { return cell.Content == " " }

// flush gives the transcript the lines above the cursor's, and returns the text of the rest.
func (s *screen) flush() (rest string) {
	if s.closed {
		return ""
	}
	var texts []string
	for _, row := range s.rows() {
		texts = append(texts, s.textOf(row))
	}
	cursor := s.emulator.CursorPosition()
	if s.emulator.IsAltScreen() {
		heading := fmt.Sprintf("[The whole screen; the cursor is in row %d, column %d]\n", cursor.Y+1, cursor.X+1)
		return heading + s.transcript.private.hide(strings.TrimRight(strings.Join(shortenRuns(texts), ""), "\n"))
	}
	finished := cursor.Y
	for finished > 0 && !strings.HasSuffix(texts[finished-1], "\n") {
		finished--
	}
	s.transcript.shown(texts[:finished])
	return s.transcript.unfinished(texts[finished:])
}

// shortenRuns replaces a long run of equal rows, such as an editor's empty ones, by a note.
func shortenRuns(rows []string) (short []string) {
	const longest = 3
	for len(rows) > 0 {
		run := slices.IndexFunc(rows, func(row string) bool { return row != rows[0] })
		if run < 0 || run <= longest {
			short = append(short, rows[0])
			rows = rows[1:]
			continue
		}
		short = append(short, rows[0], fmt.Sprintf("[%d more rows like that one]\n", run-1))
		rows = rows[run:]
	}
	return short
}

// showsPrompt reports whether the program seems to wait for input: it fills the screen, or
// has left the cursor behind some text.
func (s *screen) showsPrompt() bool {
	return s.emulator.IsAltScreen() || s.emulator.CursorPosition().X > 0
}

// resize keeps the rows around the cursor.
func (s *screen) resize(columns, rows int) {
	if s.closed || columns == s.emulator.Width() && rows == s.emulator.Height() {
		return
	}
	if s.emulator.IsAltScreen() {
		s.emulator.Resize(columns, rows) // the program draws everything again
		return
	}
	// The emulator would cut rows off, so the text is written again at the new size.
	s.flush()
	cursor := s.emulator.CursorPosition()
	var above strings.Builder
	for _, row := range s.rows()[:cursor.Y] {
		above.WriteString(s.textOf(row))
	}
	current := strings.TrimSuffix(s.textOf(s.rows()[cursor.Y]), "\n")
	current += strings.Repeat(" ", max(0, cursor.X-ansi.StringWidth(current)))
	s.draw([]byte(ansi.EraseEntireDisplay + ansi.CursorHomePosition))
	s.emulator.Resize(columns, rows)
	s.write([]byte(strings.ReplaceAll(above.String(), "\n", "\r\n") + current))
}

// render returns the screen for a person. Its rows hold no sequences but colours and styles.
func (s *screen) render() api.Screen {
	cursor := s.emulator.CursorPosition()
	screen := api.Screen{CursorRow: cursor.Y, CursorColumn: cursor.X, CursorHidden: s.emulator.CursorHidden()}
	for _, row := range s.rows() {
		for x := range row {
			row[x].Link = uv.Link{}
		}
		screen.Rows = append(screen.Rows, row.Render())
	}
	return screen
}

// encodeKeys gives the arrow keys, Home and End the codes that the program has asked for.
func (s *screen) encodeKeys(keys []byte) []byte {
	if !s.applicationKeys {
		return keys
	}
	for _, key := range "ABCDHF" {
		keys = bytes.ReplaceAll(keys, []byte("\x1b["+string(key)), []byte("\x1bO"+string(key)))
	}
	return keys
}

// close writes what is left on the screen to the log.
func (s *screen) close() {
	if rest := s.flush(); rest != "" {
		s.transcript.writeLine(rest + "\n")
	}
	s.closed = true
	_ = s.emulator.Close() // it only ends the replies
}
