// Package tui is luc's terminal interface. Finished output goes to the terminal's
// own scrollback, and only the few lines below it, called the frame, are ever drawn again.
//
// Start reading at model, which lists the parts. All of them run on Bubble Tea's one
// goroutine: whatever waits is a tea.Cmd, and it hands its outcome back as a callback.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// Run shows the job's session until the user leaves, and sends the job's prompt if there is one.
func Run(ctx context.Context, options sdk.Options, job run.Job) error {
	return runSession(ctx, options, job, false)
}

func runSession(ctx context.Context, options sdk.Options, job run.Job, fromBoard bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Capabilities = []string{api.CapabilityPresence}
	conn, err := ui.Dial(ctx, options)
	if err != nil {
		return err
	}
	defer conn.Client.Close()
	session, created, err := openSession(ctx, conn.Client, &job)
	if err != nil {
		return err
	}

	m := newModel(conn, job, session, created)
	m.fromBoard = fromBoard
	program := tea.NewProgram(m, tea.WithFPS(120), tea.WithoutSignalHandler(), tea.WithFilter(m.filter))
	conn.Send = program.Send
	stopWatching := context.AfterFunc(ctx, func() { program.Send(ui.Callback(m.quit)) })
	defer stopWatching()
	_, err = program.Run()
	return errors.Join(err, m.failure, m.afterExit())
}

// openSession finds or creates the job's session. It moves the job's model, mode, effort
// and limit of requests to the session, so that the user can change them there.
func openSession(ctx context.Context, client *sdk.Client, job *run.Job) (session api.Session, created bool, err error) {
	session, created, err = run.ChooseSession(ctx, client, *job)
	if err != nil {
		return session, false, err
	}
	ref := api.SessionRef{SessionID: session.ID}
	options := &job.Options
	update := api.UpdateParams{SessionRef: ref, PermissionMode: options.PermissionMode, Effort: options.Effort, MaxTurns: options.MaxTurns}
	if !created {
		update.Model = options.Model
	}
	options.Model = ""
	options.PermissionMode = ""
	options.Effort = ""
	options.MaxTurns = 0
	if update == (api.UpdateParams{SessionRef: ref}) {
		return session, created, nil
	}
	if _, err := sdk.Call(ctx, client, api.SessionUpdate, update); err != nil {
		return session, created, err
	}
	session, err = sdk.Call(ctx, client, api.SessionGet, ref)
	return session, created, err
}

// afterExit says how to come back to the session. A session in which nothing happened is
// deleted instead, since it would be what -c continues.
func (m *model) afterExit() error {
	if m.session.unused() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(m.conn.Ctx), time.Second)
		defer cancel()
		_, _ = sdk.Call(ctx, m.conn.Client, api.SessionDelete, m.session.ref()) // If it stays, it does no harm.
		return nil
	}
	if m.failure != nil || m.fromBoard {
		return nil
	}
	advice := "To come back: " + m.conn.LucCommand + " open " + m.session.ID
	if m.session.busy() {
		advice = "The turn goes on. " + advice
	}
	_, err := fmt.Fprintln(os.Stdout, render.Safe(advice))
	return err
}
