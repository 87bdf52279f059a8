package tui

import (
	"io"
	"os"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/attach"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// jobs sends running commands to the background, and joins the terminals of jobs.
type jobs struct {
	conn       *ui.Connection
	session    *sessionState
	transcript *transcript
}

// sendToBackground makes jobs of the commands that the turn waits for.
func (j *jobs) sendToBackground() tea.Cmd {
	return ui.Fetch(j.conn, api.TurnBackground, api.BackgroundParams{SessionRef: j.session.ref()}, nil)
}

// joinNewest joins the terminal of the job that was started last.
func (j *jobs) joinNewest() tea.Cmd {
	return ui.Fetch(j.conn, api.TaskList, j.session.ref(), func(list api.Tasks) tea.Cmd {
		for _, task := range slices.Backward(list.Tasks) {
			if task.Terminal && task.Running() {
				return j.join(task.ID)
			}
		}
		j.transcript.printNote("No job is running in a terminal.")
		return nil
	})
}

// observe joins the terminal of a command that the user has given here, once that wants input.
func (j *jobs) observe(event api.Event, task api.Task) tea.Cmd {
	if !task.Terminal || !task.Running() || j.transcript.calls.find(task.CallID).by != "/terminal" {
		return nil
	}
	job := api.TaskRef{SessionRef: j.session.ref(), TaskID: task.ID}
	params := api.ScreenParams{TaskRef: job, AwaitPrompt: true}
	return ui.Request(j.conn, api.TaskScreen, params, func(screen api.Screen, err error) tea.Cmd {
		stillWaitedFor := j.transcript.calls.find(task.CallID).running
		if err != nil || screen.Ended || !stillWaitedFor || !slices.Contains(j.session.ownTurns, event.TurnID) {
			return nil
		}
		return j.join(task.ID)
	})
}

func (j *jobs) join(taskID string) tea.Cmd {
	joined := joinedTerminal{j.conn, api.TaskRef{SessionRef: j.session.ref(), TaskID: taskID}}
	return tea.Exec(joined, func(err error) tea.Msg {
		return ui.Callback(func() tea.Cmd {
			j.conn.ShowError(err)
			return nil
		})
	})
}

// joinedTerminal is the tea.ExecCommand that has the user's terminal while a job is joined.
type joinedTerminal struct {
	conn *ui.Connection
	job  api.TaskRef
}

func (t joinedTerminal) Run() error {
	_, err := attach.Run(t.conn.Ctx, t.conn.Client, t.job, os.Stdin, os.Stdout)
	return err
}

func (joinedTerminal) SetStdin(io.Reader)  {}
func (joinedTerminal) SetStdout(io.Writer) {}
func (joinedTerminal) SetStderr(io.Writer) {}
