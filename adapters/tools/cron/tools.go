package cron

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Service is the schedules as one session may use them. Its Create fills in the
// directory, the model and the permissions.
type Service interface {
	Create(api.ScheduleSpec) (api.Schedule, error)
	List() (api.Schedules, error)
	Delete(name string) error
	Fire(ctx context.Context, name string) (api.Run, error)
}

// createInput has only what the model may choose, so that it cannot widen a run's authority.
type createInput struct {
	Name     string `json:"name" jsonschema:"Letters, digits, dots, - and _"`
	Cron     string `json:"cron" jsonschema:"Minute, hour, day of month, month, day of week, as in 30 9 * * mon-fri; or @hourly, @daily, @weekly, @monthly"`
	Prompt   string `json:"prompt" jsonschema:"The whole task: a run sees nothing of this conversation"`
	TimeZone string `json:"time_zone,omitempty" jsonschema:"An IANA name. Default: the user's"`
	Once     bool   `json:"once,omitempty" jsonschema:"Remove it after its first run"`
}

// Tools returns CronCreate, CronList, CronDelete and RemoteTrigger. service is called
// when one of them runs.
func Tools(service func() Service) []tool.Tool {
	t := tools{service}
	all := []tool.Tool{
		tool.New(api.ToolSpec{
			Name: "CronCreate",
			Description: "Schedule a prompt to run later or repeatedly, each time as a new, unattended session in this directory. " +
				"The schedule outlasts this session.",
		}, t.create),
		tool.New(api.ToolSpec{
			Name:        "CronList",
			Description: "List the stored cron schedules, with their next and last runs.",
		}, t.list),
		tool.New(api.ToolSpec{
			Name:        "CronDelete",
			Description: "Remove a cron schedule. A run under way goes on.",
		}, t.delete),
		tool.New(api.ToolSpec{
			Name:        "RemoteTrigger",
			Description: "Run a stored cron schedule now, as a new session. It returns when that has started, without its answer.",
		}, t.trigger),
	}
	for i := range all {
		all[i].Deferred = true
		all[i].Audience = tool.MainSession
	}
	return all
}

type tools struct{ service func() Service }

func (t tools) create(env *tool.Env, in createInput) (tool.Call, error) {
	spec := api.ScheduleSpec{Name: in.Name, Cron: in.Cron, Prompt: in.Prompt, TimeZone: in.TimeZone, Once: in.Once}
	spec, err := Complete(spec, env.Getenv)
	if err != nil {
		return tool.Call{}, err
	}
	return textCall(changeEffects(), func(context.Context) (string, error) {
		s, err := t.service().Create(spec)
		return "Stored. It runs only while luc's daemon does.\n" + describe(s), err
	}), nil
}

func (t tools) list(*tool.Env, struct{}) (tool.Call, error) {
	return textCall(tool.Effects{AfterWrites: true}, func(context.Context) (string, error) {
		all, err := t.service().List()
		var texts []string
		for _, s := range all.Schedules {
			texts = append(texts, describe(s))
		}
		return cmp.Or(strings.Join(texts, "\n"), "There are no schedules."), err
	}), nil
}

func (t tools) delete(_ *tool.Env, in api.ScheduleRef) (tool.Call, error) {
	return textCall(changeEffects(), func(context.Context) (string, error) {
		err := t.service().Delete(in.Name)
		return "Removed the schedule " + in.Name + ".", err
	}), nil
}

func (t tools) trigger(_ *tool.Env, in api.ScheduleRef) (tool.Call, error) {
	return textCall(changeEffects(), func(ctx context.Context) (string, error) {
		run, err := t.service().Fire(ctx, in.Name)
		return fmt.Sprintf("Started %s as session %s, which goes on by itself.", in.Name, run.SessionID), err
	}), nil
}

// changeEffects returns effects that need an approval, or a rule with the tool's name.
func changeEffects() tool.Effects {
	return tool.Effects{ServedBy: "the scheduler, whose sessions run unattended"}
}

// textCall returns a call whose result is the text of run. If run fails, its text is dropped.
func textCall(effects tool.Effects, run func(context.Context) (string, error)) tool.Call {
	return tool.Call{Effects: effects, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		text, err := run(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: text}, nil
	}}
}

func describe(s api.Schedule) string {
	const maxShownPrompt, maxShownRuns = 300, 3
	text := fmt.Sprintf("%s: %q in %s", s.Name, s.Cron, s.TimeZone)
	if s.Once {
		text += ", once"
	}
	next := "none"
	if !s.NextRun.IsZero() {
		next = s.NextRun.Format("Mon " + time.RFC3339)
	}
	text += "\n  next run: " + next
	text += "\n  directory: " + s.Cwd
	text += "\n  model: " + cmp.Or(s.Model, "the default")
	text += "\n  mode: " + cmp.Or(string(s.PermissionMode), "as the settings say")
	text += fmt.Sprintf("\n  prompt: %.*q", maxShownPrompt, s.Prompt)
	if len([]rune(s.Prompt)) > maxShownPrompt {
		text += " (cut short)"
	}
	for _, run := range s.Runs[:min(len(s.Runs), maxShownRuns)] {
		outcome := "starting"
		if run.SessionID != "" {
			outcome = strings.TrimSpace("session " + run.SessionID + " " + string(run.Status))
		} else if run.Skipped != "" {
			outcome = "skipped: " + run.Skipped
		}
		text += fmt.Sprintf("\n  run at %s: %s", run.At.Format(time.RFC3339), outcome)
	}
	return text
}
