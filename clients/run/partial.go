package run

import (
	"crypto/rand"
	"strings"

	"github.com/luc-harness/luc/api"
)

// partialReply turns a reply that is being written into the stream events of the Messages API.
// The daemon streams no tool calls, so each of those is one delta at the end.
type partialReply struct {
	id   string
	emit func(event Record)
	// index is that of the open block, or else of the next block.
	index int
	// open is the kind of the open block, or "".
	open api.DeltaKind
	// streamed counts the bytes of each kind that have been passed on.
	streamed map[api.DeltaKind]int
}

func startReply(model string, emit func(Record)) *partialReply {
	reply := &partialReply{id: "msg_" + rand.Text(), emit: emit, streamed: map[api.DeltaKind]int{}}
	message := Record{
		"id":          reply.id,
		"type":        "message",
		"role":        "assistant",
		"model":       model,
		"content":     []Record{},
		"stop_reason": nil,
		"usage":       api.Usage{},
	}
	emit(Record{"type": "message_start", "message": message})
	return reply
}

// add passes on more text or thinking. The API names the block, its delta and their field after the kind.
func (r *partialReply) add(kind api.DeltaKind, text string) {
	if text == "" {
		return
	}
	name := string(kind)
	if r.open != kind {
		r.closeBlock()
		r.open = kind
		block := Record{"type": name, name: ""}
		if kind == api.DeltaThinking {
			block["signature"] = ""
		}
		r.emit(Record{"type": "content_block_start", "index": r.index, "content_block": block})
	}
	r.streamed[kind] += len(text)
	r.emitDelta(Record{"type": name + "_delta", name: text})
}

func (r *partialReply) emitDelta(delta Record) {
	r.emit(Record{"type": "content_block_delta", "index": r.index, "delta": delta})
}

func (r *partialReply) closeBlock() {
	if r.open != "" {
		r.open = ""
		r.emitBlockStop()
	}
}

func (r *partialReply) emitBlockStop() {
	r.emit(Record{"type": "content_block_stop", "index": r.index})
	r.index++
}

// finish passes on what was not streamed, and ends the reply.
func (r *partialReply) finish(message api.AssistantMessage) {
	r.addRest(api.DeltaThinking, message.Thinking)
	r.addRest(api.DeltaText, message.Text)
	r.closeBlock()
	for _, call := range message.ToolCalls {
		block := Record{"type": "tool_use", "id": call.CallID, "name": call.Tool, "input": Record{}}
		r.emit(Record{"type": "content_block_start", "index": r.index, "content_block": block})
		r.emitDelta(Record{"type": "input_json_delta", "partial_json": string(call.Input)})
		r.emitBlockStop()
	}
	r.emit(Record{"type": "message_delta", "delta": Record{"stop_reason": message.StopReason, "stop_sequence": nil}, "usage": message.Usage})
	r.emit(Record{"type": "message_stop"})
}

func (r *partialReply) addRest(kind api.DeltaKind, whole string) {
	r.add(kind, strings.ToValidUTF8(whole[min(r.streamed[kind], len(whole)):], ""))
}

// abandon ends a reply that will get no assistant record.
func (r *partialReply) abandon() {
	r.closeBlock()
	r.emit(Record{"type": "message_stop"})
}
