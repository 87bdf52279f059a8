package transcript

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Target is what a session's events are made for.
type Target struct {
	// Created becomes the first event, at the time Start.
	Created api.SessionCreated
	Start   time.Time
	Secrets tool.Secrets
	// PutBlob stores an image.
	PutBlob func(data []byte) (id string, err error)
}

// Events yields the session as a history in which every turn has ended and every call has a
// result. It has no signatures and no usage. An error is the last thing that it yields.
func (s Session) Events(ctx context.Context, target Target) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		w := &writer{target: target, yield: yield, now: target.Start}
		w.emit(w.now, target.Created)
		_, err := s.Read(ctx, w.add)
		if err == nil {
			w.endTurn("", "")
			err = w.err
		}
		if err != nil && !errors.Is(w.err, ErrStop) {
			yield(api.Event{}, err)
		}
	}
}

// writer makes events of entries.
type writer struct {
	target Target
	yield  func(api.Event, error) bool
	// err is the first failure, or ErrStop if no more events are wanted. No event follows it.
	err error
	// seq is that of the last event, and now the time of the last entry.
	seq uint64
	now time.Time

	turn  *turn
	round round
	calls int
	// begun says that the model has been sent something.
	begun bool
	// size is the bytes of text since the last summary.
	size int
	// keptSeq is the first event that the next summary leaves, or 0.
	keptSeq uint64
}

// turn is the turn that is open.
type turn struct {
	id      string
	started time.Time
	// worked is the time of its last reply or result. A command may be noted days later.
	worked time.Time
	// promptSeq is the event of its prompt, or 0.
	promptSeq uint64
	// answered says that the last word was a reply without calls, or that nothing was asked.
	answered bool
	ended    api.TurnEnded
}

func (w *writer) add(e Entry) error {
	e.Text = w.clean(e.Text)
	if e.Kind == Prompt {
		w.endTurn("", "")
	}
	if e.Time.After(w.now) {
		w.now = plausible(e.Time)
	}
	w.size += len(e.Text)
	switch e.Kind {
	case Prompt, Steer, Notice:
		w.addMessage(e)
	case Text, Thinking, Call:
		w.addToReply(e)
	case Result:
		w.addResult(e)
	case KeepFrom:
		w.closeRound()
		w.keptSeq = w.seq + 1
	case Summary:
		w.addSummary(e.Text)
	case Cancelled:
		w.endTurn(api.TurnCancelled, "")
	case Failed:
		w.endTurn(api.TurnFailed, e.Text)
	case Note:
		w.emitAfterReply(api.Note{Text: e.Text}, len(e.Text))
	}
	return w.err
}

func (w *writer) clean(text string) string {
	return w.target.Secrets.Redact(strings.ToValidUTF8(text, "\ufffd"))
}

func (w *writer) emit(at time.Time, payload api.Payload) {
	if w.err != nil {
		return
	}
	event, err := api.NewEvent("", "", payload)
	if err != nil {
		w.err = err
		return
	}
	w.seq++
	event.Seq = w.seq
	event.Time = at
	event.Data = w.target.Secrets.RedactEvent(event.Data)
	if w.turn != nil {
		event.TurnID = w.turn.id
	}
	if !w.yield(event, nil) {
		w.err = ErrStop
	}
}

func (w *writer) openTurn() {
	if w.turn != nil {
		return
	}
	w.turn = &turn{id: uuid.Must(uuid.NewV7()).String(), started: w.now, worked: w.now, answered: true}
	w.emit(w.now, api.TurnStarted{Tools: []string{}})
}

// endTurn ends the open turn, if there is one. Without a status, it goes by what was said last.
func (w *writer) endTurn(status api.TurnStatus, why string) {
	if w.turn == nil {
		return
	}
	w.closeRound()
	ended := w.turn.ended
	ended.Status = cmp.Or(status, api.TurnCompleted)
	ended.Error = why
	switch {
	case status == api.TurnFailed:
		ended.Reason = api.ReasonProvider
	case status == "" && !w.turn.answered:
		ended.Status = api.TurnInterrupted
		ended.Reason = api.ReasonCopied
		ended.Error = "the other program's record of this turn has no end"
	}
	// The record does not say what the time went on.
	ended.Timing.ModelMS = milliseconds(w.turn.worked.Sub(w.turn.started))
	w.emit(w.now, ended)
	w.turn = nil
}

func milliseconds(d time.Duration) float64 { return float64(d.Milliseconds()) }

func (w *writer) addMessage(e Entry) {
	message := api.UserMessage{Origin: api.FromUser}
	message.Text, message.Images = w.storeImages(e)
	if strings.TrimSpace(message.Text) == "" && len(message.Images) == 0 {
		return
	}
	w.closeRound()
	w.openTurn()
	if e.Kind == Notice {
		message.Origin = api.FromHarness
	} else {
		w.turn.answered = false
		w.turn.promptSeq = cmp.Or(w.turn.promptSeq, w.seq+1)
	}
	w.begun = true
	w.emit(w.now, message)
}

// storeImages returns an entry's images as blobs, and its text with a line for each that is no image.
func (w *writer) storeImages(e Entry) (text string, stored []api.Image) {
	text = e.Text
	for _, encoded := range e.Images {
		data, _ := base64.StdEncoding.DecodeString(encoded) // Fit refuses what is left of a damaged one
		image, err := images.Fit(data)
		if err != nil {
			text = paragraphs(text, "[An image here could not be imported.]")
			continue
		}
		id, err := w.target.PutBlob(image.Data)
		w.err = cmp.Or(w.err, err)
		stored = append(stored, api.Image{Blob: id, MediaType: image.MediaType})
	}
	return text, stored
}

func (w *writer) addSummary(summary string) {
	const bytesPerToken = 4
	if strings.TrimSpace(summary) == "" {
		return
	}
	w.closeRound()
	compacted := api.ContextCompacted{
		Trigger:      api.TriggerAuto,
		TokensBefore: w.size / bytesPerToken,
		TokensAfter:  len(summary) / bytesPerToken,
		FirstKeptSeq: cmp.Or(w.keptSeq, w.seq+1),
		Summary:      summary,
	}
	if w.turn != nil && !w.turn.answered && w.turn.promptSeq != 0 {
		compacted.Verbatim = []uint64{w.turn.promptSeq}
	}
	w.emit(w.now, compacted)
	w.begun = true
	w.size = len(summary)
	w.keptSeq = 0
}

// paragraphs joins two texts, of which the first may be empty.
func paragraphs(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n\n" + second
}
