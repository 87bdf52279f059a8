package run

import (
	"fmt"
	"io"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// Progress tells the user on standard error what a turn is doing.
type Progress struct {
	out        io.Writer
	transcript *Transcript
	// width is that of the terminal, or 0 if it is none. A terminal's last line
	// shows what the turn waits for.
	width  int
	phase  api.Phase
	recent string
	shown  bool
}

// NewProgress returns a Progress for a terminal of the given width, or with 0
// for a log. command is that of sdk.Options.Command.
func NewProgress(out io.Writer, detail render.Detail, width int, command string) *Progress {
	return &Progress{out: out, transcript: NewTranscript(out, detail, command), width: width}
}

// Event shows one event.
func (p *Progress) Event(e api.Event) {
	p.Clear()
	p.transcript.Print(e)
	const minWidth = 40
	if p.width < minWidth {
		return
	}
	room := (p.width - len("generating: ") - 2) / 2 // a character may be two cells wide
	switch payload, _ := e.Payload(); payload := payload.(type) {
	case api.TurnPhase:
		p.phase, p.recent = payload.Phase, ""
	case api.MessageDelta:
		p.recent = lastRunes(p.recent+payload.Text, room)
	case api.ToolOutput:
		p.recent = lastRunes(p.recent+payload.Text, room)
	case api.TurnEnded:
		p.phase = ""
	}
	if p.shown = p.phase != ""; p.shown {
		fmt.Fprintf(p.out, "%s: %s", render.Line(string(p.phase), 10), render.Line(p.recent, room))
	}
}

// Clear erases the last line, before something else is printed.
func (p *Progress) Clear() {
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.shown = false
	}
}

func lastRunes(text string, n int) string {
	runes := []rune(text[max(0, len(text)-4*n):])
	return string(runes[max(0, len(runes)-n):])
}
