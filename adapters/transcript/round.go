package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

const (
	// maxHeldBytes and maxRoundCalls bound what is held of one round.
	maxHeldBytes  = 8 << 20
	maxRoundCalls = 1000
	// maxInputDepth is what luc allows a model's own calls.
	maxInputDepth = 64
)

// round is a reply and the results of its calls. A program may record a result before the
// reply's last call, so the results are held until the reply is known to be whole.
type round struct {
	// reply is nil once it has been emitted.
	reply *reply
	held  []timed
	size  int
	open  []openCall
}

type reply struct {
	id       string
	model    string
	at       time.Time
	texts    []string
	thoughts []string
	calls    []api.ToolCall
}

type timed struct {
	at      time.Time
	payload api.Payload
}

// openCall is a call without a result so far.
type openCall struct {
	foreignID string
	id        string
	tool      string
	at        time.Time
}

// takes reports whether an entry is one more part of the round's reply.
func (r *round) takes(e Entry) bool {
	if r.reply == nil || r.size > maxHeldBytes || len(r.reply.calls) >= maxRoundCalls {
		return false
	}
	if e.ReplyID != r.reply.id {
		return false
	}
	hasResults := len(r.open) < len(r.reply.calls)
	return !hasResults || len(r.open) > 0 && e.ReplyID != ""
}

func (w *writer) addToReply(e Entry) {
	if e.Kind != Call && strings.TrimSpace(e.Text) == "" {
		return
	}
	if !w.begun { // providers want the user to speak first
		w.addMessage(Entry{Kind: Notice, Text: "[The start of this conversation was not recorded.]"})
	}
	w.openTurn()
	w.turn.worked = w.now
	if !w.round.takes(e) {
		w.closeRound()
		// No model of luc's has such a name, so none takes the thinking for its own.
		w.round.reply = &reply{id: e.ReplyID, model: "imported/" + w.clean(cmp.Or(e.Model, "unknown"))}
	}
	r := w.round.reply
	w.round.size += len(e.Text)
	if len(w.round.held) == 0 {
		r.at = w.now
	}
	switch e.Kind {
	case Thinking:
		r.thoughts = append(r.thoughts, e.Text)
	case Call:
		w.calls++
		call := api.ToolCall{CallID: fmt.Sprintf("imported_%d", w.calls), Tool: w.clean(cmp.Or(e.Tool, "unnamed")), Input: inputOf(e.Text)}
		r.calls = append(r.calls, call)
		w.round.open = append(w.round.open, openCall{foreignID: e.CallID, id: call.CallID, tool: call.Tool, at: w.now})
	default:
		r.texts = append(r.texts, e.Text)
	}
}

// inputOf returns a call's input as an object. Other text, such as a patch, becomes its one member.
// Decoding replaces half a surrogate pair, which providers refuse.
func inputOf(text string) json.RawMessage {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	switch {
	case strings.TrimSpace(text) == "":
		object = map[string]any{}
	case api.DeeperThan([]byte(text), maxInputDepth) || decoder.Decode(&object) != nil || object == nil || decoder.More():
		object = map[string]any{"input": text}
	}
	input, _ := api.Encode(object) // what was decoded always encodes
	return input
}

func (w *writer) addResult(e Entry) {
	i := slices.IndexFunc(w.round.open, func(call openCall) bool { return call.foreignID == e.CallID })
	if i < 0 {
		w.emitAfterReply(api.Note{Title: "A result without its call", Text: e.Text}, len(e.Text))
		return
	}
	w.turn.worked = w.now
	call := w.round.open[i]
	w.round.open = slices.Delete(w.round.open, i, i+1)
	result := api.ToolFinished{
		CallID:     call.id,
		Tool:       call.tool,
		Status:     cmp.Or(e.Status, api.ToolOK),
		ExitCode:   e.ExitCode,
		DurationMS: milliseconds(w.now.Sub(call.at)),
	}
	result.Content, result.Images = w.storeImages(e)
	if strings.TrimSpace(result.Content) == "" {
		result.Content = "(no text)"
	}
	w.emitAfterReply(result, len(result.Content))
}

// emitAfterReply emits an event now, or holds it while the reply may still grow.
func (w *writer) emitAfterReply(payload api.Payload, size int) {
	w.round.held = append(w.round.held, timed{w.now, payload})
	w.round.size += size + 1
	if w.round.reply == nil || w.round.size > maxHeldBytes {
		w.release()
	}
}

// release emits the reply and what was held for it.
func (w *writer) release() {
	if r := w.round.reply; r != nil {
		message := r.message()
		w.emit(r.at, message)
		w.turn.answered = len(message.ToolCalls) == 0 && message.Text != ""
		w.turn.ended.Text = message.Text
	}
	for _, held := range w.round.held {
		w.emit(held.at, held.payload)
	}
	w.round = round{open: w.round.open}
}

// closeRound emits all of the round, with a result for each call that has none.
func (w *writer) closeRound() {
	const lost = "This call has no recorded result. It may or may not have run."
	w.release()
	for _, call := range w.round.open {
		w.emit(w.now, api.ToolFinished{CallID: call.id, Tool: call.tool, Status: api.ToolInterrupted, Content: lost})
	}
	w.round = round{}
}

func (r *reply) message() api.AssistantMessage {
	message := api.AssistantMessage{
		Text:       strings.Join(r.texts, "\n\n"),
		Thinking:   strings.Join(r.thoughts, "\n\n"),
		ToolCalls:  r.calls,
		Model:      r.model,
		StopReason: "end_turn",
	}
	if message.Thinking != "" {
		message.Blocks = append(message.Blocks, api.Block{Type: api.BlockThinking, Length: len(message.Thinking)})
	}
	if message.Text != "" {
		message.Blocks = append(message.Blocks, api.Block{Type: api.BlockText, Length: len(message.Text)})
	}
	for range r.calls {
		message.Blocks = append(message.Blocks, api.Block{Type: api.BlockToolCall})
		message.StopReason = "tool_use"
	}
	return message
}
