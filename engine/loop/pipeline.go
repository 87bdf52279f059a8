package loop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// maxParallel is how many calls of one reply run at a time.
const maxParallel = 16

// Pipeline is the one way in which any tool is run: see call.go for its stages.
type Pipeline struct {
	Tools       *tool.Set
	Authority   Authority
	Hooks       Hooks
	Checkpoints checkpoint.Workspace
	// Env is every call's environment, apart from Session.
	Env tool.Env
	// Blobs is where Env.Blobs keeps its data.
	Blobs      session.Blobs
	SpillLimit int
	Memory     *tool.MemoryBudget

	// preapproved says that the user has spelt out the calls.
	preapproved bool
}

// run gives each open call its result. A call waits for the earlier ones whose
// effects conflict with its own, and for no others.
func (p Pipeline) run(ctx context.Context, t *session.Turn) error {
	calls := t.Calls.Open()
	slots := make(chan struct{}, maxParallel)
	var err error
	if len(calls) == 1 {
		err = p.newCall(t, calls[0], slots).process(ctx)
	} else {
		err = p.runTogether(ctx, t, calls, slots)
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (p Pipeline) runTogether(ctx context.Context, t *session.Turn, calls []api.ToolCall, slots chan struct{}) error {
	group, ctx := errgroup.WithContext(ctx)
	effects := make([]tool.Effects, len(calls))
	done := make([]chan struct{}, len(calls))
	for i := range calls {
		c := p.newCall(t, calls[i], slots)
		c.subject = c.CallID // another may wait for an approval through a restart
		effects[i] = c.likelyEffects()
		done[i] = make(chan struct{})
		group.Go(func() error {
			for j := range i {
				if effects[i].Conflicts(effects[j]) {
					select {
					case <-done[j]:
					case <-ctx.Done():
						return context.Cause(ctx)
					}
				}
			}
			err := t.Guard(func() error { return c.process(ctx) })
			if err == nil {
				close(done[i])
			}
			return err
		})
	}
	return group.Wait()
}

// Invoke takes a call that is not the model's through the pipeline, and returns
// its result. With neverAsk, one that would need an approval is denied. If the call
// had started in the turn that this one resumes, its result from then is returned.
func (p Pipeline) Invoke(ctx context.Context, t *session.Turn, by, name string, input json.RawMessage,
	neverAsk bool) (api.ToolFinished, error) {
	reply := model.Reply{Blocks: []model.Block{{Type: api.BlockToolCall, Call: model.Call{Name: name, Arguments: string(input)}}}}
	c := p.newCall(t, t.Calls.MessageFor(reply).ToolCalls[0], make(chan struct{}, 1))
	c.neverAsk = neverAsk
	c.Env.CommandWait = 0
	request := api.ToolRequested{ToolCall: c.ToolCall, By: by}
	c.subject = t.Journal.SubjectOf(request)
	if earlier := t.Journal.TakeResult(request); earlier != nil {
		return *earlier, nil
	}
	t.Record(request)
	err := t.Guard(func() error { return c.process(ctx) })
	if err != nil && c.finished.CallID == "" {
		c.refuse(refusal{api.ToolCancelled, "The call was not run: " + err.Error()})
	}
	return c.finished, err
}

// Shell invokes Bash, with the longest time limit.
func (p Pipeline) Shell(ctx context.Context, t *session.Turn, by, script string) (api.ToolFinished, error) {
	input, _ := api.Encode(map[string]any{"command": script, "timeout": 600_000}) // plain values
	return p.Invoke(ctx, t, by, "Bash", input, false)
}

// Terminal invokes Bash in a terminal, for a person who is there to use it.
func (p Pipeline) Terminal(ctx context.Context, t *session.Turn, by, script string) (api.ToolFinished, error) {
	p.Env.ByPerson = true
	input, _ := api.Encode(map[string]any{"command": script, "tty": true}) // plain values
	return p.Invoke(ctx, t, by, "Bash", input, false)
}

// Preapproved returns a pipeline for calls that the user has spelt out. They need no
// approval; rules and the sandbox hold as for any other.
func (p Pipeline) Preapproved(by string) Pipeline {
	p.preapproved = true
	p.Hooks.List = append(slices.Clip(p.Hooks.List), hook.Hook{Name: by,
		Point: hook.Preflight,
		Pure:  true,
		Run: func(context.Context, hook.Event) (hook.Outcome, error) {
			return hook.Outcome{Permission: api.ActionAllow, Reason: "the user gave the command"}, nil
		}})
	return p
}

func (p Pipeline) newCall(t *session.Turn, request api.ToolCall, slots chan struct{}) *call {
	c := &call{Pipeline: p, turn: t, slots: slots, secrets: t.Own().Secrets()}
	if input, known := t.Calls.TrueInput(request); known {
		request.Input = input
		request.Redacted = false
	}
	c.ToolCall = p.Tools.Resolve(request)
	c.rewritten = c.Tool != request.Tool || !bytes.Equal(c.Input, request.Input)
	c.Env.Session = c
	c.Env.Memory = p.Memory
	c.Env.CallID = c.CallID
	c.Env.Blobs = c.secrets.RedactingBlobs(p.Env.Blobs)
	return c
}
