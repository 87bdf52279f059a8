package daemon

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

const maxAttachments = 20

// turnMethods start, follow and answer turns.
type turnMethods struct{ *caller }

func (m turnMethods) request(call *server.Call, d api.Delivery, options api.TurnOptions) session.Request {
	req := session.Request{Caller: m.caller, Options: options, Key: d.IdempotencyKey}
	mode, implied := options.PermissionMode.Canonical()
	req.Options.PermissionMode, req.Options.Approvals = mode, cmp.Or(implied, options.Approvals)
	if d.CancelOnDisconnect {
		req.Owner = call.Context
	}
	return req
}

func (m turnMethods) start(call *server.Call, p api.StartParams) (turn api.TurnRef, err error) {
	if strings.TrimSpace(p.Prompt) == "" && strings.TrimSpace(p.Data) == "" {
		return turn, api.Errorf(api.CodeInvalidParams, "prompt must hold some text")
	}
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		if err := m.checkPrompt(s.Summary(), p); err != nil {
			return err
		}
		images, err := m.storeImages(call, p.Attachments)
		if err != nil {
			return err
		}
		prompt := session.Prompt{Input: api.Input{Text: p.Prompt, Data: p.Data, Images: images}, WhenBusy: p.WhenBusy}
		turn.TurnID, err = s.Start(m.request(call, p.Delivery, p.TurnOptions), prompt)
		return err
	})
	return turn, err
}

// checkPrompt refuses an attachment that a rule guards, and a shell command with a secret in it.
func (m turnMethods) checkPrompt(s api.Session, p api.StartParams) error {
	name, _ := splitCommand(api.Input{Text: p.Prompt})
	if name != "shell" && len(p.Attachments) == 0 {
		return nil
	}
	t, err := m.terms(s, p.TurnOptions, true)
	if err != nil {
		return err
	}
	if name == "shell" && t.secrets.Redact(p.Prompt) != p.Prompt {
		return holdsSecret("/shell")
	}
	policy := t.policy()
	for _, attachment := range p.Attachments {
		if attachment.Path == "" {
			continue
		}
		if !filepath.IsAbs(attachment.Path) {
			return api.Errorf(api.CodeInvalidParams, "the path of an attachment must be absolute")
		}
		if rule := policy.GuardOf(t.places.Resolve(attachment.Path)); rule.Action != "" {
			return api.Errorf(api.CodeInvalidParams, "%s was not attached, and nothing was sent: %s; leave it out, or change that rule", attachment.Path, rule)
		}
	}
	return nil
}

func (m turnMethods) storeImages(call *server.Call, attachments []api.Attachment) (stored []api.Image, err error) {
	attachments = slices.DeleteFunc(slices.Clone(attachments), func(a api.Attachment) bool { return a.Data == nil && a.Path != "" })
	if len(attachments) > maxAttachments {
		return nil, api.Errorf(api.CodeOverLimit, "a prompt may have at most %d attachments", maxAttachments)
	}
	for i, attachment := range attachments {
		release, err := call.Reserve(images.Memory(attachment.Data))
		if err != nil {
			return nil, err
		}
		image, err := images.Fit(attachment.Data)
		release()
		if err != nil {
			return nil, api.Errorf(api.CodeInvalidParams, "attachment %s: %v", cmp.Or(attachment.Name, fmt.Sprint(i+1)), err)
		}
		blob, err := m.store.Blobs.Put(image.Data)
		if err != nil {
			return nil, err
		}
		stored = append(stored, api.Image{Blob: blob, MediaType: image.MediaType})
	}
	return stored, nil
}

func (m turnMethods) resume(call *server.Call, p api.ResumeParams) (turn api.TurnRef, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		turn.TurnID, err = s.Resume(m.request(call, p.Delivery, p.TurnOptions), p.TurnID)
		return err
	})
	return turn, err
}

func (m turnMethods) wait(call *server.Call, p api.WaitParams) (ended api.TurnEnded, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		ended, err = m.awaitEnd(call, s, p.TurnID)
		return err
	})
	return ended, err
}

func (m turnMethods) cancel(call *server.Call, p api.CancelParams) (turn api.TurnRef, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		if turn.TurnID, err = s.Cancel(p.TurnID, m.name+" asked for it"); err == nil && turn.TurnID != "" {
			_, err = m.awaitEnd(call, s, turn.TurnID)
		} else if err == nil && p.TurnID == "" {
			err = s.StopBelow(m.name + " asked for it")
		}
		return err
	})
	return turn, err
}

func (m turnMethods) awaitEnd(call *server.Call, s *session.Session, turnID string) (api.TurnEnded, error) {
	asOfNow := *m.caller // a later initialize changes the original
	if err := call.Yield(); err != nil {
		return api.TurnEnded{}, err
	}
	return s.Wait(call.Context, &asOfNow, turnID)
}

func (m turnMethods) pending(_ *server.Call, p api.ApprovalFilter) (pending api.Pending, err error) {
	if p.SessionID == "" {
		return m.sessions.Pending(), nil
	}
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		pending = s.Pending().Plus(m.sessions.PendingBelow(s.Summary().ID))
		return nil
	})
	return pending, err
}

func (m turnMethods) decide(_ *server.Call, p api.ApprovalAnswerParams) (api.Empty, error) {
	return api.Empty{}, m.sessions.WithAsker(p.ApprovalID, func(s *session.Session, id string) error {
		p.ApprovalID = id
		if p.Reason != "" {
			m.conceal(s)
		}
		answer, err := s.Decide(m.caller, p)
		if err != nil || p.Remember != api.ScopeProject {
			return err
		}
		if err := m.records.Change(s.Summary().Workspace, func(r *workspace.Record) { r.Remember(answer.Decision, answer.Rules) }); err != nil {
			return fmt.Errorf("the answer stands, but is remembered only for this session: %w", err)
		}
		return nil
	})
}

func (m turnMethods) answer(_ *server.Call, p api.QuestionAnswerParams) (api.Empty, error) {
	return api.Empty{}, m.sessions.WithAsker(p.QuestionID, func(s *session.Session, id string) error {
		p.QuestionID = id
		m.conceal(s)
		return s.Answer(m.caller, p)
	})
}
