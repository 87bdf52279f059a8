package run

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Opened is a job's session, ready for turns.
type Opened struct {
	Session api.Session
	// Created says that the session is new and has no history.
	Created bool
	// Options are the job's, with the files that hold its Inline.
	Options api.TurnOptions

	client    *sdk.Client
	ephemeral bool
	files     *inlineFiles
}

// Open is ChooseSession for a job that may have Inline or be Ephemeral. The caller must call Close.
func Open(ctx context.Context, client *sdk.Client, job Job) (*Opened, error) {
	opened := &Opened{client: client, ephemeral: job.Ephemeral}
	if job.Ephemeral && job.resumes() {
		job.Fork = true // The session that it goes on from must not keep the new turns.
	}
	if err := job.Inline.check(client.Options(), job.Detach); err != nil {
		return nil, err
	}
	var err error
	if !job.resumes() && !job.Inline.empty() {
		// The settings bear on a new session's mode, so their file comes first.
		if job.NewID == "" {
			job.NewID = uuid.Must(uuid.NewV7()).String()
		}
		opened.files, err = job.Inline.write(client.Options(), job.NewID, &job.Options.Extras)
		if err != nil {
			return nil, err
		}
	}
	opened.Session, opened.Created, err = ChooseSession(ctx, client, job)
	if err == nil && job.resumes() && !job.Inline.empty() {
		opened.files, err = job.Inline.write(client.Options(), opened.Session.ID, &job.Options.Extras)
	}
	if err != nil {
		opened.files.discard()
		return nil, err
	}
	opened.Options = job.Options
	return opened, nil
}

// Close takes the secrets of Inline off the disk, and deletes an Ephemeral session. It works
// after ctx has ended too.
func (o *Opened) Close(ctx context.Context) error {
	o.files.erase()
	if !o.ephemeral {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), remoteCancelGrace)
	defer cancel()
	_, err := sdk.Call(ctx, o.client, api.SessionDelete, api.SessionRef{SessionID: o.Session.ID})
	if err != nil && api.CodeOf(err) != api.CodeNotFound {
		return fmt.Errorf("the session %s could not be deleted; remove it with `luc sessions rm %[1]s`: %w", o.Session.ID, err)
	}
	return nil
}

// ChooseSession finds, copies or makes the job's session. created says that it has no history.
func ChooseSession(ctx context.Context, client *sdk.Client, job Job) (session api.Session, created bool, err error) {
	switch {
	case job.Continue:
		session, err = newestSession(ctx, client)
	case job.Session != "":
		session, err = getSession(ctx, client, job.Session)
	default:
		session, err = sdk.Call(ctx, client, api.SessionCreate, api.CreateParams{
			ID:       job.NewID,
			Name:     job.Name,
			Model:    job.Options.Model,
			Trust:    job.Options.Trust,
			Extras:   job.Options.Extras,
			Worktree: job.Worktree,
		})
		return session, true, err
	}
	if err == nil {
		session, err = branch(ctx, client, session, job)
	}
	if err == nil && job.Name != "" {
		rename := api.UpdateParams{SessionRef: api.SessionRef{SessionID: session.ID}, Name: &job.Name}
		session, err = sdk.Call(ctx, client, api.SessionUpdate, rename)
	}
	return session, false, err
}

// branch forks or rewinds a session as the job asks.
func branch(ctx context.Context, client *sdk.Client, session api.Session, job Job) (api.Session, error) {
	ref := api.SessionRef{SessionID: session.ID}
	var at Message
	if job.At != "" {
		var err error
		at, err = FindMessage(ctx, client, session.ID, job.At)
		if err != nil {
			return session, err
		}
	}
	switch {
	case job.Fork:
		return sdk.Call(ctx, client, api.SessionFork, api.ForkParams{SessionRef: ref, AtSeq: at.Seq, ID: job.NewID})
	case job.At != "" && at.Seq < session.LastSeq:
		return sdk.Call(ctx, client, api.SessionRewind, api.RewindParams{SessionRef: ref, ToSeq: at.Seq})
	}
	return session, nil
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
