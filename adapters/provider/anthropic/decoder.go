package anthropic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/provider/internal/httpstream"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/adapters/provider/internal/sse"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

type decoder struct {
	fragment.Budget
	progress model.Progress
	blocks   []*block
	stop     string
	usage    api.Usage
}

// block is a content block under construction.
type block struct {
	index int64
	// kind is empty for a block that we never ask for and could not send back.
	kind      api.BlockType
	text      fragment.Text // or a call's arguments
	signature fragment.Text
	id, name  string
	// initial is a call's input, or all of an opaque block, as its start gave it.
	initial string
}

func (d *decoder) Decode(event sse.Event) (httpstream.State, error) {
	data, ok := fragment.Parse(event.Data)
	switch {
	case event.Name == "error":
		return httpstream.Open, apierror.Reported{Body: event.Data}
	case !ok && (event.Name == "ping" || compat.Blank(event.Data)):
		return httpstream.Open, nil
	case !ok:
		return httpstream.Open, apierror.Malformed(event.Data)
	}

	// One pass over the fields: this runs for every token.
	kind, index, delta := event.Name, int64(0), gjson.Result{}
	data.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			kind = value.Str
		case "index":
			index = value.Int()
		case "delta":
			delta = value
		}
		return true
	})

	switch kind {
	case "content_block_delta":
		d.extend(index, delta)
	case "content_block_start":
		d.start(index, data.Get("content_block"))
	case "message_start":
		d.count(data.Get("message.usage"))
	case "message_delta":
		d.stop = cmp.Or(strings.Clone(delta.Get("stop_reason").Str), d.stop)
		d.count(data.Get("usage"))
	case "message_stop":
		return httpstream.Ended, nil
	case "error", "":
		if kind == "error" || data.Get("error").Type != gjson.Null {
			return httpstream.Open, apierror.Reported{Body: event.Data}
		}
	}
	return httpstream.Open, nil
}

func (d *decoder) start(index int64, content gjson.Result) {
	b := d.open(index, "")
	switch content.Get("type").Str {
	case "text":
		b.kind = api.BlockText
	case "thinking":
		b.kind = api.BlockThinking
	case "redacted_thinking":
		b.kind, b.initial = api.BlockOpaque, strings.Clone(content.Raw)
	case "tool_use":
		b.kind, b.initial = api.BlockToolCall, strings.Clone(content.Get("input").String())
		b.id, b.name = strings.Clone(content.Get("id").String()), strings.Clone(content.Get("name").Str)
		if b.initial != "" && b.initial != "{}" {
			d.progress.Arguments(b.initial)
		}
	}
	d.Spend(len(content.Raw))
	if b.kind != api.BlockOpaque {
		d.extend(index, content) // gateways put whole blocks into their start
	}
}

func (d *decoder) extend(index int64, delta gjson.Result) {
	delta.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "text":
			d.show(api.DeltaText, d.find(index, api.BlockText).text.AddJSON(value, &d.Budget))
		case "thinking":
			d.show(api.DeltaThinking, d.find(index, api.BlockThinking).text.AddJSON(value, &d.Budget))
		case "signature":
			d.find(index, api.BlockThinking).signature.AddJSON(value, &d.Budget)
		case "partial_json":
			if piece := d.find(index, api.BlockToolCall).text.AddJSON(value, &d.Budget); piece != "" {
				d.progress.Arguments(piece)
			}
		}
		return true
	})
}

// find returns the block that a delta belongs to. Text needs no start, but
// arguments without a call go into a block that is left out of the reply.
func (d *decoder) find(index int64, kind api.BlockType) *block {
	for _, b := range slices.Backward(d.blocks) {
		if b.index == index && (b.kind == kind || b.kind == "" && kind == api.BlockToolCall) {
			return b
		}
	}
	if kind == api.BlockToolCall {
		kind = ""
	}
	return d.open(index, kind)
}

func (d *decoder) open(index int64, kind api.BlockType) *block {
	d.SpendBlock()
	b := &block{index: index, kind: kind}
	d.blocks = append(d.blocks, b)
	return b
}

func (d *decoder) show(kind api.DeltaKind, text string) {
	if text != "" {
		d.progress.Delta(kind, text)
	}
}

// count takes totals so far, of which any may be missing.
func (d *decoder) count(usage gjson.Result) {
	for field, total := range map[string]*int64{
		"input_tokens":                &d.usage.InputTokens,
		"output_tokens":               &d.usage.OutputTokens,
		"cache_read_input_tokens":     &d.usage.CacheReadTokens,
		"cache_creation_input_tokens": &d.usage.CacheWriteTokens,
	} {
		*total = cmp.Or(fragment.Count(usage.Get(field)), *total)
	}
}

func (d *decoder) Usage() api.Usage { return d.usage }

func (d *decoder) Reply() model.Reply {
	reply := model.Reply{Stop: stopReason(d.stop), Usage: d.usage}
	for _, b := range d.blocks {
		done := model.Block{Type: b.kind}
		switch b.kind {
		case api.BlockText, api.BlockThinking:
			done.Text = b.text.String()
			if signature := b.signature.String(); signature != "" {
				done.Native = string(rawjson.AppendQuoted(nil, signature))
			}
		case api.BlockOpaque:
			done.Native = strings.ToValidUTF8(b.initial, "\ufffd")
		case api.BlockToolCall:
			done.Call = model.Call{ID: b.id, Name: b.name, Arguments: b.text.String()}
			// The start's {} is a placeholder, which a cut-off call must not run with.
			if done.Call.Arguments == "" && b.initial != "{}" {
				done.Call.Arguments = b.initial
			}
		}
		if b.kind == api.BlockToolCall || done.Text != "" || done.Native != "" {
			reply.Blocks = append(reply.Blocks, done)
		}
	}
	return reply
}

func stopReason(word string) model.Stop {
	switch word {
	case "", "stop_sequence":
		return model.StopEnd
	case "model_context_window_exceeded":
		return model.StopMaxTokens
	}
	return model.Stop(word) // the engine's words are the vendor's
}
