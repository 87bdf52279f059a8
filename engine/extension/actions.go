package extension

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

const (
	// maxCommandDepth bounds commands that run commands.
	maxCommandDepth = 8
	maxActionBytes  = 1 << 20
	maxActionDepth  = 64
)

// commandDepthKey is the key in a context of how many commands have run one another.
type commandDepthKey struct{}

// actions performs the client actions of one runtime's extensions. What needs no person
// is done here, so that it works with any client or none.
type actions struct{ runtime *Runtime }

// act is hook.Session.Act.
func (as actions) act(ctx context.Context, by string, action api.ClientAction) (api.ActionResult, error) {
	r := as.runtime
	action, err := as.check(action)
	if err != nil {
		return api.ActionResult{}, err
	}
	takesTime := action.IsDialog() || action.Kind == api.ActTool || action.Kind == api.ActCommand
	if !takesTime || action.Blocking {
		return as.perform(ctx, by, action)
	}
	background := context.WithValue(r.ctx, commandDepthKey{}, ctx.Value(commandDepthKey{}))
	go r.runtimes.contain(func() {
		if _, err := as.perform(background, by, action); err != nil && r.ctx.Err() == nil {
			r.Faults.report(api.Diagnostic{Message: fmt.Sprintf("%s of %s failed: %v", action.Kind, by, err)})
		}
	})
	return api.ActionResult{ActionID: action.ID, Accepted: true}, nil
}

// check returns the action with its defaults and without secrets.
func (as actions) check(action api.ClientAction) (api.ClientAction, error) {
	setup := as.runtime.Setup()
	var clean api.ClientAction
	text, err := api.Encode(action)
	fits := err == nil && len(text) <= maxActionBytes && !api.DeeperThan(text, maxActionDepth)
	if !fits || json.Unmarshal(setup.Secrets.RedactJSON(text), &clean) != nil {
		return clean, api.Errorf(api.CodeOverLimit, "an action may have at most 1 MiB of valid JSON")
	}
	if clean.ID == "" {
		clean.ID = rand.Text()
	}
	if clean.IsDialog() && len(clean.Options) == 0 {
		clean.Options = []api.ActionOption{{ID: "ok", Label: "OK", Primary: true}, {ID: "cancel", Label: "Cancel"}}
	}
	switch clean.Kind {
	case api.ActOpenView, api.ActRefreshView:
		if clean.ViewID != "" || clean.Kind == api.ActOpenView {
			_, err = setup.Assets.Lookup(clean.ViewID, api.KindView)
		}
	case api.ActCommand:
		_, err = setup.Assets.Lookup(clean.CommandID, api.KindCommand, api.KindSkill)
	case api.ActModal, api.ActConfirm, api.ActTool, api.ActHandoff, api.ActNote:
	default:
		err = api.Errorf(api.CodeInvalidParams, "there is no kind of action %.40q", clean.Kind)
	}
	return clean, err
}

func (as actions) perform(ctx context.Context, by string, action api.ClientAction) (api.ActionResult, error) {
	access := sessionAccess(as)
	result := api.ActionResult{ActionID: action.ID, Accepted: true}
	var err error
	switch action.Kind {
	case api.ActTool:
		var finished api.ToolFinished
		finished, err = access.invoke(ctx, by, action.ToolName, action.Arguments, false)
		if err == nil && finished.Status != api.ToolOK {
			err = errors.New(finished.Content)
		}
		result.Data = map[string]any{"tool_name": action.ToolName, "content": finished.Content, "metadata": finished.Metadata}
	case api.ActCommand:
		err = as.runCommand(ctx, action.CommandID, &result)
	default:
		err = access.withSession(func(s *session.Session) error {
			s.Conceal(as.runtime.Setup().Secrets)
			return as.show(ctx, s, api.ActionRequested{By: by, Action: action}, &result)
		})
	}
	return result, err
}

// show performs an action that is meant for the user's eyes.
func (as actions) show(ctx context.Context, s *session.Session, request api.ActionRequested, result *api.ActionResult) error {
	action := request.Action
	switch action.Kind {
	case api.ActNote:
		return s.Record(api.Note{Title: cmp.Or(action.Title, request.By), Text: action.Body, Render: cmp.Or(action.Render, "markdown")})
	case api.ActModal, api.ActConfirm:
		answer, err := s.Approvals.Dialog(ctx, request, presetAnswer(as.runtime.Setup(), action))
		result.ChoiceID = answer.ChoiceID
		result.Accepted = answer.ChoiceID != "" && answer.ChoiceID != "cancel"
		if action.Input.Enabled && answer.ChoiceID != "" {
			result.Data = map[string]any{"input": answer.Input}
		}
		return err
	case api.ActHandoff:
		id, err := as.handOff(s.Summary(), action)
		if err != nil {
			return err
		}
		request.ToSessionID = id
		result.Data = map[string]any{"session_id": id}
	}
	return s.Approvals.Announce(request)
}

// presetAnswer is for a session in which nobody is there to be asked, and nil for any
// other. Only a user who lets everything run unasked is taken to confirm.
func presetAnswer(setup Setup, dialog api.ClientAction) *api.ActionResolved {
	if cmp.Or(setup.Options.Approvals, setup.Session.Approvals) != api.ApprovalsDeny {
		return nil
	}
	answer := &api.ActionResolved{By: api.ByPolicy}
	if dialog.Kind == api.ActConfirm && setup.Session.PermissionMode == api.ModeAuto && !setup.PoliciesEnabled {
		primary := slices.IndexFunc(dialog.Options, func(o api.ActionOption) bool { return o.Primary })
		answer.ChoiceID = dialog.Options[max(0, primary)].ID
	}
	return answer
}

// runCommand runs a command that is an action at once, and queues any other as a prompt.
func (as actions) runCommand(ctx context.Context, name string, result *api.ActionResult) error {
	depth, _ := ctx.Value(commandDepthKey{}).(int)
	if depth == maxCommandDepth {
		return fmt.Errorf("commands have run one another %d times; one of them must be calling itself", depth)
	}
	found, err := as.runtime.Setup().Assets.Lookup(name, api.KindCommand, api.KindSkill)
	if err != nil {
		return err
	}
	if found.Command != nil && found.Command.Run != nil {
		expansion, err := found.Command.Run(context.WithValue(ctx, commandDepthKey{}, depth+1), as.runtime.Instances().Session, "")
		result.Data = map[string]any{"content": expansion.Output}
		return err
	}
	_, err = sessionAccess(as).startTurn(ctx, session.Prompt{Input: api.Input{Text: "/" + found.Name}, WhenBusy: api.BusyQueue}, false)
	return err
}

// handOff makes the session that a handoff leads to.
func (as actions) handOff(from api.Session, action api.ClientAction) (id string, err error) {
	sessions := as.runtime.runtimes.Sessions
	to, err := sessions.Create(api.SessionCreated{
		Cwd:            from.Cwd,
		Workspace:      from.Workspace,
		Model:          from.Model,
		PermissionMode: from.PermissionMode,
		Approvals:      from.Approvals,
		Origin:         api.OriginUser,
		ParentID:       from.ID,
	})
	text := strings.TrimSpace(cmp.Or(action.Handoff.Title, action.Title) + "\n\n" + action.Handoff.Body)
	if err != nil || text == "" {
		return to.ID, err
	}
	return to.ID, sessions.With(to.ID, func(s *session.Session) error {
		return s.Record(api.UserMessage{Text: text, Origin: api.FromHarness})
	})
}
