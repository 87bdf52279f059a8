// Package tui is luc's terminal interface. Finished output goes to the terminal's
// own scrollback, and only the few lines below it are ever drawn again.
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
)

// Run shows the job's session until the user leaves, and sends its prompt if it has one.
func Run(ctx context.Context, o sdk.Options, job run.Job) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	notices := make(chan string, 16)
	o.Capabilities, o.Notice = []string{api.CapabilityPresence}, func(text string) {
		select {
		case notices <- text:
		default:
		}
	}
	client, err := sdk.Dial(ctx, o)
	if err != nil {
		return err
	}
	defer client.Close()
	s, created, err := openSession(ctx, client, &job)
	if err != nil {
		return err
	}
	m := newModel(&link{ctx: ctx, client: client, notices: notices, remote: o.Remote != "", command: o.Command()}, job, s, created)
	program := tea.NewProgram(m, tea.WithFPS(120), tea.WithoutSignalHandler(), tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
		return m.scrollback.intercept(msg, m.width, m.height-m.frameRows)
	}))
	m.link.send = program.Send
	defer context.AfterFunc(ctx, func() { program.Send(step((*model).quit)) })()
	_, err = program.Run()
	return errors.Join(err, m.failure, m.leave(o.Command()))
}

// openSession makes the job's model and mode the session's, so that the user can
// change them there.
func openSession(ctx context.Context, client *sdk.Client, job *run.Job) (s api.Session, created bool, err error) {
	if s, created, err = run.ChooseSession(ctx, client, *job); err != nil {
		return s, false, err
	}
	update := api.UpdateParams{SessionRef: api.SessionRef{SessionID: s.ID}}
	o := &job.Options
	update.PermissionMode, update.Effort, update.MaxTurns = o.PermissionMode, o.Effort, o.MaxTurns
	if !created {
		update.Model = o.Model
	}
	if o.Model, o.PermissionMode, o.Effort, o.MaxTurns = "", "", "", 0; update == (api.UpdateParams{SessionRef: update.SessionRef}) {
		return s, created, nil
	}
	if _, err = sdk.Call(ctx, client, api.SessionUpdate, update); err == nil {
		s, err = sdk.Call(ctx, client, api.SessionGet, update.SessionRef)
	}
	return s, created, err
}

// leave says how to come back. A session in which nothing happened is not worth that,
// and would be what -c continues.
func (m *model) leave(command string) error {
	if m.unused() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(m.link.ctx), time.Second)
		defer cancel()
		_, _ = sdk.Call(ctx, m.link.client, api.SessionDelete, m.ref()) // else it stays, and does no harm
		return nil
	}
	if m.failure != nil {
		return nil
	}
	state := ""
	if m.turn.id != "" {
		state = "The turn goes on. "
	}
	_, err := fmt.Fprintln(os.Stdout, render.Safe(state+"To come back: "+command+" open "+m.session.ID))
	return err
}

func (m *model) unused() bool {
	return m.created && !m.used && m.others == 0 && m.session.Name == "" && m.session.Worktree == nil && !m.offline
}
