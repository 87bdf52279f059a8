package loop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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
	e := hook.Event{Point: point, Call: c.ToolCall, Fits: c.fits, Suggestions: suggestions}
	var v Verdict
	if c.subject != "" {
		v = c.Hooks.RunOnce(ctx, c.turn, e, c.subject)
	} else {
		v = c.Hooks.Run(ctx, c.turn, e)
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
	c.context = paragraphs(c.context, v.Context)
	if v.Block {
		c.context = paragraphs(c.context, v.why())
	}
	if v.Halt {
		return v.Finished, v.endOfTurn(ctx)
	}
	return v.Finished, nil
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
