package chat

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/provider/internal/fragment"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// toolCalls sorts fragments into calls. Neither index nor id can be relied on:
// servers leave them out, give every call the same, or change them midway.
type toolCalls []*toolCall

type toolCall struct {
	index     int64
	id, name  string
	arguments fragment.Text
	extra     string
	// renamed says that a name has come since the last arguments.
	renamed bool
}

// piece is one element of a delta's tool_calls.
type piece struct {
	index     int64 // -1 if absent
	id, name  string
	arguments gjson.Result
	extra     gjson.Result
}

func (c *toolCalls) add(list gjson.Result, budget *fragment.Budget, progress model.Progress) {
	list.ForEach(func(_, value gjson.Result) bool {
		if p := readPiece(value); p.id != "" || p.name != "" || p.arguments.String() != "" || p.extra.IsObject() {
			if added := c.owner(p, budget).add(p, budget); added != "" {
				progress.Arguments(added)
			}
		}
		return !budget.Exceeded()
	})
}

func readPiece(value gjson.Result) piece {
	p := piece{index: -1}
	value.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "index":
			if value.Type != gjson.Null {
				p.index = value.Int()
			}
		case "id":
			p.id = value.String()
		case "function":
			p.name, p.arguments = value.Get("name").Str, value.Get("arguments")
		case "extra_content":
			p.extra = value
		}
		return true
	})
	return p
}

// owner returns the call that p continues, or a new one.
func (c *toolCalls) owner(p piece, budget *fragment.Budget) *toolCall {
	last := c.candidate(p)
	if last != nil && !last.isFollowedBy(p) {
		return last
	}
	budget.SpendBlock()
	call := &toolCall{index: p.index}
	if last != nil && p.name == "" {
		call.id, call.name = last.id, last.name // which were repeated for this call
	}
	*c = append(*c, call)
	return call
}

// candidate is the latest call at p's index, preferring one with its id.
func (c toolCalls) candidate(p piece) *toolCall {
	var latest *toolCall
	for _, call := range slices.Backward(c) {
		if p.index >= 0 && call.index >= 0 && call.index != p.index {
			continue
		}
		if p.id == "" || p.id == call.id {
			return call
		}
		if latest == nil {
			latest = call
		}
	}
	return latest
}

// isFollowedBy reports whether p begins another call.
func (c *toolCall) isFollowedBy(p piece) bool {
	if p.name != "" && c.name != "" {
		if p.id != "" && p.id != c.id {
			return true
		}
		if p.name != c.name {
			return !c.isNameContinuedBy(p)
		}
	}
	// With the same name and id, only a second object tells a second call.
	if p.name == "" && !c.renamed || !strings.HasPrefix(strings.TrimSpace(p.arguments.String()), "{") {
		return false
	}
	arguments := strings.TrimSpace(c.arguments.String())
	if !strings.HasSuffix(arguments, "}") {
		return false
	}
	_, whole := fragment.Parse(arguments)
	return whole
}

func (c *toolCall) isNameContinuedBy(p piece) bool {
	return p.id == "" && c.id != "" && c.arguments.String() == ""
}

// add returns the text that the piece has added to the arguments.
func (c *toolCall) add(p piece, budget *fragment.Budget) string {
	if c.id == "" {
		c.id = strings.Clone(p.id)
		budget.Spend(len(p.id))
	}
	if p.name != "" && p.name != c.name {
		c.name += strings.Clone(p.name)
		budget.Spend(len(c.name))
	}
	if p.extra.IsObject() {
		c.extra = strings.Clone(strings.ToValidUTF8(p.extra.Raw, "\ufffd"))
		budget.Spend(len(c.extra))
	}
	var added string
	if p.arguments.Type == gjson.String {
		added = c.arguments.AddJSON(p.arguments, budget)
	} else if p.arguments.Type != gjson.Null {
		added = c.arguments.Add(p.arguments.Raw, budget)
	}
	c.renamed = added == "" && (c.renamed || p.name != "")
	return added
}

func (c *toolCall) block() model.Block {
	return model.Block{
		Type:   api.BlockToolCall,
		Call:   model.Call{ID: c.id, Name: c.name, Arguments: c.arguments.String()},
		Native: c.extra,
	}
}
