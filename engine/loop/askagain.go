package loop

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// maxAskedAgain is how often in a row the model is asked for a better reply.
const maxAskedAgain = 3

// ReplyChecker asks the model again after a reply that can neither end the turn nor be
// acted on. It serves one turn.
type ReplyChecker struct {
	// inRow counts the unusable replies up to the reply with the number last.
	inRow, last int
}

// Conclusion returns the conclusion that checks a reply without calls. With jsonAnswer,
// the answer is meant to be JSON, and so is never taken for a call.
func (c *ReplyChecker) Conclusion(tools *tool.Set, jsonAnswer bool) Intervention {
	return func(_ context.Context, t *session.Turn) error {
		advice, giveUp := whatIsWrong(t.LastReply(), tools, jsonAnswer)
		if giveUp == nil {
			return nil
		}
		if t.Requests() != c.last+1 {
			c.inRow = 0
		}
		c.last = t.Requests()
		c.inRow++
		if c.inRow > maxAskedAgain {
			return giveUp
		}
		t.Record(api.UserMessage{Origin: api.FromHarness, Text: advice})
		return ErrAgain
	}
}

// whatIsWrong returns what to tell the model about a reply without calls, and how the turn
// ends if that does not help. Both are empty for a sound answer.
func whatIsWrong(reply api.AssistantMessage, tools *tool.Set, jsonAnswer bool) (advice string, giveUp error) {
	cutOff := model.Stop(reply.StopReason) == model.StopMaxTokens
	empty := strings.TrimSpace(reply.Text) == ""
	switch {
	case cutOff && empty:
		return "You reached the output limit before you had said or done anything. Think less, and take the next step.", checkAnswer(reply)
	case cutOff:
		return "Your reply was cut off at the output limit. Go on from its last character, and repeat nothing.", checkAnswer(reply)
	case empty:
		return "Your reply was empty. Go on with the task. If it is done, say what you did.", checkAnswer(reply)
	case holdsCallMarkup(reply.Text, tools) || !jsonAnswer && isCallAsJSON(reply.Text, tools):
		return "You wrote a tool call as text, so nothing was run. Make it again as a real tool call, and write no markup for it.",
			failure(api.ReasonCallAsText, "the model keeps writing its tool calls as text; "+
				"its server may lack a tool-call parser or the right chat template")
	}
	return "", nil
}

// checkAnswer returns why a reply is no whole answer, or nil.
func checkAnswer(reply api.AssistantMessage) error {
	switch {
	case model.Stop(reply.StopReason) == model.StopMaxTokens:
		return failure(api.ReasonMaxTokens, "the reply was cut off at the model's output limit; resume the turn, or raise max_tokens")
	case strings.TrimSpace(reply.Text) == "":
		return failure(api.ReasonEmptyReply, "the model's reply was empty")
	}
	return nil
}

var (
	// codeSpans matches Markdown's code, in which markup is only talked about.
	codeSpans = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`") })
	// callOpenings matches how the chat templates of open models start a call.
	callOpenings = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<(\w+:)?(tool_call|function_call|function=|invoke )|<[|｜](tool|python_tag|channel|DSML)|\[TOOL_(CALLS|REQUEST)\]`)
	})
	toolLikeWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]+`) })
)

// holdsCallMarkup reports whether text opens a call and names a tool right after.
func holdsCallMarkup(text string, tools *tool.Set) bool {
	const nameWithin, mostOpenings = 120, 20
	if !strings.Contains(text, "<") && !strings.Contains(text, "[TOOL_") {
		return false
	}
	text = codeSpans().ReplaceAllString(text, "")
	for _, opening := range callOpenings().FindAllStringIndex(text, mostOpenings) {
		after := text[opening[1]:min(len(text), opening[1]+nameWithin)]
		for _, word := range toolLikeWords().FindAllStringIndex(after, -1) {
			inProse := strings.HasSuffix(after[:word[0]], " ") && strings.HasPrefix(after[word[1]:], " ")
			if !inProse && tools.Knows(after[word[0]:word[1]]) {
				return true
			}
		}
	}
	return false
}

// isCallAsJSON reports whether all of a reply is an object that names a tool and its input.
func isCallAsJSON(text string, tools *tool.Set) bool {
	text = strings.TrimSpace(strings.TrimPrefix(strings.Trim(text, "` \n"), "json"))
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &call) != nil {
		return false
	}
	return (call.Arguments != nil || call.Parameters != nil) && tools.Knows(call.Name)
}
