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

// kindOf is "" for the items of tools that luc does not offer.
func kindOf(sent gjson.Result) itemKind {
	named := itemKind(sent.Get("type").Str)
	for _, kind := range [...]itemKind{messageItem, reasoningItem, callItem} {
		if kind == named {
			return kind // which holds on to no event
		}
	}
	return ""
}

// place is how an event names its item.
type place struct {
	index      int64 // -1 if absent
	id, callID string
}

func placeOf(index int64, sent gjson.Result) place {
	return place{index: index, id: sent.Get("id").Str, callID: sent.Get("call_id").Str}
}

// sameName goes by the ids of calls where both have one.
func (p place) sameName(other place) bool {
	if p.callID != "" && other.callID != "" {
		return p.callID == other.callID
	}
	return p.id != "" && p.id == other.id
}

// sameIndex also holds if one is absent.
func (p place) sameIndex(other place) bool {
	return p.index == other.index || p.index < 0 || other.index < 0
}

// item is one element of a response's output.
type item struct {
	place
	kind itemKind
	// text is what was shown, or the pieces of a call's arguments.
	text fragment.Text
	done bool

	phase string // of a message

	name, arguments string // of a call

	// list and part are where the last delta of reasoning came from.
	list string
	part int64
	// verbatim is the finished reasoning item, if it can be sent back.
	verbatim string
}

func (it *item) block() model.Block {
	block := model.Block{Type: api.BlockText, Text: it.text.String()}
	if it.kind == reasoningItem {
		if block.Type = api.BlockThinking; it.verbatim != "" {
			block.Native = wrap(it.verbatim)
		}
		return block
	}
	if it.kind == callItem {
		block = model.Block{Type: api.BlockToolCall, Call: model.Call{ID: it.callID, Name: it.name, Arguments: cmp.Or(it.arguments, block.Text)}}
	}
	if fields := appendField(appendField(nil, "id", it.id), "phase", it.phase); len(fields) > 0 {
		block.Native = wrap("{" + string(fields[1:]) + "}")
	}
	return block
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

// A block's Native is a pair of this tag and an object: a whole reasoning item,
// or the id and phase of another. One model can be reached over several wires,
// and no other keeps an array that starts with a string.
const nativeTag = `["responses",`

func wrap(object string) string { return nativeTag + strings.ToValidUTF8(object, "\ufffd") + `]` }

// unwrap returns the object that wrap was given, or nothing for any other data.
func unwrap(native string) gjson.Result {
	rest, tagged := strings.CutPrefix(native, nativeTag)
	if !tagged {
		return gjson.Result{}
	}
	object, _ := fragment.Parse(strings.TrimSuffix(rest, `]`))
	return object
}

// selfContained reports whether a reasoning item holds its reasoning. Any other
// refers to the server's store, which is empty.
func selfContained(reasoning gjson.Result) bool {
	return reasoning.Get("encrypted_content").Str != "" || reasoning.Get("content.0.text").Str != ""
}
