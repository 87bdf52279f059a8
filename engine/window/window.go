// Package window derives what the model is shown from a session's events, and
// works out how to make that fit.
package window

import (
	"fmt"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// noResult stands for a result that the history does not hold, as after a
// rewind to the middle of a step.
const noResult = "This call has no recorded result. It may or may not have run."

// Window is a conversation that can always be sent: a call gets its place for
// a result as it enters, so no order of events can part the two.
type Window struct {
	context  api.ContextSet
	messages []*model.Message
	// seqs has the event of each message. A result has that of its call, so that
	// no cut can part them either; a summary has 0.
	seqs     []uint64
	open     map[string]int // call id -> index of its stand-in result
	loadBlob func(id string) ([]byte, error)

	sizeEstimate
	reminders
	// compacted holds from a compaction to the next reply.
	compacted bool
}

// New returns an empty window whose images are read with loadBlob.
func New(loadBlob func(id string) ([]byte, error)) *Window {
	return &Window{open: map[string]int{}, loadBlob: loadBlob}
}

// Clone returns a window that can take events of its own.
func (w *Window) Clone() *Window {
	c := *w
	c.messages = slices.Clone(w.messages)
	c.seqs = slices.Clone(w.seqs)
	c.open = maps.Clone(w.open)
	c.reminders = reminders{slices.Clone(w.request), slices.Clone(w.pins), slices.Clone(w.changed)}
	return &c
}

// Apply takes in the next event. It must not run while a request is in use.
func (w *Window) Apply(seq uint64, event api.Payload) {
	switch e := event.(type) {
	case api.ContextSet:
		if len(w.messages) > 0 && len(contextChanges(w.context, e)) > 0 {
			w.markStale()
		}
		w.context = e
		w.fixedBytes = ContextBytes(e)
	case api.SessionCopied:
		w.context.Basis = "" // a copy's digest was made elsewhere, so it is not trusted
	case api.UserMessage:
		w.add(seq, &model.Message{Role: model.User, Text: e.Text, Images: w.images(e.Images)})
		w.noteMessage(seq, e)
	case api.AssistantMessage:
		w.calibrate(e.Usage)
		w.addReply(seq, e)
	case api.ToolFinished:
		w.addResult(e)
	case api.FileSaved:
		w.noteChange(e.Path)
	case api.FilesChanged:
		for _, change := range e.Changes.Changes {
			if change.Before.Content != change.After.Content {
				w.noteChange(change.Path)
			}
		}
	case api.ImagesDropped:
		for i, m := range w.messages {
			w.replace(i, m.WithoutImages())
		}
		w.markStale()
	case api.ThinkingDropped:
		w.dropSignatures()
	case api.ContextCompacted:
		w.compact(e)
		w.markStale()
	}
}

// markStale notes on each reply so far that what came before it has changed.
func (w *Window) markStale() {
	for i, m := range w.messages {
		if m.Signed() && !m.Stale {
			w.messages[i] = &model.Message{Role: m.Role, Source: m.Source, Blocks: m.Blocks, Stale: true}
		}
	}
}

// dropSignatures makes each reply so far pass for another model's, of which no wire sends
// anything that is signed or encrypted.
func (w *Window) dropSignatures() {
	for i, m := range w.messages {
		if m.Signed() {
			w.messages[i] = &model.Message{Role: m.Role, Blocks: m.Blocks, Stale: true}
		}
	}
}

// Request returns the context and the history. The messages are shared.
func (w *Window) Request() model.Request {
	return model.Request{System: w.context.System, Tools: w.context.Tools, Messages: slices.Clip(w.messages)}
}

// Context returns the system prompt and the tools.
func (w *Window) Context() api.ContextSet { return w.context }

// Prompt returns the text of the current request, if the model still has it.
func (w *Window) Prompt() string {
	if len(w.request) > 0 {
		if i := slices.Index(w.seqs, w.request[0]); i >= 0 {
			return w.messages[i].Text
		}
	}
	return ""
}

// Compacted reports whether no reply has come since a compaction, so that no
// provider has the prefix cached.
func (w *Window) Compacted() bool { return w.compacted }

func (w *Window) add(seq uint64, m *model.Message) {
	w.messages = append(w.messages, m)
	w.seqs = append(w.seqs, seq)
	w.historyBytes += messageBytes(m)
}

func (w *Window) replace(i int, m *model.Message) {
	w.historyBytes += messageBytes(m) - messageBytes(w.messages[i])
	w.messages[i] = m
}

func (w *Window) addReply(seq uint64, e api.AssistantMessage) {
	clear(w.open)
	reply := &model.Message{Role: model.Assistant, Source: e.Model, Blocks: blocksOf(e)}
	w.add(seq, reply)
	w.compacted = false
	for _, block := range reply.Blocks {
		if block.Type == api.BlockToolCall {
			w.open[block.Call.ID] = len(w.messages)
			w.add(seq, resultMessage(block.Call.ID, block.Call.Name, noResult, true))
		}
	}
}

func (w *Window) addResult(e api.ToolFinished) {
	i, awaited := w.open[e.CallID]
	if !awaited {
		return
	}
	delete(w.open, e.CallID)
	m := resultMessage(e.CallID, e.Tool, e.Content, e.Status != api.ToolOK)
	m.Images = w.images(e.Images)
	w.replace(i, m)
	if e.Pin != "" {
		w.pin(pin{key: e.Pin, text: e.Content, heading: w.heading(i), seq: w.seqs[i], callID: e.CallID})
	}
}

// heading names the call that a result answers.
func (w *Window) heading(result int) string {
	const longest = 160
	reply := slices.Index(w.seqs, w.seqs[result])
	for _, block := range w.messages[reply].Blocks {
		if call := block.Call; call.ID == w.messages[result].CallID {
			return fmt.Sprintf("From %s %.*s:\n", call.Name, longest, call.Arguments)
		}
	}
	return ""
}

func resultMessage(callID, tool, text string, failed bool) *model.Message {
	return &model.Message{Role: model.ToolResult, CallID: callID, Tool: sendableName(tool), Text: text, Failed: failed}
}

func (w *Window) images(stored []api.Image) (images []model.Image) {
	for _, image := range stored {
		images = append(images, model.Image{MediaType: image.MediaType, Blob: image.Blob, Load: w.loaderOf(image.Blob)})
	}
	return images
}

func (w *Window) loaderOf(blob string) func() ([]byte, error) {
	load := w.loadBlob
	return func() ([]byte, error) { return load(blob) }
}

// SetImageLoader gives a window that comes from a snapshot, which holds no functions, the way to read its images.
func (w *Window) SetImageLoader(loadBlob func(id string) ([]byte, error)) {
	w.loadBlob = loadBlob
	for _, m := range w.messages {
		for i, image := range m.Images {
			m.Images[i].Load = w.loaderOf(image.Blob)
		}
	}
}
