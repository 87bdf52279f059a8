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

// decoder assembles a reply from the events of a stream.
type decoder struct {
	fragment.Budget
	progress model.Progress
	blocks   []*block
	stop     string
	// explanation is the reason that came with a refusal.
	explanation string
	usage       api.Usage
	// assumeLongWrites holds while the request asked for the longer lifetime, and the server has not split its writes by lifetime.
	assumeLongWrites bool
}

// newDecoder returns the decoder for a request that had the given breakpoints.
func newDecoder(progress model.Progress, breakpoint string) *decoder {
	return &decoder{progress: progress, assumeLongWrites: breakpoint == compat.LongBreakpoint}
}

// block is a content block under construction.
type block struct {
	index int64
	// kind is empty for a block that we never ask for and could not send back.
	kind      api.BlockType
	text      fragment.Text // the text, or a call's arguments
	signature fragment.Text
	id, name  string
	// initial is a call's input, or all of an opaque block, as its start gave it.
	initial string
}

func (d *decoder) Decode(event sse.Event) (httpstream.State, error) {
	data, ok := fragment.Parse(event.Data)
	switch {
	case event.Name == "error":
		return httpstream.Incomplete, apierror.Reported{Body: event.Data}
	case !ok && (event.Name == "ping" || compat.IsBlank(event.Data)):
		return httpstream.Incomplete, nil
	case !ok:
		return httpstream.Incomplete, apierror.Malformed(event.Data)
	}

	// The fields are read in one pass, because this runs for every token.
	kind := event.Name
	var index int64
	var delta gjson.Result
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
		d.extendBlock(index, delta)
	case "content_block_start":
		d.startBlock(index, data.Get("content_block"))
	case "message_start":
		d.readUsage(data.Get("message.usage"))
	case "message_delta":
		d.stop = cmp.Or(strings.Clone(delta.Get("stop_reason").Str), d.stop)
		details := delta.Get("stop_details")
		d.explanation = strings.Clone(cmp.Or(details.Get("explanation").Str, details.Get("category").Str, d.explanation))
		d.readUsage(data.Get("usage"))
	case "message_stop":
		return httpstream.Ended, nil
	case "error", "":
		if kind == "error" || data.Get("error").Type != gjson.Null {
			return httpstream.Incomplete, apierror.Reported{Body: event.Data}
		}
	}
	return httpstream.Incomplete, nil
}

func (d *decoder) startBlock(index int64, content gjson.Result) {
	b := d.addBlock(index, "")
	switch content.Get("type").Str {
	case "text":
		b.kind = api.BlockText
	case "thinking":
		b.kind = api.BlockThinking
	case "redacted_thinking":
		b.kind = api.BlockOpaque
		b.initial = strings.Clone(content.Raw)
	case "tool_use":
		b.kind = api.BlockToolCall
		b.initial = strings.Clone(content.Get("input").String())
		b.id = strings.Clone(content.Get("id").String())
		b.name = strings.Clone(content.Get("name").Str)
		if b.initial != "" && b.initial != "{}" {
			d.progress.Arguments(b.initial)
		}
	}
	d.Spend(len(content.Raw))
	if b.kind != api.BlockOpaque {
		d.extendBlock(index, content) // Gateways put a whole block into its start event.
	}
}

func (d *decoder) extendBlock(index int64, delta gjson.Result) {
	delta.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "text":
			b := d.findBlock(index, api.BlockText)
			d.emit(api.DeltaText, b.text.AddJSON(value, &d.Budget))
		case "thinking":
			b := d.findBlock(index, api.BlockThinking)
			d.emit(api.DeltaThinking, b.text.AddJSON(value, &d.Budget))
		case "signature":
			b := d.findBlock(index, api.BlockThinking)
			b.signature.AddJSON(value, &d.Budget)
		case "partial_json":
			b := d.findBlock(index, api.BlockToolCall)
			if piece := b.text.AddJSON(value, &d.Budget); piece != "" {
				d.progress.Arguments(piece)
			}
		}
		return true
	})
}

// findBlock returns the block that a delta belongs to. Text needs no start event, but
// arguments without a call go into a block that is left out of the reply.
func (d *decoder) findBlock(index int64, kind api.BlockType) *block {
	for _, b := range slices.Backward(d.blocks) {
		takesStrayArguments := b.kind == "" && kind == api.BlockToolCall
		if b.index == index && (b.kind == kind || takesStrayArguments) {
			return b
		}
	}
	if kind == api.BlockToolCall {
		kind = ""
	}
	return d.addBlock(index, kind)
}

func (d *decoder) addBlock(index int64, kind api.BlockType) *block {
	d.SpendBlock()
	b := &block{index: index, kind: kind}
	d.blocks = append(d.blocks, b)
	return b
}

func (d *decoder) emit(kind api.DeltaKind, text string) {
	if text != "" {
		d.progress.Delta(kind, text)
	}
}

// readUsage takes the totals so far. A total that is missing keeps its earlier value.
func (d *decoder) readUsage(usage gjson.Result) {
	for field, total := range map[string]*int64{
		"input_tokens":                &d.usage.InputTokens,
		"output_tokens":               &d.usage.OutputTokens,
		"cache_read_input_tokens":     &d.usage.CacheReadTokens,
		"cache_creation_input_tokens": &d.usage.CacheWriteTokens,
	} {
		*total = cmp.Or(fragment.Tokens(usage.Get(field)), *total)
	}
	longWrites := usage.Get("cache_creation.ephemeral_1h_input_tokens")
	switch {
	case longWrites.Type == gjson.Number:
		d.assumeLongWrites = false
		d.usage.LongWriteTokens = min(fragment.Tokens(longWrites), d.usage.CacheWriteTokens)
	case d.assumeLongWrites:
		d.usage.LongWriteTokens = d.usage.CacheWriteTokens
	}
}

func (d *decoder) Usage() api.Usage { return d.usage }

func (d *decoder) Reply() model.Reply {
	reply := model.Reply{Stop: stopReason(d.stop), Explanation: d.explanation, Usage: d.usage}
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
	return model.Stop(word) // The engine uses Anthropic's words for the other reasons.
}
