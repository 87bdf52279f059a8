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

// output assembles the items of a response. OpenAI tells of each three times: in
// deltas, when it is done, and in the final event. A gateway may do any one.
type output struct {
	fragment.Budget
	progress model.Progress
	items    []*item
	refused  bool
}

// find returns the item that an event is about, or a new one. Neither id nor
// index can be relied on: gateways leave them out, give two items one index, or
// change the id with every event.
func (o *output) find(kind itemKind, at place) *item {
	var unfinished *item
	for _, it := range slices.Backward(o.items) {
		if it.kind != kind {
			continue
		}
		named, indexed := it.sameName(at), it.sameIndex(at)
		if named && indexed {
			return it
		}
		if unfinished == nil && !it.done && (named || indexed) {
			unfinished = it
		}
	}
	if unfinished != nil {
		return unfinished
	}
	return o.insert(len(o.items), kind, at)
}

func (o *output) insert(position int, kind itemKind, at place) *item {
	o.SpendBlock()
	it := &item{kind: kind, place: place{index: at.index}}
	o.keep(&it.id, at.id)
	o.items = slices.Insert(o.items, position, it)
	return it
}

// open takes the announcement of an item, whose content is not to be used yet.
func (o *output) open(at place, sent gjson.Result) {
	if kind := kindOf(sent); kind != "" {
		o.describe(o.insert(len(o.items), kind, at), sent)
	}
}

func (o *output) describe(it *item, sent gjson.Result) {
	o.keep(&it.id, sent.Get("id").Str)
	o.keep(&it.phase, sent.Get("phase").Str)
	o.keep(&it.callID, sent.Get("call_id").Str)
	o.keep(&it.name, sent.Get("name").Str)
}

// keep copies value, if there is one, out of its event.
func (o *output) keep(field *string, value string) {
	if value != "" && value != *field {
		o.Spend(len(value))
		*field = strings.Clone(value)
	}
}

func (o *output) add(it *item, delta gjson.Result) { o.show(it, it.text.AddJSON(delta, &o.Budget)) }

// addThought shows the summary or the content, whichever came first.
func (o *output) addThought(it *item, list string, part int64, delta gjson.Result) {
	if delta.Str == "" || it.list != "" && it.list != list {
		return
	}
	if it.list != "" && it.part != part {
		o.show(it, it.text.Add(paragraphBreak, &o.Budget))
	}
	it.list, it.part = list, part
	o.add(it, delta)
}

// complete adds what the deltas left out. What they showed stands.
func (o *output) complete(it *item, whole string) {
	if rest, ok := strings.CutPrefix(strings.ToValidUTF8(whole, "\ufffd"), it.text.String()); ok {
		o.show(it, it.text.Add(rest, &o.Budget))
	}
}

func (o *output) completeArguments(it *item, arguments gjson.Result) {
	if it.arguments == "" && it.text.String() == "" { // no delta has come
		o.show(it, arguments.String())
	}
	o.keep(&it.arguments, arguments.String()) // an object is taken as its text
}

func (o *output) show(it *item, text string) {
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
func (o *output) finish(it *item, sent gjson.Result) {
	it.done = true
	o.describe(it, sent)
	switch it.kind {
	case callItem:
		o.completeArguments(it, sent.Get("arguments"))
	case messageItem:
		o.refused = o.refused || sent.Get(`content.#(type=="refusal").refusal`).Str != ""
		o.complete(it, joinParts(sent.Get("content"), ""))
	case reasoningItem:
		thought := joinParts(sent.Get("summary"), paragraphBreak)
		if thought == "" || it.list == "content" {
			thought = joinParts(sent.Get("content"), paragraphBreak)
		}
		o.complete(it, thought)
		if it.verbatim == "" && selfContained(sent) {
			o.keep(&it.verbatim, sent.Raw)
		}
	}
}

// reconcile takes the final event's list. An item there is the streamed one
// with its id, or else the first of its kind that is left.
func (o *output) reconcile(list gjson.Result) {
	left, next := slices.Clone(o.items), 0
	list.ForEach(func(_, sent gjson.Result) bool {
		kind, at := kindOf(sent), placeOf(-1, sent)
		if kind == "" {
			return true
		}
		i := slices.IndexFunc(left, func(it *item) bool { return it.kind == kind && it.sameName(at) })
		if i < 0 {
			i = slices.IndexFunc(left, func(it *item) bool { return it.kind == kind })
		}
		var it *item
		if i < 0 {
			it = o.insert(next, kind, at)
		} else {
			it = left[i]
			left = slices.Delete(left, i, i+1)
		}
		o.finish(it, sent)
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
