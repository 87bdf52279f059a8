// Package mode is the tools with which the model changes how and where its own
// session works, or speaks to its user in passing.
package mode

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// EnterPlan returns EnterPlanMode.
func EnterPlan(t *session.Turn) tool.Tool {
	enter := tool.New(api.ToolSpec{
		Name:        "EnterPlanMode",
		Description: "Switches to plan mode, in which nothing can be changed until the user approves your plan. For large or unclear tasks.",
	}, func(*tool.Env, struct{}) (tool.Call, error) {
		return tool.Call{Effects: tool.Effects{Ordered: true, AfterWrites: true}, Run: func(context.Context, io.Writer) (tool.Result, error) {
			t.Record(api.SessionUpdated{Planning: new(true)})
			return tool.Result{Text: "Plan mode is on."}, nil
		}}, nil
	})
	enter.Deferred = true
	enter.Audience = tool.MainSession
	return enter
}

// ExitPlan returns ExitPlanMode.
func ExitPlan(t *session.Turn) tool.Tool {
	type input struct {
		Plan string `json:"plan" jsonschema:"Markdown"`
	}
	exit := tool.New(api.ToolSpec{
		Name:        "ExitPlanMode",
		Description: "Only in plan mode: shows the user your plan, and ends that mode if they approve.",
	}, func(_ *tool.Env, in input) (tool.Call, error) {
		switch {
		case t.Mode() != api.ModePlan:
			return tool.Call{}, errors.New("the session is not in plan mode; go on with the work")
		case strings.TrimSpace(in.Plan) == "":
			return tool.Call{}, errors.New("plan is empty")
		}
		_, next := afterPlan(t)
		consent := "the plan is ready; approving it goes on in the mode " + string(next)
		effects := tool.Effects{Ordered: true, AfterWrites: true, EndsPlan: true, Consent: consent}
		return tool.Call{Effects: effects, Run: func(context.Context, io.Writer) (tool.Result, error) {
			update, _ := afterPlan(t) // the answer may have chosen a mode
			t.Record(update)
			return tool.Result{Text: "The user has approved this plan. Carry it out.\n\n" + in.Plan, Pin: "plan"}, nil
		}}, nil
	})
	exit.Deferred = true
	exit.Audience = tool.MainSession
	return exit
}

// afterPlan returns to the mode that planning interrupted, or else to the one that asks.
func afterPlan(t *session.Turn) (api.SessionUpdated, api.PermissionMode) {
	if chosen := t.ChosenMode(); chosen != api.ModePlan {
		return api.SessionUpdated{Planning: new(false)}, chosen
	}
	return api.SessionUpdated{PermissionMode: api.ModeDefault, Approvals: t.Now().Approvals}, api.ModeDefault
}

// Announce is the intervention that tells the model when plan mode begins and ends.
func Announce(_ context.Context, t *session.Turn) error {
	const pin = "mode"
	if t.Mode() == api.ModePlan {
		loop.Pin(t, pin, "Plan mode is on: you can look, but change nothing. "+
			"If the task needs changes, work out a plan and present it by calling ExitPlanMode, or ToolSearch with that tool, "+
			"with the input {\"plan\": \"...\"}.")
	} else if t.Conversation.Pinned(pin) != "" {
		loop.Pin(t, pin, "Plan mode is off.")
	}
	return nil
}
