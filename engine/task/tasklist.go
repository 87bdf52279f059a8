package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxWait = 10 * time.Minute
	maxText = 8 << 10
)

type taskRef struct {
	ID string `json:"task_id" also:"id,job_id,bash_id,shell_id,session_id"`
}

// withOwner calls fn with the session that has a task. The items of the shared list
// are in the lead's session.
func (sp Spawner) withOwner(id string, fn func(*session.Session) error) error {
	if strings.HasPrefix(id, string(api.TaskItem)+"-") {
		return sp.withLead(fn)
	}
	return fn(sp.Turn.Own())
}

func (sp Spawner) createTool() tool.Tool {
	type input struct {
		Description string `json:"description,omitempty"`
		Owner       string `json:"owner,omitempty"`
		Command     string `json:"command,omitempty"`
		Prompt      string `json:"prompt,omitempty"`
		Type        string `json:"subagent_type,omitempty"`
		Model       string `json:"model,omitempty"`
		Subject     string `json:"subject" unlisted:"true"`
		// ActiveForm only words the subject another way, for a spinner that luc does not have.
		ActiveForm string `json:"activeForm" unlisted:"true"`
	}
	create := sessionTool("TaskCreate",
		"Adds an item to the task list, which a team shares. With a command it starts a background job instead, "+
			"and with a prompt a background subagent.",
		func(_ context.Context, in input) (text string, err error) {
			task := api.Task{
				Kind:        api.TaskItem,
				Status:      api.TaskPending,
				Description: strings.TrimSpace(in.Subject + "\n" + in.Description),
				Owner:       firstLine(in.Owner),
			}
			if task.Description == "" || len(task.Description) > maxText || in.Command+in.Prompt != "" {
				return "", errors.New("give a description of at most 8 KiB, and at most one of command and prompt")
			}
			err = sp.withLead(func(s *session.Session) error {
				task, err = s.Tasks.Add(task)
				return err
			})
			return "Added " + render.Task(task), err
		})
	create.Redirect = func(raw json.RawMessage) (string, json.RawMessage, bool) {
		var in input
		if json.Unmarshal(raw, &in) != nil || (in.Command == "") == (in.Prompt == "") {
			return "", nil, false
		}
		name := "Bash"
		fields := map[string]any{"description": in.Description, "run_in_background": true, "command": in.Command}
		if in.Command == "" {
			name = "Agent"
			fields = map[string]any{
				"description":       in.Description,
				"run_in_background": true,
				"prompt":            in.Prompt,
				"subagent_type":     in.Type,
				"model":             in.Model,
			}
		}
		redirected, err := api.Encode(fields)
		return name, redirected, err == nil
	}
	return create
}

func (sp Spawner) getTool() tool.Tool {
	return sessionTool("TaskGet", "Shows one task in full.",
		func(_ context.Context, in taskRef) (text string, err error) {
			err = sp.withOwner(in.ID, func(s *session.Session) error {
				task, err := s.Tasks.Get(in.ID)
				if err == nil {
					text = strings.Join(slices.DeleteFunc([]string{
						render.Task(task), task.Description, task.Command, task.Note, task.Result,
					}, func(s string) bool { return s == "" }), "\n\n")
				}
				return err
			})
			return text, err
		})
}

func (sp Spawner) listTool() tool.Tool {
	type input struct {
		Status api.TaskStatus `json:"status,omitempty"`
	}
	return sessionTool("TaskList", "Lists your jobs and subagents, the task list, and the members of your team.",
		func(_ context.Context, in input) (string, error) {
			if in.Status != "" && !slices.Contains(in.Status.Values(), string(in.Status)) {
				return "", fmt.Errorf("status must be one of %s", strings.Join(in.Status.Values(), ", "))
			}
			tasks, err := sp.Turn.Own().Tasks.List()
			err = errors.Join(err, sp.withLead(func(lead *session.Session) error {
				if lead == sp.Turn.Own() {
					return nil
				}
				shared, err := lead.Tasks.List()
				tasks = append(slices.DeleteFunc(shared, func(t api.Task) bool { return t.Kind != api.TaskItem && !isMember(t) }), tasks...)
				return err
			}))
			var lines []string
			for _, task := range tasks {
				if in.Status == "" || task.Status == in.Status {
					lines = append(lines, render.Task(task))
				}
			}
			return cmp.Or(strings.Join(lines, "\n"), "There are no tasks."), err
		})
}

type update struct {
	taskRef
	Status      api.TaskStatus `json:"status,omitempty" jsonschema:"pending, running, completed or failed"`
	Description string         `json:"description,omitempty"`
	Subject     string         `json:"subject" unlisted:"true"`
	Owner       *string        `json:"owner,omitempty"`
	Progress    *int           `json:"progress,omitempty" jsonschema:"0 to 100"`
	Note        string         `json:"note,omitempty"`
	StatusNote  string         `json:"status_note" unlisted:"true"`
	KeepRunning bool           `json:"keep_running,omitempty" jsonschema:"A job is to go on after you have finished"`
}

func (sp Spawner) updateTool() tool.Tool {
	return sessionTool("TaskUpdate", "Changes a task. Take an item by setting its owner, which fails if another member has it.",
		func(_ context.Context, in update) (text string, err error) {
			if in.KeepRunning {
				if err := sp.Jobs.For(sp.Turn).keep(in.ID); err != nil {
					return "", err
				}
			}
			err = sp.withOwner(in.ID, func(s *session.Session) error {
				task, err := s.Tasks.Change(in.ID, func(t *api.Task) error { return in.apply(t, sp.Turn.Session.Subagent) })
				if err == nil {
					text = render.Task(task)
				}
				return err
			})
			return text, err
		})
}

// apply lets only the lead take an item from its owner.
func (u update) apply(t *api.Task, by *api.Subagent) error {
	if u.Status == "in_progress" {
		u.Status = api.TaskRunning
	}
	switch {
	case u.Status != "" && t.Kind != api.TaskItem:
		return errors.New("only an item's status can be set; TaskStop ends a job or a subagent")
	case !slices.Contains([]api.TaskStatus{"", api.TaskPending, api.TaskRunning, api.TaskCompleted, api.TaskFailed}, u.Status):
		return errors.New("status must be pending, running, completed or failed")
	case u.Progress != nil && (*u.Progress < 0 || *u.Progress > 100):
		return errors.New("progress must be from 0 to 100")
	case len(u.Subject)+len(u.Description)+len(u.Note)+len(u.StatusNote) > maxText:
		return errors.New("a description and a note may hold 8 KiB together")
	case u.Owner != nil && t.Owner != "" && by != nil && by.Name != "" && !strings.EqualFold(t.Owner, by.Name):
		return fmt.Errorf("%s has taken it", t.Owner)
	}
	t.Status = cmp.Or(u.Status, t.Status)
	t.Description = cmp.Or(strings.TrimSpace(u.Subject+"\n"+u.Description), t.Description)
	t.Note = cmp.Or(u.Note, u.StatusNote, t.Note)
	if u.Owner != nil {
		t.Owner = firstLine(*u.Owner)
	}
	if u.Progress != nil {
		t.Progress = *u.Progress
	}
	return nil
}

func (sp Spawner) stopTool() tool.Tool {
	return sessionTool("TaskStop", "Stops a background job or subagent.",
		func(ctx context.Context, in taskRef) (string, error) {
			if j, err := sp.Jobs.find(sp.Turn.Own(), in.ID); err == nil {
				j.reported.Store(true) // by this call
			}
			task, err := sp.Jobs.Stop(ctx, sp.Turn.Own(), in.ID, "its parent stopped it")
			if err != nil {
				return "", err
			}
			return render.Task(task), nil
		})
}
