package command

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func steeringCommands() []Command {
	return []Command{
		{Name: "stop", Description: "Cancel the running turn and the subagents", Run: stop},
		{Name: "continue", ArgumentHint: "[requests]", Description: "Go on with a turn that did not complete", Run: continueTurn},
		{Name: "model", ArgumentHint: "[provider/model]", Description: "List the models, or switch", Picker: api.PickModel, Run: model},
		{Name: "provider", ArgumentHint: "[name]", Description: "List the providers that have a key, or switch", Run: provider},
		{
			Name:         "permissions",
			Alias:        "mode",
			ArgumentHint: "[mode]",
			Description:  "Show the mode and the rules, or set the mode",
			Picker:       api.PickMode,
			Run:          permissions,
		},
		{Name: "plan", ArgumentHint: "[on|off|task]", Description: "Switch plan mode, or plan a task in it", Run: plan},
		{Name: "effort", ArgumentHint: "[level]", Description: "Show or set how hard the model thinks", Run: effort},
		{Name: "turns", ArgumentHint: "[count|unlimited]", Description: "Show or set the most model requests in a turn", Run: turns},
		{Name: "tasks", ArgumentHint: "[output|stop ID]", Description: "List, read or stop jobs and subagents", Run: tasks},
		{Name: "exit", Alias: "quit", Description: "Leave; a running turn goes on", Run: exit},
	}
}

func exit(c Context, _ string) (Result, error) {
	return say("To come back: `luc open %s`", c.Session.ID).withWish(api.WishExit, ""), nil
}

func (c Context) update(p api.UpdateParams) error {
	p.SessionRef = c.ref()
	_, err := call(c, api.SessionUpdate, p)
	return err
}

// setting returns the value that a setting has now, or "".
func (c Context) setting(key string) (string, error) {
	shown, err := call(c, api.ConfigShow, api.ShowParams{Cwd: c.Session.Home(), Key: key})
	if len(shown.Settings) == 0 {
		return "", err
	}
	return shown.Settings[0].Value, err
}

func stop(c Context, _ string) (Result, error) {
	turn, err := call(c, api.TurnCancel, api.CancelParams{SessionRef: c.ref()})
	if turn.TurnID == "" {
		return say("No turn is running."), err
	}
	return say("The turn is cancelled."), err
}

func continueTurn(c Context, requests string) (_ Result, err error) {
	if requests != "" {
		c.Options.MaxTurns, err = parseCount(requests, 0)
		if err != nil {
			return Result{}, err
		}
	}
	turn, err := call(c, api.TurnResume, api.ResumeParams{SessionRef: c.ref(), Delivery: c.Delivery, TurnOptions: c.Options})
	return Result{TurnID: turn.TurnID}, err
}

func model(c Context, name string) (Result, error) {
	if name != "" {
		usable, err := call(c, api.SessionContext, api.ContextParams{SessionID: c.Session.ID, Model: name})
		if err != nil {
			return Result{}, err
		}
		return say("From the next turn the model is %s.", usable.Model), c.update(api.UpdateParams{Model: usable.Model})
	}
	list, err := call(c, api.ModelList, api.ModelFilter{Cwd: c.Session.Home()})
	lines := []string{"* " + cmp.Or(c.Session.Model, "none yet")}
	for _, m := range list.Models {
		if m.ID != c.Session.Model {
			lines = append(lines, "  "+m.ID)
		}
	}
	return listing(append(lines, list.Problems...), ""), err
}

func provider(c Context, name string) (Result, error) {
	if name != "" && name != "list" && name != "show" {
		list, err := call(c, api.ModelList, api.ModelFilter{Cwd: c.Session.Home(), Provider: name})
		if err != nil || len(list.Problems) > 0 && len(list.Models) == 0 {
			return Result{}, cmp.Or(err, api.Errorf(api.CodeNoProvider, "%s", strings.Join(list.Problems, "; ")))
		}
		return model(c, name+"/*")
	}
	list, err := call(c, api.AuthList, api.Empty{})
	lines := []string{"in use: " + cmp.Or(c.Session.Model, "none yet")}
	for _, key := range list.Credentials {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s %s", key.Provider, key.Source, key.Detail)))
	}
	return listing(lines, ""), err
}

func permissions(c Context, mode string) (Result, error) {
	if mode != "" {
		canonical, _ := api.PermissionMode(mode).Canonical()
		return say("The mode is %s.", canonical), c.update(api.UpdateParams{PermissionMode: api.PermissionMode(mode)})
	}
	shown, err := call(c, api.ConfigShow, api.ShowParams{Cwd: c.Session.Home(), Key: "permission"})
	if err != nil {
		return Result{}, err
	}
	trust, err := call(c, api.WorkspaceTrust, api.TrustParams{Cwd: c.Session.Home()})
	lines := []string{"mode: " + string(c.Session.Mode())}
	for _, s := range shown.Settings {
		if s.Key != "permission.mode" {
			lines = append(lines, fmt.Sprintf("%s: %s (%s)", strings.TrimPrefix(s.Key, "permission."), s.Value, s.Source))
		}
	}
	for _, rule := range trust.Remembered {
		lines = append(lines, "remembered: "+rule)
	}
	return listing(lines, ""), err
}

func plan(c Context, task string) (Result, error) {
	planning := c.Session.Mode() == api.ModePlan
	if task == "off" || task == "" && planning {
		after := c.Session.PermissionMode
		if after == api.ModePlan {
			after = api.ModeDefault
		}
		return permissions(c, string(after))
	}
	result, err := permissions(c, string(api.ModePlan))
	if err != nil || task == "" || task == "on" {
		return result, err
	}
	c.Options.PermissionMode = ""
	turn, err := call(c, api.TurnStart, api.StartParams{SessionRef: c.ref(), Data: task, Delivery: c.Delivery, TurnOptions: c.Options})
	return Result{TurnID: turn.TurnID}, err
}

func effort(c Context, level string) (Result, error) {
	level = strings.ToLower(level)
	if level != "" {
		return say("From the next turn the effort is %s.", level), c.update(api.UpdateParams{Effort: api.Effort(level)})
	}
	configured, err := c.setting("effort")
	return say("The effort is %s. The levels are %s.", cmp.Or(string(c.Session.Effort), configured, "the model's own"),
		strings.Join(api.EffortLow.Values(), ", ")), err
}

func turns(c Context, limit string) (Result, error) {
	n, err := parseCount(strings.Replace(limit, "unlimited", fmt.Sprint(math.MaxInt32), 1), 1)
	switch {
	case err != nil:
	case limit != "":
		limit = fmt.Sprint(n)
		err = c.update(api.UpdateParams{MaxTurns: n})
	case c.Session.MaxTurns > 0:
		limit = fmt.Sprint(c.Session.MaxTurns)
	default:
		limit, err = c.setting("max_turns")
	}
	return say("A turn may make %s model requests.", strings.Replace(limit, fmt.Sprint(math.MaxInt32), "any number of", 1)), err
}

func tasks(c Context, arguments string) (Result, error) {
	switch verb, id := firstWord(arguments); verb {
	case "stop":
		task, err := call(c, api.TaskStop, api.TaskRef{SessionRef: c.ref(), TaskID: id})
		return listing([]string{render.Task(task)}, ""), err
	case "output", "show":
		out, err := call(c, api.TaskOutput, api.TaskRef{SessionRef: c.ref(), TaskID: id})
		return listing([]string{render.Task(out.Task), out.Text}, ""), err
	case "", "list":
		list, err := call(c, api.TaskList, c.ref())
		var lines []string
		for _, task := range list.Tasks {
			lines = append(lines, render.Task(task))
		}
		return listing(lines, "The session has had no jobs or subagents."), err
	}
	return usageError("use /tasks, /tasks output ID or /tasks stop ID")
}
