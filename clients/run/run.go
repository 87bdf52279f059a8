// Package run drives one turn without a user interface, as `luc -p` does.
package run

import (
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
	// Name, if set, becomes the name of the session.
	Name string
	// Worktree is passed to session/create.
	Worktree *string
	Options  api.TurnOptions
	// Detach leaves the turn to the daemon as soon as it has started.
	Detach bool
}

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
	session, created, err := ChooseSession(ctx, client, job)
	preconnect.Wait()
	if err != nil {
		return Outcome{}, err
	}
	afterSeq := session.LastSeq
	if created {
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
	err = r.run(ctx, afterSeq)
	if err != nil && !refused(err) && r.remote() && o.Notice != nil {
		o.Notice(fmt.Sprintf("the turn may still be running on %s; to see: %s wait %s, or to stop it: %[2]s cancel %[3]s",
			o.Remote, o.Command(), session.ID))
	}
	// A new session whose prompt was refused is deleted, or it would be what -c continues.
	if created && r.outcome.TurnID == "" && refused(err) {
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

// ChooseSession finds or makes the job's session.
func ChooseSession(ctx context.Context, client *sdk.Client, job Job) (session api.Session, created bool, err error) {
	switch {
	case job.Continue:
		session, err = newestSession(ctx, client)
	case job.Session != "":
		session, err = getSession(ctx, client, job.Session)
	default:
		session, err = sdk.Call(ctx, client, api.SessionCreate, api.CreateParams{
			Name:     job.Name,
			Model:    job.Options.Model,
			Trust:    job.Options.Trust,
			Extras:   job.Options.Extras,
			Worktree: job.Worktree,
		})
		return session, true, err
	}
	if err == nil && job.Name != "" {
		rename := api.UpdateParams{SessionRef: api.SessionRef{SessionID: session.ID}, Name: &job.Name}
		session, err = sdk.Call(ctx, client, api.SessionUpdate, rename)
	}
	return session, false, err
}

// newestSession returns the session that -c continues. It passes over sessions
// without a prompt, such as those that an editor or /help leaves behind.
func newestSession(ctx context.Context, client *sdk.Client) (api.Session, error) {
	page, err := sdk.Call(ctx, client, api.SessionList, api.ListParams{Cwd: ".", Limit: 20, Foreground: true})
	if err != nil {
		return api.Session{}, err
	}
	if len(page.Sessions) == 0 {
		return api.Session{}, api.Errorf(api.CodeNotFound, "this workspace has no session to continue; leave out -c, or name one with -r")
	}
	for _, session := range page.Sessions {
		if session.Title != "" {
			return session, nil
		}
	}
	return page.Sessions[0], nil
}

func getSession(ctx context.Context, client *sdk.Client, session string) (api.Session, error) {
	return sdk.Call(ctx, client, api.SessionGet, api.SessionRef{SessionID: session})
}
