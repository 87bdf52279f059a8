// Package run drives one turn without a user interface, as `luc -p` does.
package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Job is one turn to run.
type Job struct {
	// Prompt and Data are empty to resume the session's unfinished turn.
	Prompt, Data string
	// Session names an existing session, and Continue asks for the newest session
	// of the workspace. With neither, the job gets a new session.
	Session  string
	Continue bool
	// Fork goes on in a copy of that session.
	Fork bool
	// At, if set, is the uuid of the last message of that session to keep.
	At string
	// NewID, if set, is the id of the new session or of the copy.
	NewID string
	// Ephemeral deletes the session at the end. An existing session is copied first.
	Ephemeral bool
	// Name, if set, becomes the name of the session.
	Name string
	// Worktree is passed to session/create.
	Worktree *string
	Options  api.TurnOptions
	Inline   Inline
	// Detach leaves the turn to the daemon as soon as it has started.
	Detach bool
	// ObserveSubagent, if set, is the Observe of Subagents.
	ObserveSubagent func(callID string, e api.Event)
}

func (j Job) resumes() bool { return j.Continue || j.Session != "" }

// Run does the job and passes its events to observe. When ctx ends, the turn is
// cancelled. An error means that the turn never started or was lost from sight;
// the Outcome then holds what is known.
func Run(ctx context.Context, o sdk.Options, job Job, observe func(api.Session, api.Event)) (outcome Outcome, err error) {
	began := time.Now()
	defer func() { outcome.Duration = time.Since(began) }()
	o.Reclaims = !job.Detach
	client, err := sdk.Dial(ctx, o)
	if err != nil {
		return Outcome{}, err
	}
	defer client.Close()

	// The connection for the events is opened while a new session waits for the disk.
	var preconnect sync.WaitGroup
	preconnect.Go(func() { client.Preconnect(ctx) })
	opened, err := Open(ctx, client, job)
	preconnect.Wait()
	if err != nil {
		return Outcome{}, err
	}
	defer func() { err = cmp.Or(err, opened.Close(ctx)) }()
	job.Options = opened.Options
	session := opened.Session
	afterSeq := session.LastSeq
	if opened.Created {
		afterSeq = 0
	}

	r := &runner{
		client:         client,
		job:            job,
		began:          began,
		observe:        observe,
		outcome:        Outcome{SessionID: session.ID, Worktree: session.Worktree, lucCommand: o.Command()},
		idempotencyKey: rand.Text(),
	}
	if job.ObserveSubagent != nil {
		r.subagents = &Subagents{Client: client, Observe: job.ObserveSubagent}
	}
	err = r.run(ctx, afterSeq)
	if err != nil && !refused(err) && r.remote() && o.Notice != nil {
		o.Notice(fmt.Sprintf("the turn may still be running on %s; to see: %s wait %s, or to stop it: %[2]s cancel %[3]s",
			o.Remote, o.Command(), session.ID))
	}
	// A new session whose prompt was refused is deleted, or it would be what -c continues.
	if (opened.Created || job.Fork) && r.outcome.TurnID == "" && refused(err) {
		if _, err := sdk.Call(ctx, client, api.SessionDelete, r.sessionRef()); err == nil {
			r.outcome.SessionID = ""
		}
	}
	return r.outcome, err
}

// refused reports whether err is the daemon's answer, and not the lack of an answer.
func refused(err error) bool {
	e, ok := errors.AsType[*api.Error](err)
	return ok && e.Code != api.CodeUnavailable
}
