package chat

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// toolCalls sorts the deltas of a stream into calls. Neither index nor id can be relied on:
// servers leave them out, give every call the same, or change them midway.
type toolCalls []*toolCall

type toolCall struct {
	index        int64
	id, name     string
	arguments    fragment.Text
	extraContent string
	// justNamed says that a name has come since the last arguments.
	justNamed bool
}

// callDelta is one element of a delta's tool_calls.
type callDelta struct {
	index        int64 // -1 if absent
	id, name     string
	arguments    gjson.Result
	extraContent gjson.Result
}

func (c *toolCalls) add(list gjson.Result, budget *fragment.Budget, progress model.Progress) {
	list.ForEach(func(_, value gjson.Result) bool {
		if delta := readCallDelta(value); !delta.isEmpty() {
			call := c.callFor(delta, budget)
			if added := call.add(delta, budget); added != "" {
				progress.Arguments(added)
			}
		}
		return !budget.Exceeded()
	})
}

func (d callDelta) isEmpty() bool {
	return d.id == "" && d.name == "" && d.arguments.String() == "" && !d.extraContent.IsObject()
}

func readCallDelta(value gjson.Result) callDelta {
	delta := callDelta{index: -1}
	value.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "index":
			if value.Type != gjson.Null {
				delta.index = value.Int()
			}
		case "id":
			delta.id = value.String()
		case "function":
			delta.name = value.Get("name").Str
			delta.arguments = value.Get("arguments")
		case "extra_content":
			delta.extraContent = value
		}
		return true
	})
	return delta
}

// callFor returns the call that delta continues, or a new one.
func (c *toolCalls) callFor(delta callDelta, budget *fragment.Budget) *toolCall {
	last := c.latestMatch(delta)
	if last != nil && !last.isFollowedBy(delta) {
		return last
	}
	budget.SpendBlock()
	call := &toolCall{index: delta.index}
	if last != nil && delta.name == "" {
		// An earlier delta repeated the id and the name to announce this call.
		call.id = last.id
		call.name = last.name
	}
	*c = append(*c, call)
	return call
}

// latestMatch returns the latest call at delta's index, preferring a call with delta's id, or nil.
func (c toolCalls) latestMatch(delta callDelta) *toolCall {
	var latest *toolCall
	for _, call := range slices.Backward(c) {
		if delta.index >= 0 && call.index >= 0 && call.index != delta.index {
			continue
		}
		if delta.id == "" || delta.id == call.id {
			return call
		}
		if latest == nil {
			latest = call
		}
	}
	return latest
}

// isFollowedBy reports whether delta begins another call.
func (c *toolCall) isFollowedBy(delta callDelta) bool {
	if delta.name != "" && c.name != "" {
		if delta.id != "" && delta.id != c.id {
			return true
		}
		if delta.name != c.name {
			return !c.isNameContinuedBy(delta)
		}
	}
	// With the same name and id, only a second object tells a second call.
	announced := delta.name != "" || c.justNamed
	startsObject := strings.HasPrefix(strings.TrimSpace(delta.arguments.String()), "{")
	if !announced || !startsObject {
		return false
	}
	arguments := strings.TrimSpace(c.arguments.String())
	if !strings.HasSuffix(arguments, "}") {
		return false
	}
	_, whole := fragment.Parse(arguments)
	return whole
}

// isNameContinuedBy reports whether delta holds the next part of a name that is streamed in pieces.
func (c *toolCall) isNameContinuedBy(delta callDelta) bool {
	return delta.id == "" && c.id != "" && c.arguments.String() == ""
}

// add applies a delta, and returns the text that it added to the arguments.
func (c *toolCall) add(delta callDelta, budget *fragment.Budget) string {
	if c.id == "" {
		c.id = strings.Clone(delta.id)
		budget.Spend(len(delta.id))
	}
	if delta.name != "" && delta.name != c.name {
		c.name += strings.Clone(delta.name)
		budget.Spend(len(c.name))
	}
	if delta.extraContent.IsObject() {
		c.extraContent = strings.Clone(strings.ToValidUTF8(delta.extraContent.Raw, "\ufffd"))
		budget.Spend(len(c.extraContent))
	}
	var added string
	if delta.arguments.Type == gjson.String {
		added = c.arguments.AddJSON(delta.arguments, budget)
	} else if delta.arguments.Type != gjson.Null {
		added = c.arguments.Add(delta.arguments.Raw, budget)
	}
	c.justNamed = added == "" && (c.justNamed || delta.name != "")
	return added
}

func (c *toolCall) block() model.Block {
	return model.Block{
		Type:   api.BlockToolCall,
		Call:   model.Call{ID: c.id, Name: c.name, Arguments: c.arguments.String()},
		Native: c.extraContent,
	}
}
