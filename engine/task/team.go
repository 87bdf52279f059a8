package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

const maxMessage = 64 << 10

func isLead(name string) bool {
	return slices.Contains([]string{"lead", "team-lead", "parent"}, strings.ToLower(name))
}

func (sp Spawner) teamCreateTool() tool.Tool {
	type input struct {
		Name        string `json:"name,omitempty"`
		TeamName    string `json:"team_name" unlisted:"true"`
		Description string `json:"description,omitempty"`
	}
	return sessionTool("TeamCreate",
		"Starts a team that you lead. Add members with Agent and a name, work with TaskCreate, and talk with SendMessage.",
		func(_ context.Context, in input) (string, error) {
			name := cmp.Or(in.Name, in.TeamName)
			if err := checkName(name); err != nil {
				return "", err
			}
			_, err := sp.Turn.Own().Tasks.Add(api.Task{
				Kind:        api.TaskTeam,
				Status:      api.TaskRunning,
				Name:        name,
				Description: firstLine(cmp.Or(in.Description, name)),
			})
			if err != nil {
				return "", err
			}
			return "You lead the team " + name + ". Every agent that you start with a name is a member, and shares your task list.", nil
		})
}

func (sp Spawner) teamDeleteTool() tool.Tool {
	return sessionTool("TeamDelete", "Ends your team: its members are stopped and their names freed. Their sessions and worktrees are kept.",
		func(ctx context.Context, _ struct{}) (string, error) {
			own := sp.Turn.Own()
			tasks, err := own.Tasks.List()
			team := slices.DeleteFunc(tasks, func(t api.Task) bool {
				return !isMember(t) && (t.Kind != api.TaskTeam || t.Status != api.TaskRunning)
			})
			if err != nil || len(team) == 0 {
				return "", cmp.Or(err, errors.New("you lead no team"))
			}
			for _, task := range team { // first, so that none can wake another
				_, failed := own.Tasks.Change(task.ID, func(t *api.Task) error {
					if t.Kind == api.TaskTeam {
						t.Status = api.TaskCompleted
					} else {
						t.Name = ""
					}
					return nil
				})
				err = errors.Join(err, failed)
			}
			for _, task := range slices.DeleteFunc(team, func(t api.Task) bool { return !isMember(t) }) {
				_, failed := sp.Jobs.Stop(ctx, own, task.ID, "its team was deleted")
				err = errors.Join(err, failed)
			}
			return "The team has ended.", err
		})
}

func isMember(t api.Task) bool { return t.Kind == api.TaskAgent && t.Name != "" }

func (sp Spawner) sendTool() tool.Tool {
	type input struct {
		To      string `json:"to,omitempty" jsonschema:"A member's name, an agent's id, lead, or * for all other members"`
		TaskID  string `json:"task_id" unlisted:"true"`
		Message string `json:"message"`
	}
	return sessionTool("SendMessage",
		"Sends a message to an agent, which reads it at its next step or is woken by it. "+
			"One that has finished goes on with its context. Replies come as messages.",
		func(_ context.Context, in input) (string, error) {
			if strings.TrimSpace(in.Message) == "" || len(in.Message) > maxMessage {
				return "", errors.New("a message must hold some text, and at most 64 KiB; put more in a file")
			}
			return sp.send(cmp.Or(in.To, in.TaskID), in.Message)
		})
}

func (sp Spawner) send(to, message string) (report string, err error) {
	own := sp.Turn.Session
	from := session.Lead
	if own.Subagent != nil {
		from = cmp.Or(own.Subagent.Name, "your subagent "+own.Subagent.Type)
	}
	text := fmt.Sprintf("A message from %s:\n\n%s", from, message)
	if isLead(to) && own.Subagent != nil {
		return "Sent.", sp.Jobs.Sessions.With(own.ParentID, func(lead *session.Session) error {
			_, err := lead.Mailbox.Post(from, text, nil)
			return err
		})
	}
	if task, err := sp.Turn.Own().Tasks.Get(to); err == nil && task.Kind == api.TaskAgent {
		return sp.post(sp.Turn.Own(), task, from, text)
	}
	err = sp.withLead(func(lead *session.Session) error {
		tasks, err := lead.Tasks.List()
		var names []string
		for _, task := range tasks {
			if !isMember(task) || task.SubagentID == own.ID {
				continue
			}
			names = append(names, task.Name)
			if to == "*" || to == task.ID || strings.EqualFold(strings.Split(to, "@")[0], task.Name) {
				sent, failed := sp.post(lead, task, from, text)
				report = strings.TrimSpace(report + "\n" + sent)
				err = errors.Join(err, failed)
			}
		}
		if report == "" && err == nil {
			err = fmt.Errorf("there is no agent %.80q; the other members are: %s", to, cmp.Or(strings.Join(names, ", "), "none"))
		}
		return err
	})
	return report, err
}

// post gives mail to a subagent of parent, which is this session or its lead.
func (sp Spawner) post(parent *session.Session, task api.Task, from, text string) (string, error) {
	name, request := cmp.Or(task.Name, task.ID), sp.request()
	err := sp.Jobs.Sessions.With(task.SubagentID, func(child *session.Session) error {
		if parent == sp.Turn.Own() {
			if _, err := followParentMode(child, sp.Turn.Mode()); err != nil {
				return err
			}
		}
		return parent.Family.SendToSubagent(child, from, text, request)
	})
	if err != nil {
		return "", fmt.Errorf("%s did not get it: %w", name, err)
	}
	return "Sent to " + name + ".", nil
}
