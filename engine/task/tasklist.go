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
	refSchema = `{"type":"object","required":["task_id"],"properties":{"task_id":{"type":"string"}}}`
	maxWait   = 10 * time.Minute
	maxText   = 8 << 10
)

type ref struct {
	ID string `json:"task_id"`
}

// with calls fn with the session that has a task: items are the lead's.
func (d Desk) with(id string, fn func(*session.Session) error) error {
	if strings.HasPrefix(id, string(api.TaskItem)+"-") {
		return d.withLead(fn)
	}
	return fn(d.Turn.Own())
}

func (d Desk) createTool() tool.Tool {
	type input struct {
		Order
		Subject string `json:"subject"`
		Command string `json:"command"`
		Owner   string `json:"owner"`
	}
	create := plain("TaskCreate", "Adds an item to the task list, which a team shares. With a command it starts a background job instead, and with a prompt a background subagent.",
		`{"type":"object","properties":{"description":{"type":"string"},"owner":{"type":"string"},"command":{"type":"string"},"prompt":{"type":"string"},"subagent_type":{"type":"string"},"model":{"type":"string"}}}`,
		func(_ context.Context, in input) (text string, err error) {
			task := api.Task{Kind: api.TaskItem, Status: api.TaskPending, Description: strings.TrimSpace(in.Subject + "\n" + in.Description), Owner: firstLine(in.Owner)}
			if task.Description == "" || len(task.Description) > maxText || in.Command+in.Prompt != "" {
				return "", errors.New("give a description of at most 8 KiB, and at most one of command and prompt")
			}
			err = d.withLead(func(s *session.Session) error {
				task, err = s.AddTask(task)
				return err
			})
			return "Added " + render.Task(task), err
		})
	create.Redirect = func(raw json.RawMessage) (string, json.RawMessage, bool) {
		var in input
		if json.Unmarshal(raw, &in) != nil || (in.Command == "") == (in.Prompt == "") {
			return "", nil, false
		}
		name, fields := "Bash", map[string]any{"description": in.Description, "run_in_background": true, "command": in.Command}
		if in.Command == "" {
			name, fields = "Agent", map[string]any{"description": in.Description, "run_in_background": true, "prompt": in.Prompt, "subagent_type": in.Type, "model": in.Model}
		}
		redirected, err := api.Encode(fields)
		return name, redirected, err == nil
	}
	return create
}

func (d Desk) getTool() tool.Tool {
	return plain("TaskGet", "Shows one task in full.", refSchema, func(_ context.Context, in ref) (text string, err error) {
		err = d.with(in.ID, func(s *session.Session) error {
			task, err := s.Task(in.ID)
			if err == nil {
				text = strings.Join(slices.DeleteFunc([]string{render.Task(task), task.Description, task.Command, task.Note, task.Result}, func(s string) bool { return s == "" }), "\n\n")
			}
			return err
		})
		return text, err
	})
}

func (d Desk) listTool() tool.Tool {
	type input struct {
		Status api.TaskStatus `json:"status"`
	}
	return plain("TaskList", "Lists your jobs and subagents, the task list, and the members of your team.", `{"type":"object","properties":{"status":{"type":"string"}}}`,
		func(_ context.Context, in input) (string, error) {
			if in.Status != "" && !slices.Contains(in.Status.Values(), string(in.Status)) {
				return "", fmt.Errorf("status must be one of %s", strings.Join(in.Status.Values(), ", "))
			}
			tasks, err := d.Turn.Own().Tasks()
			err = errors.Join(err, d.withLead(func(lead *session.Session) error {
				if lead == d.Turn.Own() {
					return nil
				}
				shared, err := lead.Tasks()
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
	ref
	Status      api.TaskStatus `json:"status"`
	Description string         `json:"description"`
	Subject     string         `json:"subject"`
	Owner       *string        `json:"owner"`
	Progress    *int           `json:"progress"`
	Note        string         `json:"note"`
	StatusNote  string         `json:"status_note"`
}

func (d Desk) updateTool() tool.Tool {
	return plain("TaskUpdate", "Changes a task. Take an item by setting its owner, which fails if another member has it.",
		`{"type":"object","required":["task_id"],"properties":{"task_id":{"type":"string"},"status":{"type":"string","description":"pending, running, completed or failed"},`+
			`"description":{"type":"string"},"owner":{"type":"string"},"progress":{"type":"integer","description":"0 to 100"},"note":{"type":"string"}}}`,
		func(_ context.Context, in update) (text string, err error) {
			err = d.with(in.ID, func(s *session.Session) error {
				task, err := s.ChangeTask(in.ID, func(t *api.Task) error { return in.apply(t, d.Turn.Session.Subagent) })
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
	t.Status, t.Description, t.Note = cmp.Or(u.Status, t.Status), cmp.Or(strings.TrimSpace(u.Subject+"\n"+u.Description), t.Description), cmp.Or(u.Note, u.StatusNote, t.Note)
	if u.Owner != nil {
		t.Owner = firstLine(*u.Owner)
	}
	if u.Progress != nil {
		t.Progress = *u.Progress
	}
	return nil
}

func (d Desk) stopTool() tool.Tool {
	return plain("TaskStop", "Stops a background job or subagent.", refSchema, func(ctx context.Context, in ref) (string, error) {
		task, err := d.Stop(ctx, d.Turn.Own(), in.ID, "its parent stopped it")
		if err != nil {
			return "", err
		}
		return render.Task(task), nil
	})
}
