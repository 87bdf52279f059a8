package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// decoder reads the events of a response, and leaves its items to output.
type decoder struct {
	output
	// incompleteReason is why the response stopped early, if it did.
	incompleteReason string
	usage            api.Usage
}

// event holds the fields of every type of event, so that an event is read in one pass.
type event struct {
	kind string
	ref  itemRef
	// part numbers the paragraphs of a reasoning item.
	part int64
	// delta is a piece of an item's text or arguments, and whole is all of them.
	delta, whole            gjson.Result
	item, response, failure gjson.Result
}

func readEvent(name string, data gjson.Result) event {
	e := event{kind: name, ref: itemRef{index: -1}}
	data.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			e.kind = cmp.Or(value.Str, name)
		case "item_id":
			e.ref.id = value.Str
		case "output_index":
			if value.Type == gjson.Number {
				e.ref.index = value.Int()
			}
		case "summary_index", "content_index":
			e.part = value.Int()
		case "delta":
			e.delta = value
		case "text", "arguments":
			e.whole = value
		case "item":
			e.item = value
		case "response":
			e.response = value
		case "error":
			e.failure = value
		}
		return true
	})
	return e
}

func (d *decoder) Decode(raw sse.Event) (httpstream.State, error) {
	data, ok := fragment.Parse(raw.Data)
	if !ok && raw.Name != "error" {
		text := strings.TrimSpace(raw.Data)
		if text == "" || text == "[DONE]" || raw.Name == "ping" {
			return httpstream.Incomplete, nil
		}
		return httpstream.Incomplete, apierror.Malformed(text)
	}
	e := readEvent(raw.Name, data)
	if e.kind == "error" || fragment.IsError(e.failure) {
		return httpstream.Incomplete, streamError(raw.Data)
	}
	switch e.kind {
	case "response.output_text.delta":
		d.addDelta(d.find(messageItem, e.ref), e.delta)
	case "response.refusal.delta":
		it := d.find(messageItem, e.ref)
		if e.delta.Str != "" {
			d.refusal = it
		}
		d.addDelta(it, e.delta)
	case "response.function_call_arguments.delta":
		d.addDelta(d.find(callItem, e.ref), e.delta)
	case "response.reasoning_summary_text.delta":
		d.addThought(d.find(reasoningItem, e.ref), "summary", e.part, e.delta)
	case "response.reasoning_text.delta":
		d.addThought(d.find(reasoningItem, e.ref), "content", e.part, e.delta)
	case "response.output_text.done":
		d.completeText(d.find(messageItem, e.ref), e.whole.Str)
	case "response.function_call_arguments.done":
		d.completeArguments(d.find(callItem, e.ref), e.whole)
	case "response.output_item.added":
		d.announce(e.ref, e.item)
	case "response.output_item.done":
		if kind := kindOf(e.item); kind != "" {
			d.finish(d.find(kind, refOf(e.ref.index, e.item)), e.item)
		}
	case "response.completed", "response.incomplete", "response.failed":
		return httpstream.Ended, d.readFinalEvent(strings.TrimPrefix(e.kind, "response."), e.response)
	}
	return httpstream.Incomplete, nil
}

// streamError returns the error for a failure inside the stream. An unknown code there
// counts as an outage and is retried, so refusals of the request are picked out first.
func streamError(body string) error {
	detail, _ := fragment.Parse(body)
	if nested := detail.Get("error"); nested.IsObject() {
		detail = nested
	}
	if code := detail.Get("code").Str; strings.Contains(code, "policy") || code == "data_residency_mismatch" {
		return &model.Error{Kind: model.Rejected, Message: "the provider refused the request (" + code + "): " + detail.Get("message").Str}
	}
	return apierror.Reported{Body: body}
}

// readFinalEvent takes the whole response. Gateways call the event "completed" whatever the response's status is.
func (d *decoder) readFinalEvent(outcome string, response gjson.Result) error {
	if status := response.Get("status").Str; status == "incomplete" || status == "failed" || status == "cancelled" {
		outcome = status
	}
	d.readUsage(response.Get("usage")) // A response that has failed is billed too.
	reported := response.Get("error")
	switch {
	case fragment.IsError(reported):
		return streamError(reported.Raw)
	case outcome == "failed":
		return streamError("the response failed, and no reason was given")
	case outcome != "completed":
		d.incompleteReason = strings.Clone(cmp.Or(response.Get("incomplete_details.reason").Str, outcome))
	}
	d.reconcile(response.Get("output"))
	return nil
}

// readUsage takes cached tokens out of the input, which includes them.
func (d *decoder) readUsage(usage gjson.Result) {
	tokens := func(path string) int64 { return fragment.Tokens(usage.Get(path)) }
	d.usage.OutputTokens = tokens("output_tokens")
	d.usage.CacheReadTokens = tokens("input_tokens_details.cached_tokens")
	d.usage.CacheWriteTokens = tokens("input_tokens_details.cache_write_tokens")
	d.usage.LongWriteTokens = min(tokens("input_tokens_details.cache_write_tokens_details.ttl_12h_tokens"), d.usage.CacheWriteTokens)
	d.usage.InputTokens = max(tokens("input_tokens")-d.usage.CacheReadTokens-d.usage.CacheWriteTokens, 0)
}

func (d *decoder) Usage() api.Usage { return d.usage }

func (d *decoder) Reply() model.Reply {
	reply := model.Reply{Blocks: d.blocks(), Stop: model.StopEnd, Usage: d.usage}
	switch {
	case d.refusal != nil:
		reply.Stop = model.StopRefusal
		reply.Explanation = d.refusal.text.String()
	case d.incompleteReason == "content_filter":
		reply.Stop = model.StopRefusal
	case d.incompleteReason == "max_output_tokens":
		reply.Stop = model.StopMaxTokens
	case d.incompleteReason != "":
		reply.Stop = model.Stop(d.incompleteReason)
	case slices.ContainsFunc(d.items, func(it *item) bool { return it.kind == callItem }):
		reply.Stop = model.StopToolUse
	}
	return reply
}
