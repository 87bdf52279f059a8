package cron

import (
	"cmp"
	"context"
	"encoding/json"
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

const (
	createSchema = `{"type":"object","required":["name","cron","prompt"],"properties":{
		"name":{"type":"string","description":"Letters, digits, dots, - and _"},
		"cron":{"type":"string","description":"Minute, hour, day of month, month, day of week, as in 30 9 * * mon-fri; or @hourly, @daily, @weekly, @monthly"},
		"prompt":{"type":"string","description":"The whole task: a run sees nothing of this conversation"},
		"time_zone":{"type":"string","description":"An IANA name. Default: the user's"},
		"once":{"type":"boolean","description":"Remove it after its first run"}}}`
	nameSchema = `{"type":"object","required":["name"],"properties":{"name":{"type":"string"}}}`
)

// createInput has only what the model may choose, so that it cannot widen a run's authority.
type createInput struct {
	Name     string `json:"name"`
	Cron     string `json:"cron"`
	Prompt   string `json:"prompt"`
	TimeZone string `json:"time_zone"`
	Once     bool   `json:"once"`
}

// Tools returns CronCreate, CronList, CronDelete and RemoteTrigger. service is called
// when one of them runs.
func Tools(service func() Service) []tool.Tool {
	spec := func(name, description, schema string) api.ToolSpec {
		return api.ToolSpec{Name: name, Description: description, InputSchema: json.RawMessage(schema)}
	}
	t := tools{service}
	all := []tool.Tool{
		tool.New(spec("CronCreate", "Schedule a prompt to run later or repeatedly, each time as a new, unattended session in this directory. The schedule outlasts this session.", createSchema), t.create),
		tool.New(spec("CronList", "List the stored cron schedules, with their next and last runs.", `{"type":"object","properties":{}}`), t.list),
		tool.New(spec("CronDelete", "Remove a cron schedule. A run under way goes on.", nameSchema), t.delete),
		tool.New(spec("RemoteTrigger", "Run a stored cron schedule now, as a new session. It returns when that has started, without its answer.", nameSchema), t.trigger),
	}
	for i := range all {
		all[i].Deferred = true
		all[i].Audience = tool.MainSession
	}
	return all
}

type tools struct{ service func() Service }

func (t tools) create(env *tool.Env, in createInput) (tool.Call, error) {
	spec, err := Complete(api.ScheduleSpec{Name: in.Name, Cron: in.Cron, Prompt: in.Prompt, TimeZone: in.TimeZone, Once: in.Once}, env.Getenv)
	return call(changes(), func(context.Context) (string, error) {
		s, err := t.service().Create(spec)
		return "Stored. It runs only while luc's daemon does.\n" + describe(s), err
	}), err
}

func (t tools) list(*tool.Env, struct{}) (tool.Call, error) {
	return call(tool.Effects{Follows: true}, func(context.Context) (string, error) {
		all, err := t.service().List()
		var texts []string
		for _, s := range all.Schedules {
			texts = append(texts, describe(s))
		}
		return cmp.Or(strings.Join(texts, "\n"), "There are no schedules."), err
	}), nil
}

func (t tools) delete(_ *tool.Env, in api.ScheduleRef) (tool.Call, error) {
	return call(changes(), func(context.Context) (string, error) {
		return "Removed the schedule " + in.Name + ".", t.service().Delete(in.Name)
	}), nil
}

func (t tools) trigger(_ *tool.Env, in api.ScheduleRef) (tool.Call, error) {
	return call(changes(), func(ctx context.Context) (string, error) {
		run, err := t.service().Fire(ctx, in.Name)
		return fmt.Sprintf("Started %s as session %s, which goes on by itself.", in.Name, run.SessionID), err
	}), nil
}

// changes are effects that need an approval or a rule with the tool's name.
func changes() tool.Effects {
	return tool.Effects{Foreign: "the scheduler, whose sessions run unattended"}
}

// call drops the text if there is an error.
func call(effects tool.Effects, run func(context.Context) (string, error)) tool.Call {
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
	text += fmt.Sprintf("\n  next run: %s\n  directory: %s\n  model: %s\n  mode: %s\n  prompt: %.*q",
		next, s.Cwd, cmp.Or(s.Model, "the default"), cmp.Or(string(s.PermissionMode), "as the settings say"), maxShownPrompt, s.Prompt)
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
