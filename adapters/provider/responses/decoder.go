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
	// incomplete is why the response stopped early, if it did.
	incomplete string
	usage      api.Usage
}

// event holds the fields of every type of event, so that each is visited once.
type event struct {
	kind  string
	place place
	// part numbers the paragraphs of a reasoning item.
	part                                   int64
	delta, whole, item, response, reported gjson.Result
}

func readEvent(name string, data gjson.Result) event {
	e := event{kind: name, place: place{index: -1}}
	data.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			e.kind = cmp.Or(value.Str, name)
		case "item_id":
			e.place.id = value.Str
		case "output_index":
			if value.Type == gjson.Number {
				e.place.index = value.Int()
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
			e.reported = value
		}
		return true
	})
	return e
}

func (d *decoder) Decode(sent sse.Event) (httpstream.State, error) {
	data, ok := fragment.Parse(sent.Data)
	if text := strings.TrimSpace(sent.Data); !ok && sent.Name != "error" {
		if text == "" || text == "[DONE]" || sent.Name == "ping" {
			return httpstream.Open, nil
		}
		return httpstream.Open, apierror.Malformed(text)
	}
	e := readEvent(sent.Name, data)
	if e.kind == "error" || fragment.IsError(e.reported) {
		return httpstream.Open, failure(sent.Data)
	}
	switch e.kind {
	case "response.output_text.delta":
		d.add(d.find(messageItem, e.place), e.delta)
	case "response.refusal.delta":
		d.refused = d.refused || e.delta.Str != ""
		d.add(d.find(messageItem, e.place), e.delta)
	case "response.function_call_arguments.delta":
		d.add(d.find(callItem, e.place), e.delta)
	case "response.reasoning_summary_text.delta":
		d.addThought(d.find(reasoningItem, e.place), "summary", e.part, e.delta)
	case "response.reasoning_text.delta":
		d.addThought(d.find(reasoningItem, e.place), "content", e.part, e.delta)
	case "response.output_text.done":
		d.complete(d.find(messageItem, e.place), e.whole.Str)
	case "response.function_call_arguments.done":
		d.completeArguments(d.find(callItem, e.place), e.whole)
	case "response.output_item.added":
		d.open(e.place, e.item)
	case "response.output_item.done":
		if kind := kindOf(e.item); kind != "" {
			d.finish(d.find(kind, placeOf(e.place.index, e.item)), e.item)
		}
	case "response.completed", "response.incomplete", "response.failed":
		return httpstream.Ended, d.end(strings.TrimPrefix(e.kind, "response."), e.response)
	}
	return httpstream.Open, nil
}

// failure keeps a verdict on the request from passing for an outage, as an
// unknown code inside a stream does.
func failure(body string) error {
	detail, _ := fragment.Parse(body)
	if nested := detail.Get("error"); nested.IsObject() {
		detail = nested
	}
	if code := detail.Get("code").Str; strings.Contains(code, "policy") || code == "data_residency_mismatch" {
		return &model.Error{Kind: model.Rejected, Message: "the provider refused the request (" + code + "): " + detail.Get("message").Str}
	}
	return apierror.Reported{Body: body}
}

// end takes the final event. Gateways call it completed whatever its status is.
func (d *decoder) end(outcome string, response gjson.Result) error {
	if status := response.Get("status").Str; status == "incomplete" || status == "failed" || status == "cancelled" {
		outcome = status
	}
	d.count(response.Get("usage")) // a response that has failed is billed too
	switch reported := response.Get("error"); {
	case fragment.IsError(reported):
		return failure(reported.Raw)
	case outcome == "failed":
		return failure("the response failed, and no reason was given")
	case outcome != "completed":
		d.incomplete = strings.Clone(cmp.Or(response.Get("incomplete_details.reason").Str, outcome))
	}
	d.reconcile(response.Get("output"))
	return nil
}

// count takes cached tokens out of the input, which includes them.
func (d *decoder) count(usage gjson.Result) {
	tokens := func(path string) int64 { return fragment.Count(usage.Get(path)) }
	d.usage.OutputTokens = tokens("output_tokens")
	d.usage.CacheReadTokens = tokens("input_tokens_details.cached_tokens")
	d.usage.CacheWriteTokens = tokens("input_tokens_details.cache_write_tokens")
	d.usage.InputTokens = max(tokens("input_tokens")-d.usage.CacheReadTokens-d.usage.CacheWriteTokens, 0)
}

func (d *decoder) Usage() api.Usage { return d.usage }

func (d *decoder) Reply() model.Reply {
	reply := model.Reply{Blocks: d.blocks(), Stop: model.StopEnd, Usage: d.usage}
	switch {
	case d.refused || d.incomplete == "content_filter":
		reply.Stop = model.StopRefusal
	case d.incomplete == "max_output_tokens":
		reply.Stop = model.StopMaxTokens
	case d.incomplete != "":
		reply.Stop = model.Stop(d.incomplete)
	case slices.ContainsFunc(d.items, func(it *item) bool { return it.kind == callItem }):
		reply.Stop = model.StopToolUse
	}
	return reply
}
