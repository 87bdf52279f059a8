package responses

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const paragraphBreak = "\n\n"

// output assembles the items of a response. OpenAI sends each item three times: in
// deltas, when it is done, and in the final event. A gateway may send only one of these.
type output struct {
	fragment.Budget
	progress model.Progress
	items    []*item
	// refusal is the item in which the model refused, or nil.
	refusal *item
}

// find returns the item that an event is about, or a new one. Neither id nor
// index can be relied on: gateways leave them out, give two items one index, or
// change the id with every event.
func (o *output) find(kind itemKind, ref itemRef) *item {
	var unfinished *item
	for _, it := range slices.Backward(o.items) {
		if it.kind != kind {
			continue
		}
		sameID := it.sameID(ref)
		sameIndex := it.sameIndex(ref)
		if sameID && sameIndex {
			return it
		}
		if unfinished == nil && !it.done && (sameID || sameIndex) {
			unfinished = it
		}
	}
	if unfinished != nil {
		return unfinished
	}
	return o.insert(len(o.items), kind, ref)
}

func (o *output) insert(position int, kind itemKind, ref itemRef) *item {
	o.SpendBlock()
	it := &item{kind: kind, itemRef: itemRef{index: ref.index}}
	o.copyInto(&it.id, ref.id)
	o.items = slices.Insert(o.items, position, it)
	return it
}

// announce adds an item that has just begun. Its content is not to be used yet.
func (o *output) announce(ref itemRef, data gjson.Result) {
	if kind := kindOf(data); kind != "" {
		o.readNames(o.insert(len(o.items), kind, ref), data)
	}
}

func (o *output) readNames(it *item, data gjson.Result) {
	o.copyInto(&it.id, data.Get("id").Str)
	o.copyInto(&it.phase, data.Get("phase").Str)
	o.copyInto(&it.callID, data.Get("call_id").Str)
	o.copyInto(&it.name, data.Get("name").Str)
}

// copyInto sets a field to a copy of value, so that the value's event can be freed. It ignores an empty value.
func (o *output) copyInto(field *string, value string) {
	if value != "" && value != *field {
		o.Spend(len(value))
		*field = strings.Clone(value)
	}
}

func (o *output) addDelta(it *item, delta gjson.Result) {
	o.emit(it, it.text.AddJSON(delta, &o.Budget))
}

// addThought shows the summary or the content, whichever came first.
func (o *output) addThought(it *item, list string, part int64, delta gjson.Result) {
	otherListCameFirst := it.list != "" && it.list != list
	if delta.Str == "" || otherListCameFirst {
		return
	}
	if it.list != "" && it.part != part {
		o.emit(it, it.text.Add(paragraphBreak, &o.Budget))
	}
	it.list = list
	it.part = part
	o.addDelta(it, delta)
}

// completeText adds what the deltas left out. If whole contradicts them, the text that has been shown stays.
func (o *output) completeText(it *item, whole string) {
	if rest, ok := strings.CutPrefix(strings.ToValidUTF8(whole, "\ufffd"), it.text.String()); ok {
		o.emit(it, it.text.Add(rest, &o.Budget))
	}
}

func (o *output) completeArguments(it *item, arguments gjson.Result) {
	if it.arguments == "" && it.text.String() == "" { // No delta has come.
		o.emit(it, arguments.String())
	}
	o.copyInto(&it.arguments, arguments.String()) // An object is taken as its JSON text.
}

func (o *output) emit(it *item, text string) {
	switch {
	case text == "":
	case it.kind == messageItem:
		o.progress.Delta(api.DeltaText, text)
	case it.kind == reasoningItem:
		o.progress.Delta(api.DeltaThinking, text)
	case it.kind == callItem:
		o.progress.Arguments(text)
	}
}

// finish takes the whole of an item.
func (o *output) finish(it *item, data gjson.Result) {
	it.done = true
	o.readNames(it, data)
	switch it.kind {
	case callItem:
		o.completeArguments(it, data.Get("arguments"))
	case messageItem:
		if data.Get(`content.#(type=="refusal").refusal`).Str != "" {
			o.refusal = it
		}
		o.completeText(it, joinParts(data.Get("content"), ""))
	case reasoningItem:
		thought := joinParts(data.Get("summary"), paragraphBreak)
		if thought == "" || it.list == "content" {
			thought = joinParts(data.Get("content"), paragraphBreak)
		}
		o.completeText(it, thought)
		if it.verbatim == "" && isSelfContained(data) {
			o.copyInto(&it.verbatim, data.Raw)
		}
	}
}

// reconcile takes the final event's list of items. Each of them is matched with the
// streamed item that has its id, or else with the first unmatched item of its kind.
func (o *output) reconcile(list gjson.Result) {
	unmatched := slices.Clone(o.items)
	next := 0 // where an item goes that was never streamed
	list.ForEach(func(_, data gjson.Result) bool {
		kind := kindOf(data)
		if kind == "" {
			return true
		}
		ref := refOf(-1, data)
		i := slices.IndexFunc(unmatched, func(it *item) bool { return it.kind == kind && it.sameID(ref) })
		if i < 0 {
			i = slices.IndexFunc(unmatched, func(it *item) bool { return it.kind == kind })
		}
		var it *item
		if i < 0 {
			it = o.insert(next, kind, ref)
		} else {
			it = unmatched[i]
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		o.finish(it, data)
		next = slices.Index(o.items, it) + 1
		return !o.Exceeded()
	})
}

func (o *output) blocks() []model.Block {
	var blocks []model.Block
	afterReasoning := false
	for _, it := range o.items {
		// An empty message matters only as the item that reasoning led to.
		if it.kind != messageItem || it.text.String() != "" || afterReasoning {
			blocks = append(blocks, it.block())
		}
		afterReasoning = it.verbatim != ""
	}
	return blocks
}
