package daemon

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
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/session"
)

// maxActionDepth bounds commands that run commands.
const maxActionDepth = 8

type actionDepth struct{}

// act performs a client action. What needs no person is done here, so that it
// works with any client or none.
func (at *attendant) act(ctx context.Context, by string, action api.ClientAction) (result api.ActionResult, err error) {
	if action, err = at.checkAction(action); err != nil {
		return result, err
	}
	result = api.ActionResult{ActionID: action.ID, Accepted: true}
	waits := action.IsDialog() || action.Kind == api.ActTool || action.Kind == api.ActCommand
	if !waits || action.Blocking {
		return result, at.perform(ctx, by, action, &result)
	}
	go at.contain(func() {
		if err := at.perform(context.WithValue(at.ctx, actionDepth{}, ctx.Value(actionDepth{})), by, action, new(api.ActionResult)); err != nil && at.ctx.Err() == nil {
			at.faults.report(api.Diagnostic{Message: fmt.Sprintf("%s of %s failed: %v", action.Kind, by, err)})
		}
	})
	return result, nil
}

// checkAction returns the action with its defaults and without secrets.
func (at *attendant) checkAction(action api.ClientAction) (clean api.ClientAction, err error) {
	const maxBytes, maxDepth = 1 << 20, 64
	t := at.patron().terms
	text, err := api.Encode(action)
	if err != nil || len(text) > maxBytes || api.DeeperThan(text, maxDepth) || json.Unmarshal(t.secrets.RedactJSON(text), &clean) != nil {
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
			_, err = t.find(clean.ViewID, api.KindView)
		}
	case api.ActCommand:
		_, err = t.find(clean.CommandID, api.KindCommand, api.KindSkill)
	case api.ActModal, api.ActConfirm, api.ActTool, api.ActHandoff, api.ActNote:
	default:
		err = api.Errorf(api.CodeInvalidParams, "there is no kind of action %.40q", clean.Kind)
	}
	return clean, err
}

func (at *attendant) perform(ctx context.Context, by string, action api.ClientAction, result *api.ActionResult) error {
	request := api.ActionRequested{By: by, Action: action}
	switch action.Kind {
	case api.ActTool:
		finished, err := at.invoke(ctx, by, action.ToolName, action.Arguments, false)
		if err == nil && finished.Status != api.ToolOK {
			err = errors.New(finished.Content)
		}
		result.Data = map[string]any{"tool_name": action.ToolName, "content": finished.Content, "metadata": finished.Metadata}
		return err
	case api.ActCommand:
		return at.runCommand(ctx, action.CommandID, result)
	}
	return at.sessions.With(at.id, func(s *session.Session) (err error) {
		s.Conceal(at.patron().terms.secrets)
		switch action.Kind {
		case api.ActNote:
			return s.Record(api.Note{Title: cmp.Or(action.Title, by), Text: action.Body, Render: cmp.Or(action.Render, "markdown")})
		case api.ActModal, api.ActConfirm:
			answer, err := s.Dialog(ctx, request, at.presetAnswer(action))
			if result.ChoiceID, result.Accepted = answer.ChoiceID, answer.ChoiceID != "" && answer.ChoiceID != "cancel"; action.Input.Enabled && answer.ChoiceID != "" {
				result.Data = map[string]any{"input": answer.Input}
			}
			return err
		case api.ActHandoff:
			if request.ToSessionID, err = at.handOff(s.Summary(), action); err != nil {
				return err
			}
			result.Data = map[string]any{"session_id": request.ToSessionID}
		}
		return s.Announce(request)
	})
}

// presetAnswer is for a session in which nobody is there to be asked. Only a user
// who lets everything run unasked is taken to confirm.
func (at *attendant) presetAnswer(dialog api.ClientAction) *api.ActionResolved {
	p := at.patron()
	if cmp.Or(p.options.Approvals, p.session.Approvals) != api.ApprovalsDeny {
		return nil
	}
	answer := &api.ActionResolved{By: api.ByPolicy}
	if dialog.Kind == api.ActConfirm && at.facts().Mode == api.ModeAuto && p.terms.UI.ApprovalsMode != config.ByPolicy {
		answer.ChoiceID = dialog.Options[max(0, slices.IndexFunc(dialog.Options, func(o api.ActionOption) bool { return o.Primary }))].ID
	}
	return answer
}

// runCommand does one that is an action at once, and queues one that is a prompt.
func (at *attendant) runCommand(ctx context.Context, name string, result *api.ActionResult) error {
	depth, _ := ctx.Value(actionDepth{}).(int)
	if depth == maxActionDepth {
		return fmt.Errorf("commands have run one another %d times; one of them must be calling itself", depth)
	}
	found, err := at.patron().terms.find(name, api.KindCommand, api.KindSkill)
	if command := found.Command; command != nil && command.Run != nil {
		expansion, err := command.Run(context.WithValue(ctx, actionDepth{}, depth+1), at.crew.Load().session, "")
		result.Data = map[string]any{"content": expansion.Output}
		return err
	}
	if err == nil {
		_, err = at.startTurn(ctx, api.Input{Text: "/" + found.Name}, api.BusyQueue, false)
	}
	return err
}

// handOff makes the session that a handoff leads to.
func (at *attendant) handOff(from api.Session, action api.ClientAction) (id string, err error) {
	to, err := at.sessions.Create(api.SessionCreated{
		Cwd: from.Cwd, Workspace: from.Workspace, Model: from.Model, PermissionMode: from.PermissionMode, Approvals: from.Approvals, Origin: api.OriginUser, ParentID: from.ID,
	})
	text := strings.TrimSpace(cmp.Or(action.Handoff.Title, action.Title) + "\n\n" + action.Handoff.Body)
	if err != nil || text == "" {
		return to.ID, err
	}
	return to.ID, at.sessions.With(to.ID, func(s *session.Session) error { return s.Record(api.UserMessage{Text: text, Origin: api.FromHarness}) })
}
