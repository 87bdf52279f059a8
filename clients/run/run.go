// Package run drives one turn without a user interface, as `luc -p` does.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Job is one turn to run.
type Job struct {
	// Prompt and Data are empty to resume the session's unfinished turn.
	Prompt, Data string
	// Session names an existing session. With Continue it is the newest of the
	// workspace, and with neither a new one.
	Session  string
	Continue bool
	Name     string
	// Worktree is as in session/create.
	Worktree *string
	Options  api.TurnOptions
	// Detach leaves the turn to the daemon as soon as it has started.
	Detach bool
}

// Outcome is how a job ended. If the daemon died on the way, it sums up the
// turns that it took.
type Outcome struct {
	api.TurnEnded
	SessionID, TurnID string
	Duration          time.Duration
	// Permissions are those that the turn ran with.
	Permissions api.Permissions
	// Worktree is the one that the session is in at the end.
	Worktree *api.Worktree

	command string // how the commands of the advice begin
}

// Run does the job and passes its events to observe. When ctx ends, the turn is
// cancelled. An error means that the turn never started or was lost from sight;
// the Outcome then holds what is known.
func Run(ctx context.Context, o sdk.Options, job Job, observe func(api.Session, api.Event)) (outcome Outcome, err error) {
	began := time.Now()
	defer func() { outcome.Duration = time.Since(began) }()
	go studyTypes()
	o.Reclaims = !job.Detach
	client, err := sdk.Dial(ctx, o)
	if err != nil {
		return outcome, err
	}
	defer client.Close()
	var meanwhile sync.WaitGroup // a new session waits for the disk
	meanwhile.Go(func() { client.Preconnect(ctx) })
	session, created, err := ChooseSession(ctx, client, job)
	meanwhile.Wait()
	if err != nil {
		return outcome, err
	}
	f := &follower{client: client, job: job, key: rand.Text(), began: began, observe: observe, outcome: Outcome{SessionID: session.ID, Worktree: session.Worktree, command: o.Command()}}
	if created {
		session.LastSeq = 0
	}
	err = f.run(ctx, session)
	if err != nil && !refused(err) && f.remote() && o.Notice != nil {
		o.Notice(fmt.Sprintf("the turn may still be running on %s; to see: %s wait %s, or to stop it: %[2]s cancel %[3]s", o.Remote, o.Command(), session.ID))
	}
	if created && f.outcome.TurnID == "" && refused(err) { // an empty session would be what -c continues
		if _, err := sdk.Call(ctx, client, api.SessionDelete, f.ref()); err == nil {
			f.outcome.SessionID = ""
		}
	}
	return f.outcome, err
}

// studyTypes has encoding/json work out a turn's types before they are needed, which
// is a tenth of this process's work.
func studyTypes() {
	for _, v := range []any{api.CreateParams{}, api.Session{}, api.Attached{}, api.StartParams{}, api.Event{}, api.TurnStarted{}, api.AssistantMessage{}, api.TurnEnded{}} {
		_, _ = api.Encode(v)
	}
}

func refused(err error) bool {
	e, ok := errors.AsType[*api.Error](err)
	return ok && e.Code != api.CodeUnavailable
}

// ChooseSession finds or makes the job's session.
func ChooseSession(ctx context.Context, client *sdk.Client, job Job) (s api.Session, created bool, err error) {
	switch {
	case job.Continue:
		var page api.SessionPage
		if page, err = sdk.Call(ctx, client, api.SessionList, api.ListParams{Cwd: ".", Limit: 20}); err != nil {
			return s, false, err
		}
		if len(page.Sessions) == 0 {
			return s, false, api.Errorf(api.CodeNotFound, "this workspace has no session to continue; leave out -c, or name one with -r")
		}
		// Not one without a prompt, as an editor or a command such as /help leaves.
		s = page.Sessions[max(slices.IndexFunc(page.Sessions, func(s api.Session) bool { return s.Title != "" }), 0)]
	case job.Session != "":
		s, err = sdk.Call(ctx, client, api.SessionGet, api.SessionRef{SessionID: job.Session})
	default:
		s, err = sdk.Call(ctx, client, api.SessionCreate, api.CreateParams{Name: job.Name, Model: job.Options.Model, Trust: job.Options.Trust, Extras: job.Options.Extras, Worktree: job.Worktree})
		return s, true, err
	}
	if err == nil && job.Name != "" {
		s, err = sdk.Call(ctx, client, api.SessionUpdate, api.UpdateParams{SessionRef: api.SessionRef{SessionID: s.ID}, Name: &job.Name})
	}
	return s, false, err
}
