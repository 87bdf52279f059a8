package loop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/permission"
)

// prepare readies the call as its input now stands.
func (c *call) prepare() *refusal {
	prepared, input, err := c.Tools.Prepare(&c.Env, c.ToolCall)
	if err != nil {
		return &refusal{api.ToolError, err.Error()}
	}
	c.prepared = prepared
	c.Input = input
	return nil
}

// runHooks shows the call to the hooks of a point, and takes over their changes.
func (c *call) runHooks(ctx context.Context, point hook.Point, suggestions []string) (Verdict, *refusal, error) {
	v := c.runHooksOnce(ctx, hook.Event{Point: point, Call: c.ToolCall, Fits: c.fits, Suggestions: suggestions}, c.subject)
	if point == hook.Preflight && !v.Block && !v.Halt && bytes.Equal(v.Call.Input, c.Input) {
		v = c.runHooksOfParts(ctx, v)
	}
	c.context = paragraphs(c.context, v.Context)
	switch err := v.endOfTurn(ctx); {
	case err != nil:
		return v, nil, err
	case v.Block:
		return v, &refusal{api.ToolDenied, "The call was blocked: " + v.why()}, nil
	case bytes.Equal(v.Call.Input, c.Input):
		return v, nil, nil
	}
	input, err := api.Encode(v.Call.Input)
	if err != nil || input[0] != '{' {
		return v, &refusal{api.ToolError, "A hook replaced the input with something that is no JSON object."}, nil
	}
	c.Input = input
	c.rewritten = true
	return v, c.prepare(), nil
}

// runHooksOnce keeps hooks from running twice for a subject, if there is one.
func (c *call) runHooksOnce(ctx context.Context, e hook.Event, subject string) Verdict {
	if subject == "" {
		return c.Hooks.Run(ctx, c.turn, e)
	}
	return c.Hooks.RunOnce(ctx, c.turn, e, subject)
}

// partEvent returns what hooks are shown of one of the calls that this call stands for.
func (c *call) partEvent(point hook.Point, part api.ToolCall) hook.Event {
	part.CallID = c.CallID
	effects := c.prepared.Effects
	if alone, _, err := c.Tools.Prepare(&c.Env, part); err == nil {
		effects = alone.Effects
	}
	fits := func(rule string) bool {
		return c.Authority.Policy().Fits(rule, permission.Request{Tool: part.Tool, Effects: effects})
	}
	return hook.Event{Point: point, Call: part, Fits: fits}
}

// runHooksOfParts adds to the verdict on the whole call those on its parts. One part
// can block the call or make it ask, but only all of them together can allow it.
func (c *call) runHooksOfParts(ctx context.Context, whole Verdict) Verdict {
	allowed := 0
	for i, part := range c.prepared.Parts {
		subject := ""
		if c.subject != "" {
			subject = fmt.Sprint(c.subject, " part ", i)
		}
		v := c.runHooksOnce(ctx, c.partEvent(hook.Preflight, part), subject)
		v.Context = paragraphs(whole.Context, v.Context)
		whole.Context = v.Context
		if !v.Block && !bytes.Equal(v.Call.Input, part.Input) {
			v.Block = true
			v.Reason = "a hook changes the input of " + part.Tool + ", which " + c.Tool + " cannot follow; use " + part.Tool
		}
		v.Event = whole.Event
		if v.Permission == api.ActionAllow {
			allowed++
		}
		switch {
		case v.Block || v.Halt:
			return v
		case v.Permission == api.ActionAsk, allowed == len(c.prepared.Parts) && whole.Permission == "":
			whole = v
		}
	}
	return whole
}

func (c *call) fits(rule string) bool {
	return c.Authority.Policy().Fits(rule, permission.Request{Tool: c.Tool, Effects: c.prepared.Effects})
}

// runResultHooks shows the result to the hooks, and adds what they have to say to the model.
func (c *call) runResultHooks(ctx context.Context, finished api.ToolFinished) (api.ToolFinished, error) {
	v := c.Hooks.Run(ctx, c.turn, hook.Event{Point: hook.Result, Call: c.ToolCall, Fits: c.fits, Finished: finished})
	if v.Finished.Content != finished.Content {
		var spilled []string
		v.Finished.Content, spilled = c.output().Finish(cmp.Or(strings.TrimSpace(v.Finished.Content), "(no output)"))
		v.Finished.Blobs = append(slices.Clip(finished.Blobs), spilled...)
	}
	finished = v.Finished
	err := c.heedResultVerdict(ctx, v)
	for _, part := range c.prepared.Parts {
		e := c.partEvent(hook.Result, part)
		e.Finished = finished
		e.Finished.Tool = part.Tool
		if err == nil {
			err = c.heedResultVerdict(ctx, c.Hooks.Run(ctx, c.turn, e))
		}
	}
	return finished, err
}

// heedResultVerdict keeps what hooks say of a result for the model, and fails if they end the turn.
func (c *call) heedResultVerdict(ctx context.Context, v Verdict) error {
	c.context = paragraphs(c.context, v.Context)
	if v.Block {
		c.context = paragraphs(c.context, v.why())
	}
	if v.Halt {
		return v.endOfTurn(ctx)
	}
	return nil
}

// recordResult records the call's one result.
func (c *call) recordResult(finished api.ToolFinished) {
	if c.context != "" {
		finished.Content += "\n\n<hook>\n" + render.Shorten(c.context, c.Env.OutputLimit/2) + "\n</hook>"
	}
	finished.Metadata = storable(finished.Metadata, maxStoredJSON)
	c.finished = finished
	c.turn.Record(finished)
}

// maxStoredJSON bounds what an extension adds to an event only for clients to see.
const maxStoredJSON = 256 << 10

// storable returns JSON from an extension, or nothing if it is unfit for the log.
func storable(text json.RawMessage, maxBytes int) json.RawMessage {
	const maxDepth = 64
	if len(text) > maxBytes || !json.Valid(text) || api.DeeperThan(text, maxDepth) {
		return nil
	}
	return text
}
