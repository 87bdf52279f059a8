package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

const aboutAgent = "Gives a task to a subagent, which works in a fresh context and returns one report. " +
	"It sees nothing of this conversation, so the prompt must hold all that it needs. " +
	"Use it for wide searches and for independent parts of a job; several calls in one reply run in parallel. Types:"

const agentSchema = `{"type":"object","required":["prompt"],"properties":{` +
	`"description":{"type":"string","description":"A few words, for the user"},"prompt":{"type":"string"},` +
	`"subagent_type":{"type":"string"},"model":{"type":"string"},` +
	`"run_in_background":{"type":"boolean","description":"Return at once; the report comes as a message"},` +
	`"name":{"type":"string","description":"Makes it a team member, in the background, that SendMessage reaches"},` +
	`"isolation":{"type":"string","enum":["worktree"],"description":"Work in a new git worktree of the last commit"}}}`

// Order is a task for a new subagent.
type Order struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type"`
	Model       string `json:"model"`
	Background  bool   `json:"run_in_background"`
	Name        string `json:"name"`
	Isolation   string `json:"isolation"`
	// Mode and Resume are what some models send by habit.
	Mode   api.PermissionMode `json:"mode"`
	Resume string             `json:"resume"`

	callID string
}

func (d Desk) agentTool() tool.Tool {
	const maxEach = 300
	about := aboutAgent
	for _, a := range d.Types {
		description := strings.Join(strings.Fields(a.Description), " ")
		about += "\n- " + a.Name + ": " + strings.ToValidUTF8(description[:min(len(description), maxEach)], "")
	}
	return tool.New(api.ToolSpec{Name: "Agent", Description: about, InputSchema: json.RawMessage(agentSchema)}, func(env *tool.Env, o Order) (tool.Call, error) {
		name, _, err := d.check(o)
		o.callID = env.CallID
		return tool.Call{Effects: tool.Effects{Subject: name, Follows: true}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			task, err := d.Delegate(ctx, o)
			switch {
			case err != nil:
				return tool.Result{}, err
			case task.Background:
				return tool.Result{Pin: Pin + task.ID, Text: fmt.Sprintf("Started %s in the background: %s. Its report will come as a message, so there is no need to poll.", cmp.Or(task.Name, task.ID), task.Description)}, nil
			}
			return tool.Result{Text: fmt.Sprintf("%s\n\n(From %s; SendMessage can ask it more.)", task.Result, task.ID)}, nil
		}}, err
	})
}

// check returns the type of agent that an order names.
func (d Desk) check(o Order) (name string, agent asset.Agent, err error) {
	found, known := asset.Find(d.Types, cmp.Or(o.Type, General), api.KindAgent)
	if found.Agent != nil {
		agent = *found.Agent
	}
	own := d.Turn.Session.Subagent
	switch {
	case !known:
		var names []string
		for _, a := range d.Types {
			names = append(names, a.Name)
		}
		err = fmt.Errorf("there is no subagent type %.80q; the types are %s", o.Type, strings.Join(names, ", "))
	case o.Resume != "":
		err = errors.New("use SendMessage to make an agent go on")
	case strings.TrimSpace(o.Prompt) == "":
		err = errors.New("prompt is empty")
	case own != nil && len(own.Above) >= d.MaxDepth:
		err = fmt.Errorf("subagents may be nested %d deep, and you are at that limit; do the work yourself", d.MaxDepth)
	case o.Isolation != "" && o.Isolation != "worktree":
		err = errors.New("isolation must be worktree, or left out")
	case o.Name != "":
		err = checkName(o.Name)
	}
	return found.Name, agent, err
}

func checkName(name string) error {
	const longest = 40
	kind, _, _ := strings.Cut(strings.ToLower(name), "-")
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	switch {
	case name == "" || len(name) > longest || strings.ContainsFunc(name, odd):
		return fmt.Errorf("a name is up to %d letters, digits, - and _", longest)
	case isLead(name) || strings.Contains(name, "-") && slices.Contains(api.TaskJob.Values(), kind):
		return fmt.Errorf("%s could be taken for the lead or for a task's id; choose another name", name)
	}
	return nil
}

// Delegate starts a subagent and, unless it is in the background, waits for its report.
func (d Desk) Delegate(ctx context.Context, o Order) (task api.Task, err error) {
	name, agent, err := d.check(o)
	if err != nil {
		return task, err
	}
	own := d.Turn.Own()
	task = api.Task{
		Kind: api.TaskAgent, Status: api.TaskRunning, Description: firstLine(cmp.Or(o.Description, o.Prompt)), AgentType: name, Name: o.Name,
		CallID: o.callID, Background: o.callID != "" && (o.Background || o.Name != "" || agent.Background),
	}
	if o.callID == "" {
		if earlier := d.Turn.Journal.TakeAgent(task); earlier != nil { // a command is being resumed
			return d.report(ctx, *earlier)
		}
	}
	if o.Isolation != "" || agent.Worktree { // so that none is made in vain
		if err := own.Admits(task); err != nil {
			return task, err
		}
	}
	created, err := d.child(ctx, o, name, agent)
	if err != nil {
		return task, err
	}
	if created.Subagent.Isolated {
		task.Note = "it works on the branch " + created.Worktree.Branch
	}
	// As data, the prompt is never taken for a command.
	if task, err = own.Beget(task, created, d.request(), api.Input{Data: o.Prompt}); err != nil || task.Background {
		return task, err
	}
	return d.report(ctx, task)
}

// report waits for a subagent, and fails unless it completes.
func (d Desk) report(ctx context.Context, task api.Task) (_ api.Task, err error) {
	own := d.Turn.Own()
	if task, err = own.AwaitTask(ctx, task.ID); err != nil {
		if end, ok := errors.AsType[*session.End](err); !ok || end.Reason != api.ReasonStopped { // else it is interrupted by itself
			_, _ = d.Stop(context.WithoutCancel(ctx), own, task.ID, "the call that started it was stopped") // the first error says more
		}
		return task, err
	}
	if task.Status != api.TaskCompleted {
		err = fmt.Errorf("the subagent %s has %s: %s", task.ID, task.Status, render.Shorten(task.Result, 4<<10))
	}
	return task, err
}

func (d Desk) request() session.Request {
	return session.Request{Caller: d.Caller, Options: d.Options()}
}

// child describes a new session that can do nothing which this one cannot.
func (d Desk) child(ctx context.Context, o Order, name string, agent asset.Agent) (api.SessionCreated, error) {
	own, sub := d.Turn.Now(), api.Subagent{Type: name, Name: o.Name, Above: []string{d.Turn.Session.ID}, Denied: d.Denied, Mode: agent.Mode}
	if o.Mode == api.ModePlan {
		sub.Mode = o.Mode
	}
	if agent.Tools != nil {
		sub.Tools = toolNames(agent.Tools)
	}
	if slices.ContainsFunc(agent.Tools, func(rule string) bool { return strings.Contains(rule, "(") }) {
		sub.ToolRules = [][]string{agent.Tools}
	}
	if above := own.Subagent; above != nil {
		sub.ToolRules = slices.Concat(above.ToolRules, sub.ToolRules)
		sub.Above, sub.Denied, sub.Tools = slices.Concat(above.Above, sub.Above), slices.Concat(above.Denied, sub.Denied), common(sub.Tools, above.Tools)
	}
	created := api.SessionCreated{
		Cwd: own.Cwd, Workspace: own.Workspace, Worktree: own.Worktree, Subagent: &sub,
		Model: d.Model(cmp.Or(o.Model, agent.Model)), PermissionMode: sub.Mode.Within(d.Turn.Mode()),
	}
	if sub.Isolated = o.Isolation != "" || agent.Worktree; !sub.Isolated {
		return created, nil
	}
	if d.Turn.Mode() == api.ModePlan {
		return created, errors.New("a worktree cannot be made in plan mode; leave out isolation")
	}
	place, err := d.Isolate(ctx)
	created.Cwd, created.Workspace, created.Worktree = place.Cwd, place.Workspace, place.Worktree
	return created, err
}
