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
	program   *program
	records   *run.Records
	subagents *run.Subagents
	later     chan func() error

	session *session
	hosting *hosting
	modes   *modeState
	turns   *turns
	tasks   *tasks
	asker   *asker

	// keepAgents says that an interrupt spares the subagents in the background.
	keepAgents bool
	// promptedLast says that the last prompt was the program's. A turn that mail starts has that prompt's options.
	promptedLast bool
	// mail has the ids of the mail that has come, which are also those of the turns that it starts.
	mail map[string]bool

	lastSeq uint64
	// mayWake says that mail may be about to start a turn.
	mayWake bool
	// otherClients says that a terminal, or another client, is attached too.
	otherClients bool
}

func newConversation(config Config, program *program, notice func(string)) *conversation {
	c := &conversation{config: config, program: program, later: make(chan func() error), mail: map[string]bool{}}
	c.records = &run.Records{Out: program, Stream: true, RecordOptions: config.Records}
	c.subagents = &run.Subagents{Observe: c.records.SubagentEvent}
	c.session = &session{notice: notice}
	c.hosting = &hosting{program: program, session: c.session}
	c.modes = &modeState{session: c.session, allowBypass: config.AllowBypass}
	c.tasks = &tasks{session: c.session, byID: map[string]task{}}
	c.turns = &turns{
		session:    c.session,
		modes:      c.modes,
		hosting:    c.hosting,
		records:    c.records,
		askProgram: config.AskProgram,
		own:        map[string]bool{},
	}
	c.asker = &asker{
		program:  program,
		session:  c.session,
		modes:    c.modes,
		turns:    c.turns,
		post:     c.post,
		withdraw: map[string]context.CancelFunc{},
	}
	c.records.Amend = c.turns.amend
	return c
}

// serve returns once the input has ended and nothing is left to do.
func (c *conversation) serve(ctx context.Context) error {
	var reclaim <-chan time.Time
	if c.session.client.Options().Remote != "" {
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
			c.turns.reclaim(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		c.turns.startNext(ctx)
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
	c.turns.queue = append(c.turns.queue, next)
	return nil
}

// openUninitialized opens the session for a program that does without initialize.
func (c *conversation) openUninitialized(ctx context.Context) error {
	switch {
	case c.session.opened != nil:
		return nil
	case c.config.AwaitInitialize:
		return invalid("with --await-initialize, the first frame must be the request initialize")
	}
	return c.open(ctx)
}

// open chooses the session, follows it, and registers the program's tools and hooks.
func (c *conversation) open(ctx context.Context) error {
	job := c.config.Job
	job.Options.PermissionMode = c.modes.lucMode(job.Options.PermissionMode)
	for _, name := range c.config.Servers {
		c.hosting.addServer(name)
	}
	c.hosting.connect(ctx, c.session.notice)

	opened, err := run.Open(ctx, c.session.client, job)
	if err != nil {
		return err
	}
	c.session.opened = opened
	c.session.id = opened.Session.ID
	c.session.options = opened.Options
	c.lastSeq = opened.Session.LastSeq
	c.modes.begin()
	stream, err := c.session.client.Attach(ctx, c.session.id, c.lastSeq)
	if err != nil {
		return err
	}
	go c.follow(ctx, stream)
	return c.hosting.register(ctx)
}

// follow passes the session's events to serve.
func (c *conversation) follow(ctx context.Context, stream *sdk.Stream) {
	defer func() { _ = stream.Close() }()
	stream.Reconnected = func(ctx context.Context) error {
		c.post(ctx, func() error {
			c.turns.reclaim(ctx)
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
	if len(c.turns.open) > 0 || len(c.tasks.running(api.TaskAgent)) > 0 {
		return false, nil
	}
	if c.mayWake {
		// The list comes only once all that has happened is stored, with any turn that mail starts.
		if _, err := sdk.Call(ctx, c.session.client, api.TaskList, c.session.ref()); err != nil {
			return false, err
		}
		session, err := sdk.Call(ctx, c.session.client, api.SessionGet, c.session.ref())
		if err != nil || session.LastSeq > c.lastSeq {
			return false, err
		}
		c.mayWake = false
	}
	if len(c.turns.own) > 0 || c.turns.lastFailed {
		c.records.SetState(c.session.id, "idle")
	}
	return true, nil
}

// close ends what the program has started, and leaves the session fit for other clients.
func (c *conversation) close(ctx context.Context) error {
	if c.session.opened == nil {
		return nil
	}
	err := c.leaveSession(ctx)
	if api.CodeOf(err) == api.CodeNotFound {
		err = nil
	}
	return errors.Join(err, c.session.opened.Close(ctx))
}

func (c *conversation) leaveSession(ctx context.Context) error {
	// The guards go last, and stay if any of the work that they guard cannot be stopped.
	if err := c.tasks.stopAgents(ctx); err != nil {
		return err
	}
	if err := c.turns.cancel(ctx); err != nil {
		return err
	}
	jobs := slices.DeleteFunc(c.tasks.running(api.TaskJob), func(job api.Task) bool { return job.KeepRunning })
	session, err := sdk.Call(ctx, c.session.client, api.SessionGet, c.session.ref())
	if err != nil {
		return err
	}
	alone := !c.otherClients && session.Status == api.StatusIdle && session.Queued == 0 && session.Tasks <= len(jobs)
	if alone && c.session.opened.Created && session.TurnID == "" { // It would be what -c continues.
		_, err := sdk.Call(ctx, c.session.client, api.SessionDelete, c.session.ref())
		return err
	}
	if err := c.modes.restore(ctx, session); err != nil {
		return err
	}
	if alone {
		_, err = sdk.Call(ctx, c.session.client, api.SessionClose, c.session.ref())
		return err
	}
	if err := c.tasks.stop(ctx, jobs...); err != nil || !c.hosting.registered {
		return err
	}
	if err := c.tasks.closeSubagents(ctx); err != nil {
		return err
	}
	return c.session.client.Unhost(ctx, c.session.id, hostName)
}
