package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Runner runs single tasks of a batch on this machine's daemon.
type Runner struct {
	Daemon  sdk.Options
	Watch   *Watch
	Folder  *Folder
	Options api.TurnOptions
	// Clones gets a folder for each task that has a clone.
	Clones string
	// Worker is the name of a fleet's worker. Its tasks always get a clone, so that no two machines work
	// in one repository, and they leave nothing behind, since the next attempt may be elsewhere.
	Worker string
	// NeedsPrices makes a task stop with ErrNoPrice if its cost cannot be known.
	NeedsPrices bool
}

// Job is a task, with whoever wants news of it. The functions are called on Run's goroutine.
type Job struct {
	Task
	// Restarts is how many workers have begun the task and not finished it.
	Restarts int
	// Spent is told of each rise in the task's cost.
	Spent func(dollars float64)
	// Notice gets what a person should know.
	Notice func(string)

	// unfinished is the attempt of an earlier run, to go on with.
	unfinished *attempt
}

// taskRun is one attempt at a task.
type taskRun struct {
	Job
	runner  *Runner
	client  *sdk.Client
	attempt *attempt
}

func (t *taskRun) session() api.SessionRef {
	return api.SessionRef{SessionID: cmp.Or(t.attempt.SessionID, t.attempt.sessionName())}
}

// Run gives a task its result, which may be a failure. After an error the task is unfinished.
// When ctx ends, the task's turn is stopped, and the error is the cause of ctx.
func (r *Runner) Run(ctx context.Context, job Job) error {
	a := job.unfinished
	if a == nil {
		a = &attempt{Key: newKey(), TaskID: job.ID, Fingerprint: job.fingerprint(), Worker: r.Worker}
		if err := r.Folder.save(a); err != nil {
			return err
		}
	}
	return r.withAttempt(ctx, job, a, func(t *taskRun) error {
		err := t.run(ctx)
		if err != nil && r.Worker != "" {
			return errors.Join(err, t.abandon(context.WithoutCancel(ctx)))
		}
		return err
	})
}

// withAttempt gives an attempt a connection of its own, since the daemon starts the sessions of one connection in turn.
func (r *Runner) withAttempt(ctx context.Context, job Job, a *attempt, do func(*taskRun) error) error {
	client, err := sdk.Dial(context.WithoutCancel(ctx), r.Daemon)
	if err != nil {
		return err
	}
	defer client.Close()
	return do(&taskRun{Job: job, runner: r, client: client, attempt: a})
}

func (t *taskRun) run(ctx context.Context) error {
	uncancelled := context.WithoutCancel(ctx)
	session, found, err := t.find(uncancelled)
	if err != nil {
		return err
	}
	if !found || session.TurnID == "" {
		session, err = t.start(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case isRefusal(err):
		return errors.Join(t.runner.Folder.Fail(t.Task, t.runner.Worker, t.Restarts, err), t.close(false))
	case err != nil:
		return err
	}
	t.attempt.SessionID = session.ID
	session, err = t.await(ctx, session, found)
	if err != nil {
		return err
	}
	kept, err := t.collect(uncancelled, session)
	if err != nil {
		return fmt.Errorf("its results could not be written: %w", err)
	}
	return t.close(kept)
}

// find returns the session that an earlier run has started for the attempt.
func (t *taskRun) find(ctx context.Context) (session api.Session, found bool, err error) {
	if t.unfinished == nil {
		return session, false, nil
	}
	session, err = sdk.Call(ctx, t.client, api.SessionGet, t.session())
	if api.CodeOf(err) == api.CodeNotFound {
		return session, false, nil
	}
	return session, err == nil, err
}

func (t *taskRun) start(ctx context.Context) (api.Session, error) {
	params := api.StartSessionParams{
		Prompt:             t.Prompt,
		Cwd:                t.Dir,
		Ref:                t.Ref,
		Name:               t.attempt.sessionName(),
		Group:              t.runner.Folder.Group,
		IdempotencyKey:     t.attempt.Key,
		CancelOnDisconnect: t.runner.Worker != "",
		TurnOptions:        t.options(t.runner.Options),
	}
	if t.Repo != "" || t.runner.Worker != "" {
		cwd, err := newGit().clone(ctx, t.Task, t.cloneDir())
		if err != nil {
			return api.Session{}, refuse("%v", err)
		}
		params.Cwd = cwd
		params.Ref = ""
	}
	if ctx.Err() != nil {
		return api.Session{}, context.Cause(ctx)
	}
	// The call is seen through, so that no session runs that nobody knows of.
	started, err := sdk.Call(context.WithoutCancel(ctx), t.client, api.SessionStart, params)
	if err != nil {
		return api.Session{}, err
	}
	return started.Sessions[0], nil
}

func (t *taskRun) cloneDir() string { return filepath.Join(t.runner.Clones, t.attempt.Key) }

// noteCost counts what the session has cost since it was last seen.
func (t *taskRun) noteCost(session api.Session) error {
	cost := api.Dollars(session.Known() + session.TurnCostUSD)
	if cost <= t.attempt.CostUSD {
		return nil
	}
	t.Spent(cost - t.attempt.CostUSD)
	t.attempt.CostUSD = cost
	t.attempt.SessionID = session.ID
	return t.runner.Folder.save(t.attempt)
}

// abandon ends an attempt that is to have no result, or that has one already.
func (t *taskRun) abandon(ctx context.Context) error {
	session, err := sdk.Call(ctx, t.client, api.SessionGet, t.session())
	if err == nil && !session.Worktree.Discarded() {
		var discarded api.Discarded
		discarded, err = sdk.Call(ctx, t.client, api.SessionDiscard, api.DiscardParams{SessionRef: t.session()})
		if err == nil {
			session = discarded.Session
		}
	}
	if err != nil && !isRefusal(err) {
		return err
	}
	kept := err != nil && api.CodeOf(err) != api.CodeNotFound
	return errors.Join(t.noteCost(session), t.close(kept))
}

// close removes the attempt's clone, unless a worktree of it is kept.
func (t *taskRun) close(kept bool) error {
	if !kept {
		if err := os.RemoveAll(t.cloneDir()); err != nil {
			return err
		}
	}
	t.attempt.Closed = true
	return t.runner.Folder.save(t.attempt)
}

// isRefusal reports whether an error is an answer about the task, and no failure of the daemon or the disk.
func isRefusal(err error) bool {
	code := api.CodeOf(err)
	return err != nil && code != api.CodeInternal && code != api.CodeUnavailable
}
