package execadapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// errToolLimits is how a program that runs an agent of its own asks to go on.
var errToolLimits = errors.New("exceeded_tool_limits")

// continueMarker is the Native of the opaque block that stands where a program was told
// to go on, so that later requests repeat that history.
const continueMarker = `"continue"`

// lineCost makes the budget end a flood of lines that add nothing.
const lineCost = 32

// decoder builds a reply from the lines of one or more runs.
type decoder struct {
	progress model.Progress
	dialect  toolnames.Dialect
	budget   fragment.Budget

	blocks   []model.Block
	openText *fragment.Text // the text of the last block, while that can still grow
	usage    api.Usage
	stop     model.Stop
	done     bool
}

// add takes a line, and returns its action if it is a client_action.
func (d *decoder) add(line []byte) (action json.RawMessage, err error) {
	event, _ := fragment.Parse(string(line))
	if !event.IsObject() {
		return nil, fmt.Errorf("it printed a line that is not a JSON object (logs belong on stderr): %s", line)
	}
	d.budget.Spend(lineCost)
	kind := event.Get("type").String()
	failure := event.Get("error")
	switch {
	case kind == "client_action" && event.Get("action").IsObject():
		d.budget.SpendBlock()
		action = json.RawMessage(event.Get("action").Raw)
	case kind == "client_action":
		err = errors.New("it sent a client_action without an action")
	case strings.TrimSpace(failure.Str) == errToolLimits.Error():
		err = errToolLimits
	case failure.Type != gjson.False && failure.String() != "":
		err = reportedError{errors.New(failure.String())}
	case kind == "text_delta":
		d.addText(api.BlockText, api.DeltaText, event.Get("text"))
	case kind == "thinking":
		d.addText(api.BlockThinking, api.DeltaThinking, event.Get("text"))
	case kind == "tool_call":
		err = d.addCall(event.Get("tool_call"))
	case kind == "done":
		d.done = true
		d.usage = usageOf(event.Get("usage"))
		d.stop = model.Stop(event.Get("stop_reason").Str)
	default:
		err = fmt.Errorf("it printed a line whose type is not thinking, text_delta, tool_call, client_action or done: %s", line)
	}
	if d.budget.Exceeded() {
		return nil, fmt.Errorf("its reply is over the limit of %d MiB", fragment.MaxReply>>20)
	}
	return action, err
}

func (d *decoder) addText(block api.BlockType, delta api.DeltaKind, text gjson.Result) {
	if text.Str == "" {
		return
	}
	if d.openText == nil || d.blocks[len(d.blocks)-1].Type != block {
		d.addBlock(model.Block{Type: block})
		d.openText = &fragment.Text{}
	}
	if piece := d.openText.AddJSON(text, &d.budget); piece != "" {
		d.blocks[len(d.blocks)-1].Text = d.openText.String()
		d.progress.Delta(delta, piece)
	}
}

func (d *decoder) addCall(call gjson.Result) error {
	if call.Get("name").Str == "" {
		return errors.New("it sent a tool_call without a name")
	}
	arguments := cmp.Or(strings.TrimSpace(call.Get("arguments").String()), "{}")
	d.progress.Arguments(arguments)
	name, input := d.dialect.Import(call.Get("name").Str, json.RawMessage(arguments))
	d.budget.Spend(len(call.Raw))
	id := strings.Clone(call.Get("id").String())
	d.addBlock(model.Block{Type: api.BlockToolCall, Call: model.Call{ID: id, Name: strings.Clone(name), Arguments: string(input)}})
	return nil
}

func (d *decoder) addBlock(block model.Block) {
	d.budget.SpendBlock()
	d.blocks = append(d.blocks, block)
	d.openText = nil
}

// markContinue ends a run that failed with errToolLimits. Its text has been shown
// and stays. Its calls are dropped, because they would have no results before the next run.
func (d *decoder) markContinue() {
	d.blocks = slices.DeleteFunc(d.blocks, isCall)
	d.addBlock(model.Block{Type: api.BlockOpaque, Native: continueMarker})
}

func isCall(b model.Block) bool { return b.Type == api.BlockToolCall }

func (d *decoder) reply() model.Reply {
	stop := model.StopEnd
	if slices.ContainsFunc(d.blocks, isCall) {
		stop = model.StopToolUse
	}
	return model.Reply{Blocks: d.blocks, Stop: cmp.Or(d.stop, stop), Usage: d.usage}
}

// usageOf reads luc's own fields, or OpenAI's, which programs often hand on. Only
// OpenAI's fields count cached tokens as input too.
func usageOf(usage gjson.Result) api.Usage {
	count := func(path, other string) int64 {
		return cmp.Or(fragment.Tokens(usage.Get(path)), fragment.Tokens(usage.Get(other)))
	}
	cached := count("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens")
	written := count("input_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_write_tokens")
	writes := cmp.Or(fragment.Tokens(usage.Get("cache_creation_input_tokens")), written)
	return api.Usage{
		InputTokens:      max(count("input_tokens", "prompt_tokens")-cached-written, 0),
		OutputTokens:     count("output_tokens", "completion_tokens"),
		CacheReadTokens:  cmp.Or(fragment.Tokens(usage.Get("cache_read_input_tokens")), cached),
		CacheWriteTokens: writes,
		LongWriteTokens:  min(count("cache_creation_1h_input_tokens", "cache_creation.ephemeral_1h_input_tokens"), writes),
	}
}
