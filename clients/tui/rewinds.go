package tui

import (
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// rewinds is the part of the transcript that says what an undo, a redo or a revert has done.
// The scrollback keeps what was taken back, so it names the prompt from which that counts.
type rewinds struct {
	// points says, by the seq of an event, what it means to go back to just before that event.
	points map[uint64]string
	// turnSeq is the start of the running turn, until its prompt is known.
	turnSeq uint64
	// byCommand says that a slash command is going back, which then says so itself.
	byCommand bool
}

func (r *rewinds) mark(seq uint64, meaning string) {
	if r.points == nil {
		r.points = map[uint64]string{}
	}
	r.points[seq] = meaning
}

func (r *rewinds) markPrompt(text string) {
	if r.turnSeq != 0 {
		r.mark(r.turnSeq, "Went back to before “"+render.Line(text, 50)+"”.")
		r.turnSeq = 0
	}
}

// observe returns what an event has to say about going back, or nil.
func (r *rewinds) observe(event api.Event, payload api.Payload) ui.DrawFunc {
	switch p := payload.(type) {
	case api.TurnStarted:
		r.turnSeq = event.Seq
		if p.Input != nil {
			r.markPrompt(p.Input.Text)
		}
	case api.UserMessage:
		if p.Origin == api.FromUser {
			r.markPrompt(p.Text)
		}
	case api.CommandStarted:
		r.byCommand = true
	case api.TurnEnded:
		r.byCommand = false
	case api.SessionRewound:
		r.mark(event.Seq, "Went forward again, to before the undo.")
		if r.byCommand {
			return nil
		}
		text, known := r.points[p.ToSeq+1]
		if !known {
			text = "The conversation went back to an earlier point."
		}
		return func(style *paint.Style, width int) []string {
			return []string{ui.Clip(style.Paint(paint.Accent, "← ")+text, width)}
		}
	case api.FilesRestored:
		if p.Files > 0 && !r.byCommand || len(p.Failed) > 0 {
			return func(style *paint.Style, width int) []string { return restoredLines(style, width, p) }
		}
	}
	return nil
}

// restoredLines counts the files that were restored, and names those that could not be.
func restoredLines(style *paint.Style, width int, restored api.FilesRestored) []string {
	lines := []string{style.Paint(paint.Accent, "± ") + "Restored " + ui.Plural(restored.Files, "file") + "."}
	for _, failed := range restored.Failed {
		text := "Not restored: " + render.Uncovered(failed)
		lines = append(lines, ui.PaintLines(style, paint.Error, ui.Indent(paint.Wrap(text, width-2)))...)
	}
	return lines
}
