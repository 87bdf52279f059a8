package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// call takes one tool call through the pipeline. It is also the tool.Session of
// that call.
type call struct {
	Pipeline
	api.ToolCall
	turn  *session.Turn
	slots chan struct{}
	// neverAsk denies the call where it would need an approval.
	neverAsk bool
	// subject is set for a call that may be checked again after a restart, so that its hooks run once.
	subject string
	secrets tool.Secrets
	// releaseMemory ends the reservation of the running call.
	releaseMemory func()

	prepared tool.Call
	// advice, context and rewritten are what hooks have made of it.
	advice    Verdict
	context   string
	rewritten bool
	// discards says whose uncommitted work it would throw away, if anybody else's.
	discards string
	finished api.ToolFinished
}

// refusal is why a call is not run. It becomes the call's result.
type refusal struct {
	status api.ToolStatus
	reason string
}

// process records the call's result. An error means that the turn is ending, and
// the session will supply what is missing.
func (c *call) process(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	judged, refused, err := c.check(ctx)
	if err != nil {
		return err
	}
	if refused != nil {
		c.refuse(*refused)
		return nil
	}
	c.confine(judged)
	return c.execute(ctx, judged)
}

// check is every stage before the call runs.
func (c *call) check(ctx context.Context) (j judgement, refused *refusal, err error) {
	if dir := c.turn.Now().Cwd; dir != c.Env.Dir {
		return j, &refusal{
			api.ToolError, "The call was not run, because the session has just moved to " + dir + ". Send it again if it is meant for there.",
		}, nil
	}
	if c.Redacted {
		return j, &refusal{
			api.ToolError,
			"The call was not run: its input held a secret, which was not kept across the restart. " +
				"Use the secret's variable in place of its value.",
		}, nil
	}
	request := c.turn.Calls.StoredApproval(c.CallID) // before a restart; it stands whatever the mode and the hooks say now
	if request != nil && !bytes.Equal(request.Input, c.Input) {
		if bytes.Contains(request.Input, []byte(tool.Redacted)) {
			return j, &refusal{
				api.ToolError, "The call was not run: a hook had put a secret into its input, which was not kept across the restart.",
			}, nil
		}
		c.Input = request.Input
	}
	c.Env.Readable = c.readable
	refused = c.prepare()
	if refused == nil && request == nil {
		c.advice, refused, err = c.runHooks(ctx, hook.Preflight, nil)
	}
	if refused != nil || err != nil {
		return j, refused, err
	}
	return c.authorize(ctx, request)
}

// likelyEffects are for ordering only. The call is prepared again at its turn,
// since the calls before it may change what its paths lead to.
func (c *call) likelyEffects() tool.Effects {
	prepared, _, err := c.Tools.Prepare(&c.Env, c.ToolCall)
	if err != nil {
		return tool.Effects{Reads: []string{"/"}, Writes: []string{"/"}}
	}
	return prepared.Effects
}

func (c *call) refuse(r refusal) {
	result := api.ToolFinished{CallID: c.CallID, Tool: c.Tool, Status: r.status}
	result.Content, result.Blobs = c.output().Finish(r.reason)
	c.recordResult(result)
}

func (c *call) execute(ctx context.Context, judged judgement) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.turn.Emit(api.TurnPhase{Phase: api.PhaseTool})
	endCheckpoint, err := c.beginCheckpoint(ctx)
	if ctx.Err() != nil {
		endCheckpoint(tool.Result{})
		return context.Cause(ctx)
	}
	if err != nil {
		c.refuse(refusal{api.ToolError, "The call failed: " + err.Error()})
		return nil
	}
	started := api.ToolStarted{
		CallID:    c.CallID,
		Tool:      c.Tool,
		AllowedBy: strings.TrimPrefix(judged.Rule+", "+judged.Source, ", "),
		Sandboxed: judged.request.Confined(),
	}
	if c.rewritten {
		started.Input = storable(c.Input, maxStoredJSON)
	}
	if c.prepared.Effects.Harmless() {
		c.turn.Record(started)
	} else if err := c.turn.Commit(started); err != nil { // so that no crash can make it run twice
		endCheckpoint(tool.Result{})
		return failure(api.ReasonStore, "%v", err)
	}
	out, began := c.output(), time.Now()
	result, err := c.run(ctx, out)
	endCheckpoint(result)
	if started.Sandboxed && result.ExitCode != 0 {
		result.Text += " (It ran in the sandbox: it writes only to the workspace and $TMPDIR, and reaches hosts only through $HTTP_PROXY.)"
	}
	finished, err := c.runResultHooks(ctx, c.finish(ctx, out, time.Since(began), result, err))
	c.recordResult(finished)
	return err
}

// beginCheckpoint saves what the call could destroy. end records what it has changed.
func (c *call) beginCheckpoint(ctx context.Context) (end func(tool.Result), err error) {
	effects := c.prepared.Effects
	if effects.ReadOnly() && !effects.AwaitsJob {
		return func(tool.Result) {}, nil
	}
	author := api.Author{CallID: c.CallID, What: c.secrets.Redact(c.Tool + " " + render.Subject(c.ToolCall))}
	author.What = render.Line(strings.Replace(author.What, c.Env.Dir+"/", "", 1), 100)
	record, err := c.Checkpoints.Begin(ctx, c.turn, author, &effects)
	if err != nil {
		return func(tool.Result) {}, err
	}
	return func(result tool.Result) {
		if result.Job == "" {
			record()
			return
		}
		record(api.Uncovered{Why: "what " + result.Job + " changed between the calls that followed its start"})
	}, nil
}

func (c *call) run(ctx context.Context, out io.Writer) (tool.Result, error) {
	if err := c.reserveMemory(ctx); err != nil {
		return tool.Result{}, err
	}
	defer func() { c.releaseMemory() }()
	return c.prepared.Run(ctx, out)
}

// reserveMemory waits for what the call has declared. The end of ctx frees it too,
// since a call that is stuck never will.
func (c *call) reserveMemory(ctx context.Context) error {
	release, err := c.Memory.Reserve(ctx, c.prepared.Memory)
	stop := context.AfterFunc(ctx, release)
	c.releaseMemory = func() {
		stop()
		release()
	}
	return err
}

func (c *call) output() *tool.Output {
	limit := c.Env.OutputLimit
	if c.prepared.Large {
		limit = max(limit, c.Env.LargeOutputLimit)
	}
	return &tool.Output{
		Limit: limit, SpillLimit: c.SpillLimit, Blobs: c.Env.Blobs, Secrets: c.secrets,
		Live: func(text string) { c.turn.Stream(api.ToolOutput{CallID: c.CallID}, text) },
	}
}

func (c *call) finish(ctx context.Context, out *tool.Output, took time.Duration, result tool.Result, err error) api.ToolFinished {
	finished := api.ToolFinished{
		CallID: c.CallID, Tool: c.Tool, Status: api.ToolOK, DurationMS: session.Milliseconds(took),
		ExitCode: result.ExitCode, Diff: result.Diff, Seen: result.Seen, Pin: result.Pin, Metadata: result.Metadata,
	}
	if c.writesGuarded() {
		finished.Diff = ""
	}
	for _, image := range result.Images {
		blob, putErr := c.Blobs.Put(image.Data)
		err = errors.Join(err, putErr)
		if putErr == nil {
			finished.Images = append(finished.Images, api.Image{Blob: blob, MediaType: image.MediaType})
		}
	}
	var lastWord string
	switch {
	case err != nil && ctx.Err() != nil:
		finished.Status = api.ToolInterrupted
		lastWord = "The call was stopped before it finished: " + context.Cause(ctx).Error()
		if end, ok := errors.AsType[*session.End](context.Cause(ctx)); ok && end.Deliberate() {
			finished.Status = api.ToolCancelled
		}
	case err != nil:
		finished.Status = api.ToolError
		lastWord = err.Error()
		if len(c.prepared.Effects.Writes) > 0 && bytes.Contains(c.Input, []byte(tool.Redacted)) {
			lastWord += "\nWhere you are shown " + tool.Redacted +
				", the file holds the value of a secret. Choose text that leaves that part out."
		}
	}
	content, spilled := out.Finish(result.Text, lastWord)
	finished.Blobs = slices.Concat(spilled, result.Blobs)
	finished.Content = content
	if strings.TrimSpace(content) == "" {
		finished.Content = "(no output)"
	}
	return finished
}

// Seen implements tool.Session.
func (c *call) Seen(path string) tool.Seen { return c.turn.Conversation.Seen(path) }

// CheckOverwrite implements tool.Session.
func (c *call) CheckOverwrite(path string, before, after []byte) error {
	if c.secrets.WouldOverwrite(before, after) {
		return fmt.Errorf("%s was left alone: it holds a credential, shown to you as [redacted], which this would overwrite; "+
			"use Edit on the other lines", path)
	}
	return nil
}

// readable is the call's Env.Readable.
func (c *call) readable(path string) bool {
	read := call{Pipeline: c.Pipeline, turn: c.turn}
	read.Tool = "Read"
	read.prepared.Effects.Reads = []string{path}
	return read.judge().Action == api.ActionAllow
}

// Authorize implements tool.Session.
func (c *call) Authorize(ctx context.Context, effects tool.Effects) error {
	more := *c
	more.prepared = tool.Call{Effects: effects}
	more.advice = Verdict{}
	more.subject = ""                                                  // a call that is running does not outlast a restart
	if c.prepared.Memory > 0 && more.judge().Action == api.ActionAsk { // nobody else is to wait for a person
		c.releaseMemory()
		defer func() { _ = c.reserveMemory(ctx) }() // it fails only once ctx has ended
	}
	_, refused, err := more.authorize(ctx, nil)
	if refused != nil {
		return errors.New(refused.reason)
	}
	return err
}

// Ask implements tool.Session.
func (c *call) Ask(ctx context.Context, questions []api.Question) ([]string, error) {
	answer, err := c.turn.Calls.Ask(ctx, c.CallID, questions)
	switch {
	case answer.By == api.ByPolicy:
		return nil, errors.New("nobody is there to answer; choose what is most sensible, and say what you assumed")
	case len(answer.Answers) == 0:
		return nil, cmp.Or(err, errors.New("the user chose not to answer"))
	}
	return answer.Answers, nil
}
