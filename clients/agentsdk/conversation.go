package agentsdk

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// conversation is one program's use of one session. Only the goroutine of serve touches it;
// others send it work through later.
type conversation struct {
	config    Config
	client    *sdk.Client
	program   *program
	records   *run.Records
	subagents *run.Subagents
	hosting   *hosting
	notice    func(string)
	later     chan func() error

	// opened is nil until the first frame, since initialize bears on how a session is made.
	opened    *run.Opened
	sessionID string
	// options are those of the next turn.
	options api.TurnOptions
	modes   modeState
	// keepAgents says that an interrupt spares the subagents in the background.
	keepAgents bool

	// queue has the prompts that the daemon has not been sent. They go one at a time, so that
	// each has the model, the mode and the budget that are left by the one before.
	queue []*prompt
	// turns are the program's turns that have not ended.
	turns []*turn
	// speaking is the turn whose records are being printed, or nil.
	speaking *turn
	// ownTurns has the id of each turn of the program's. Those of other clients are not its business.
	ownTurns map[string]bool
	// promptedLast says that the last prompt was the program's. A turn that mail starts has that prompt's options.
	promptedLast bool
	// mail has the ids of the mail that has come, which are also those of the turns that it starts.
	mail map[string]bool
	// tasks has the jobs and subagents that were started while the program was there.
	tasks map[string]task
	// withdraw ends the can_use_tool request of an approval or a question.
	withdraw map[string]context.CancelFunc

	lastSeq uint64
	// mayWake says that mail may be about to start a turn.
	mayWake bool
	// otherClients says that a terminal, or another client, is attached too.
	otherClients bool
	lastFailed   bool
}

type task struct {
	api.Task
	own bool
}

func newConversation(config Config, program *program, notice func(string)) *conversation {
	c := &conversation{
		config:   config,
		program:  program,
		hosting:  &hosting{program: program},
		notice:   notice,
		later:    make(chan func() error),
		ownTurns: map[string]bool{},
		mail:     map[string]bool{},
		tasks:    map[string]task{},
		withdraw: map[string]context.CancelFunc{},
	}
	c.records = &run.Records{Out: program, Stream: true, RecordOptions: config.Records, Amend: c.amend}
	c.subagents = &run.Subagents{Observe: c.records.SubagentEvent}
	return c
}

func (c *conversation) ref() api.SessionRef { return api.SessionRef{SessionID: c.sessionID} }

// serve returns once the input has ended and nothing is left to do.
func (c *conversation) serve(ctx context.Context) error {
	var reclaim <-chan time.Time
	if c.client.Options().Remote != "" {
		reclaim = time.Tick(run.ReclaimInterval)
	}
	frames := c.program.frames
	for {
		var err error
		select {
		case f, more := <-frames:
			if more {
				err = c.handleFrame(ctx, f)
			} else {
				frames = nil
			}
		case work := <-c.later:
			err = work()
		case <-reclaim:
			c.reclaim(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		c.startNext(ctx)
		idle, err := c.settle(ctx)
		if err != nil || idle && frames == nil {
			return err
		}
	}
}

// post hands work to the goroutine of serve.
func (c *conversation) post(ctx context.Context, work func() error) {
	select {
	case c.later <- work:
	case <-ctx.Done():
	}
}

// handleFrame fails only if the session cannot be opened.
func (c *conversation) handleFrame(ctx context.Context, f *frame) error {
	next := &prompt{err: f.err}
	switch {
	case f.err != nil:
	case f.Type == "control_request":
		return c.handleRequest(ctx, f)
	case f.Type == "keep_alive" || f.Type == "control_cancel_request": // The request has been answered by now.
		return nil
	case f.Type == "user":
		next = parsePrompt(f.line)
	default:
		next.err = invalid("luc does not support frames of the type %.40q", f.Type)
	}
	if next.err == nil {
		if err := c.openUninitialized(ctx); err != nil {
			return err
		}
	}
	c.queue = append(c.queue, next)
	return nil
}

// openUninitialized opens the session for a program that does without initialize.
func (c *conversation) openUninitialized(ctx context.Context) error {
	switch {
	case c.opened != nil:
		return nil
	case c.config.AwaitInitialize:
		return invalid("with --await-initialize, the first frame must be the request initialize")
	}
	return c.open(ctx)
}

// open chooses the session, follows it, and registers the program's tools and hooks.
func (c *conversation) open(ctx context.Context) error {
	job := c.config.Job
	job.Options.PermissionMode = c.lucMode(job.Options.PermissionMode)
	for _, name := range c.config.Servers {
		c.hosting.addServer(name)
	}
	c.hosting.connect(ctx, c.notice)

	opened, err := run.Open(ctx, c.client, job)
	if err != nil {
		return err
	}
	c.opened = opened
	c.sessionID = opened.Session.ID
	c.options = opened.Options
	c.lastSeq = opened.Session.LastSeq
	c.modes = newModeState(opened.Session, c.options.PermissionMode, c.config.AllowBypass)
	stream, err := c.client.Attach(ctx, c.sessionID, c.lastSeq)
	if err != nil {
		return err
	}
	go c.follow(ctx, stream)
	return c.register(ctx)
}

// register makes the session's hosting the program's. That also removes the guards of an
// earlier program that was killed.
func (c *conversation) register(ctx context.Context) error {
	host := c.hosting.host()
	if len(host.Tools)+len(host.Hooks) == 0 && !c.hosting.registered && c.opened.Session.Hosts == 0 {
		return nil
	}
	c.hosting.registered = true
	return c.client.Host(ctx, c.sessionID, host)
}

// follow passes the session's events to serve.
func (c *conversation) follow(ctx context.Context, stream *sdk.Stream) {
	defer func() { _ = stream.Close() }()
	stream.Reconnected = func(ctx context.Context) error {
		c.post(ctx, func() error {
			c.reclaim(ctx)
			return nil
		})
		return nil
	}
	for event, err := range stream.Events(ctx) {
		c.post(ctx, func() error {
			if err != nil {
				return err
			}
			return c.handleEvent(ctx, event)
		})
	}
}

// settle reports whether the program has nothing to wait for, and if so tells it.
func (c *conversation) settle(ctx context.Context) (bool, error) {
	if len(c.turns) > 0 || len(c.runningTasks(api.TaskAgent)) > 0 {
		return false, nil
	}
	if c.mayWake {
		// The list comes only once all that has happened is stored, with any turn that mail starts.
		if _, err := sdk.Call(ctx, c.client, api.TaskList, c.ref()); err != nil {
			return false, err
		}
		session, err := sdk.Call(ctx, c.client, api.SessionGet, c.ref())
		if err != nil || session.LastSeq > c.lastSeq {
			return false, err
		}
		c.mayWake = false
	}
	if len(c.ownTurns) > 0 || c.lastFailed {
		c.records.SetState(c.sessionID, "idle")
	}
	return true, nil
}

// runningTasks returns the program's own running tasks of a kind.
func (c *conversation) runningTasks(kind api.TaskKind) []api.Task {
	var running []api.Task
	for _, t := range c.tasks {
		if t.own && t.Kind == kind && t.Running() {
			running = append(running, t.Task)
		}
	}
	return running
}

func (c *conversation) stopTasks(ctx context.Context, tasks []api.Task) error {
	for _, t := range tasks {
		if _, err := sdk.Call(ctx, c.client, api.TaskStop, api.TaskRef{SessionRef: c.ref(), TaskID: t.ID}); err != nil {
			return err
		}
	}
	return nil
}

// close ends what the program has started, and leaves the session fit for other clients.
func (c *conversation) close(ctx context.Context) error {
	if c.opened == nil {
		return nil
	}
	err := c.leaveSession(ctx)
	if api.CodeOf(err) == api.CodeNotFound {
		err = nil
	}
	return errors.Join(err, c.opened.Close(ctx))
}

func (c *conversation) leaveSession(ctx context.Context) error {
	// The guards go last, and stay if any of the work that they guard cannot be stopped.
	if err := c.stopTasks(ctx, c.runningTasks(api.TaskAgent)); err != nil {
		return err
	}
	if err := c.cancelTurns(ctx); err != nil {
		return err
	}
	jobs := slices.DeleteFunc(c.runningTasks(api.TaskJob), func(job api.Task) bool { return job.KeepRunning })
	session, err := sdk.Call(ctx, c.client, api.SessionGet, c.ref())
	if err != nil {
		return err
	}
	alone := !c.otherClients && session.Status == api.StatusIdle && session.Queued == 0 && session.Tasks <= len(jobs)
	if alone && c.opened.Created && session.TurnID == "" { // It would be what -c continues.
		_, err := sdk.Call(ctx, c.client, api.SessionDelete, c.ref())
		return err
	}
	if err := c.restoreMode(ctx, session); err != nil {
		return err
	}
	if alone {
		_, err = sdk.Call(ctx, c.client, api.SessionClose, c.ref())
		return err
	}
	if err := c.stopTasks(ctx, jobs); err != nil || !c.hosting.registered {
		return err
	}
	for _, t := range c.tasks {
		if t.own && t.SubagentID != "" { // One that has ended may have left subagents of its own running.
			_, err := sdk.Call(ctx, c.client, api.SessionClose, api.SessionRef{SessionID: t.SubagentID})
			if err != nil && api.CodeOf(err) != api.CodeNotFound {
				return err
			}
		}
	}
	return c.client.Unhost(ctx, c.sessionID, hostName)
}
