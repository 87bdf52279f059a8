package task

import (
	"cmp"
	"context"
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

// Assignment is a task for a new subagent.
type Assignment struct {
	Description string `json:"description,omitempty" jsonschema:"A few words, for the user"`
	Prompt      string `json:"prompt"`
	Type        string `json:"subagent_type,omitempty"`
	Model       string `json:"model,omitempty"`
	Background  bool   `json:"run_in_background,omitempty" jsonschema:"Return at once; the report comes as a message"`
	Name        string `json:"name,omitempty" jsonschema:"Makes it a team member, in the background, that SendMessage reaches"`
	Isolation   string `json:"isolation,omitempty" enum:"worktree" jsonschema:"Work in a new git worktree of the last commit"`
	// Mode and Resume are what some models send by habit.
	Mode   api.PermissionMode `json:"mode" unlisted:"true"`
	Resume string             `json:"resume" unlisted:"true"`

	callID string
}

func (sp Spawner) agentTool() tool.Tool {
	const maxEach = 300
	about := aboutAgent
	for _, a := range sp.Types {
		description := strings.Join(strings.Fields(a.Description), " ")
		about += "\n- " + a.Name + ": " + render.Prefix(description, maxEach)
	}
	return tool.New(api.ToolSpec{Name: "Agent", Description: about}, func(env *tool.Env, o Assignment) (tool.Call, error) {
		name, _, err := sp.checkAssignment(o)
		o.callID = env.CallID
		return tool.Call{Effects: tool.Effects{Subject: name, AfterWrites: true}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			task, err := sp.Delegate(ctx, o)
			switch {
			case err != nil:
				return tool.Result{}, err
			case task.Background:
				return tool.Result{
					Pin: Pin + task.ID,
					Text: fmt.Sprintf("Started %s in the background: %s. Its report will come as a message, so there is no need to poll.",
						cmp.Or(task.Name, task.ID), task.Description),
				}, nil
			}
			return tool.Result{Text: fmt.Sprintf("%s\n\n(From %s; SendMessage can ask it more.)", task.Result, task.ID)}, nil
		}}, err
	})
}

// checkAssignment returns the type of agent that an assignment names.
func (sp Spawner) checkAssignment(o Assignment) (name string, agent asset.Agent, err error) {
	found, known := asset.Find(sp.Types, cmp.Or(o.Type, General), api.KindAgent)
	if found.Agent != nil {
		agent = *found.Agent
	}
	own := sp.Turn.Session.Subagent
	switch {
	case !known:
		var names []string
		for _, a := range sp.Types {
			names = append(names, a.Name)
		}
		err = fmt.Errorf("there is no subagent type %.80q; the types are %s", o.Type, strings.Join(names, ", "))
	case o.Resume != "":
		err = errors.New("use SendMessage to make an agent go on")
	case strings.TrimSpace(o.Prompt) == "":
		err = errors.New("prompt is empty")
	case own != nil && len(own.Above) >= sp.MaxDepth:
		err = fmt.Errorf("subagents may be nested %d deep, and you are at that limit; do the work yourself", sp.MaxDepth)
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
func (sp Spawner) Delegate(ctx context.Context, o Assignment) (task api.Task, err error) {
	name, agent, err := sp.checkAssignment(o)
	if err != nil {
		return task, err
	}
	own := sp.Turn.Own()
	task = api.Task{
		Kind: api.TaskAgent, Status: api.TaskRunning, Description: firstLine(cmp.Or(o.Description, o.Prompt)), AgentType: name, Name: o.Name,
		CallID: o.callID, Background: o.callID != "" && (o.Background || o.Name != "" || agent.Background),
	}
	if o.callID == "" {
		if earlier := sp.Turn.Journal.TakeAgent(task); earlier != nil { // a command is being resumed
			return sp.awaitReport(ctx, *earlier)
		}
	}
	if o.Isolation != "" || agent.Worktree { // so that none is made in vain
		if err := own.Tasks.CanAdd(task); err != nil {
			return task, err
		}
	}
	created, err := sp.describeChild(ctx, o, name, agent)
	if err != nil {
		return task, err
	}
	if created.Subagent.Isolated {
		task.Note = "it works on the branch " + created.Worktree.Branch
	}
	// As data, the prompt is never taken for a command.
	task, err = own.Family.StartSubagent(task, created, sp.request(), api.Input{Data: o.Prompt})
	if err != nil || task.Background {
		return task, err
	}
	return sp.awaitReport(ctx, task)
}

// awaitReport waits for a subagent, and fails unless it completes.
func (sp Spawner) awaitReport(ctx context.Context, task api.Task) (_ api.Task, err error) {
	own := sp.Turn.Own()
	task, err = own.Tasks.Await(ctx, task.ID)
	if err != nil {
		if end, ok := errors.AsType[*session.End](err); !ok || end.Reason != api.ReasonStopped { // else it is interrupted by itself
			_, _ = sp.Jobs.Stop(context.WithoutCancel(ctx), own, task.ID, "the call that started it was stopped") // the first error says more
		}
		return task, err
	}
	if task.Status != api.TaskCompleted {
		err = fmt.Errorf("the subagent %s has %s: %s", task.ID, task.Status, render.Shorten(task.Result, 4<<10))
	}
	return task, err
}

func (sp Spawner) request() session.Request {
	return session.Request{Caller: sp.Caller, Options: sp.Options()}
}

// describeChild describes a new session that can do nothing which this one cannot.
func (sp Spawner) describeChild(ctx context.Context, o Assignment, name string, agent asset.Agent) (api.SessionCreated, error) {
	own := sp.Turn.Now()
	sub := api.Subagent{Type: name, Name: o.Name, Above: []string{sp.Turn.Session.ID}, Denied: sp.Denied, Mode: agent.Mode}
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
		sub.Above = slices.Concat(above.Above, sub.Above)
		sub.Denied = slices.Concat(above.Denied, sub.Denied)
		sub.Tools = intersect(sub.Tools, above.Tools)
	}
	created := api.SessionCreated{
		Cwd: own.Cwd, Workspace: own.Workspace, Worktree: own.Worktree, Subagent: &sub,
		Model: sp.Model(cmp.Or(o.Model, agent.Model)), PermissionMode: sub.Mode.Within(sp.Turn.Mode()),
	}
	sub.Isolated = o.Isolation != "" || agent.Worktree
	if !sub.Isolated {
		return created, nil
	}
	if sp.Turn.Mode() == api.ModePlan {
		return created, errors.New("a worktree cannot be made in plan mode; leave out isolation")
	}
	place, err := sp.Isolate(ctx)
	created.Cwd = place.Cwd
	created.Workspace = place.Workspace
	created.Worktree = place.Worktree
	return created, err
}
