package responses

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

type itemKind string

const (
	messageItem   itemKind = "message"
	reasoningItem itemKind = "reasoning"
	callItem      itemKind = "function_call"
)

// kindOf returns an item's kind, or "" for the items of tools that luc does not offer.
func kindOf(data gjson.Result) itemKind {
	named := itemKind(data.Get("type").Str)
	for _, kind := range [...]itemKind{messageItem, reasoningItem, callItem} {
		if kind == named {
			return kind // Unlike named, the constant does not keep the event in memory.
		}
	}
	return ""
}

// itemRef is how an event names its item.
type itemRef struct {
	index      int64 // -1 if absent
	id, callID string
}

func refOf(index int64, data gjson.Result) itemRef {
	return itemRef{index: index, id: data.Get("id").Str, callID: data.Get("call_id").Str}
}

// sameID compares the ids of the calls if both references have one, and else the ids of the items.
func (r itemRef) sameID(other itemRef) bool {
	if r.callID != "" && other.callID != "" {
		return r.callID == other.callID
	}
	return r.id != "" && r.id == other.id
}

// sameIndex reports whether the indexes are equal, or either is absent.
func (r itemRef) sameIndex(other itemRef) bool {
	return r.index == other.index || r.index < 0 || other.index < 0
}

// item is one element of a response's output.
type item struct {
	itemRef
	kind itemKind
	// text is what was shown, or the pieces of a call's arguments.
	text fragment.Text
	done bool

	phase string // of a message

	name, arguments string // of a call

	// list ("summary" or "content") and part say where the last delta of reasoning came from.
	list string
	part int64
	// verbatim is the finished reasoning item, if it can be sent back.
	verbatim string
}

func (it *item) block() model.Block {
	text := it.text.String()
	switch it.kind {
	case reasoningItem:
		block := model.Block{Type: api.BlockThinking, Text: text}
		if it.verbatim != "" {
			block.Native = wrapNative(it.verbatim)
		}
		return block
	case callItem:
		call := model.Call{ID: it.callID, Name: it.name, Arguments: cmp.Or(it.arguments, text)}
		return model.Block{Type: api.BlockToolCall, Call: call, Native: it.nativeIDAndPhase()}
	}
	return model.Block{Type: api.BlockText, Text: text, Native: it.nativeIDAndPhase()}
}

// nativeIDAndPhase returns the Native of a message or a call, or "" if the item has neither an id nor a phase.
func (it *item) nativeIDAndPhase() string {
	fields := appendIfSet(nil, "id", it.id)
	fields = appendIfSet(fields, "phase", it.phase)
	if len(fields) == 0 {
		return ""
	}
	return wrapNative("{" + strings.TrimPrefix(string(fields), ",") + "}")
}

// joinParts returns the texts of a list of content parts.
func joinParts(parts gjson.Result, separator string) string {
	var texts []string
	parts.ForEach(func(_, part gjson.Result) bool {
		if text := cmp.Or(part.Str, part.Get("text").Str, part.Get("refusal").Str); text != "" {
			texts = append(texts, text)
		}
		return true
	})
	return strings.Join(texts, separator)
}

// nativeTag starts a block's Native, which is an array of this tag and an object: a whole
// reasoning item, or the id and phase of any other item. One model can be reached over
// several wires, and no other wire keeps an array that starts with a string.
const nativeTag = `["responses",`

func wrapNative(object string) string { return nativeTag + strings.ToValidUTF8(object, "\ufffd") + `]` }

// unwrapNative returns the object that wrapNative was given, or nothing for any other data.
func unwrapNative(native string) gjson.Result {
	rest, tagged := strings.CutPrefix(native, nativeTag)
	if !tagged {
		return gjson.Result{}
	}
	object, _ := fragment.Parse(strings.TrimSuffix(rest, `]`))
	return object
}

// isSelfContained reports whether a reasoning item holds its reasoning. An item
// that does not refers to the server's store, which is empty.
func isSelfContained(reasoning gjson.Result) bool {
	return reasoning.Get("encrypted_content").Str != "" || reasoning.Get("content.0.text").Str != ""
}
