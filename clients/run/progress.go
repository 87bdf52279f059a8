package run

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// minStatusWidth is the width of the narrowest terminal that gets a status line.
const minStatusWidth = 40

// Progress tells the user on standard error what a turn is doing. On a terminal,
// the last line is a status line that shows what the turn waits for.
type Progress struct {
	out        io.Writer
	transcript *Transcript
	// width is the width of the terminal, or 0 if out is not a terminal.
	width int
	phase api.Phase
	// recent is the end of what the model or a tool has written in this phase.
	recent      string
	statusShown bool
}

// NewProgress returns a Progress for a terminal of the given width, or with 0
// for a log. command is the result of sdk.Options.Command.
func NewProgress(out io.Writer, detail render.Detail, width int, command string) *Progress {
	return &Progress{out: out, transcript: NewTranscript(out, detail, command), width: width}
}

// Event shows one event.
func (p *Progress) Event(e api.Event) {
	p.Clear()
	p.transcript.Print(e)
	if p.width >= minStatusWidth {
		p.showStatus(e)
	}
}

func (p *Progress) showStatus(e api.Event) {
	room := (p.width - len("generating: ") - 2) / 2 // A character may be two cells wide.
	payload, _ := e.Payload()
	switch payload := payload.(type) {
	case api.TurnPhase:
		p.phase = payload.Phase
		p.recent = ""
	case api.MessageDelta:
		p.recent = lastRunes(p.recent+payload.Text, room)
	case api.ToolOutput:
		p.recent = lastRunes(p.recent+payload.Text, room)
	case api.TurnEnded:
		p.phase = ""
	}
	if p.phase != "" {
		fmt.Fprintf(p.out, "%s: %s", render.Line(string(p.phase), 10), render.Line(p.recent, room))
		p.statusShown = true
	}
}

// Clear erases the status line, before something else is printed.
func (p *Progress) Clear() {
	if p.statusShown {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.statusShown = false
	}
}

func lastRunes(text string, n int) string {
	runes := []rune(render.Suffix(text, n*utf8.UTFMax))
	return string(runes[max(0, len(runes)-n):])
}
