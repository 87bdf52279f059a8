package methods

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/session"
)

const maxAttachments = 20

// Turns starts, follows and cancels turns.
type Turns struct {
	Registry *session.Registry
	Resolver *resolve.Resolver
	Agents   *agent.Builder
	Blobs    session.Blobs
}

// Route implements Group.
func (h *Turns) Route(r Routes) {
	Handle(r, api.TurnStart, h.start)
	Handle(r, api.TurnResume, h.resume)
	Handle(r, api.TurnWait, h.wait)
	Handle(r, api.TurnCancel, h.cancel)
	Handle(r, api.CommandRun, h.runCommand)
	Handle(r, api.SessionCompact, h.compact)
}

// start answers a command that needs no model here, past the session's queue.
func (h *Turns) start(call Call, p api.StartParams) (api.TurnRef, error) {
	if strings.TrimSpace(p.Prompt) == "" && strings.TrimSpace(p.Data) == "" {
		return api.TurnRef{}, api.Errorf(api.CodeInvalidParams, "prompt must hold some text")
	}
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.TurnRef, error) {
		if immediate := findImmediate(h.Resolver, call.Client, s.Summary(), p); immediate != nil {
			return immediate.run(call, s, p)
		}
		turnID, err := h.send(call, s, p)
		return api.TurnRef{TurnID: turnID}, err
	})
}

// send resolves all that a prompt's turn depends on, and hands both to the session.
func (h *Turns) send(call Call, s *session.Session, p api.StartParams) (turnID string, err error) {
	options, err := s.Turns.Complete(p.TurnOptions)
	if err != nil {
		return "", err
	}
	if name, _ := command.Split(api.Input{Text: p.Prompt}); name == command.Shell || name == command.Terminal || name == "compact" {
		// These do no task, so the session's checks of a task's result are not for them.
		options.Verify = p.Verify
		options.OutputSchema = p.OutputSchema
	}
	request := h.request(call, p.Delivery, options)
	summary := s.Summary()
	resolved, resolveErr := h.Resolver.ResolveForTurn(call.Client, summary, request.Options)
	var config *agent.Config
	if resolveErr == nil {
		config = resolved.Config()
		err = checkPrompt(resolved, p)
	} else if len(p.Attachments) > 0 {
		err = resolveErr
	}
	if err != nil {
		return "", err
	}
	stored, err := h.storeImages(call, p.Attachments)
	if err != nil {
		return "", err
	}
	request.Caller = h.Agents.Caller(call.Client).WithConfig(summary, request.Options, config, resolveErr)
	return s.Turns.Start(request, session.Prompt{Input: api.Input{Text: p.Prompt, Data: p.Data, Images: stored}, WhenBusy: p.WhenBusy})
}

func (h *Turns) request(call Call, d api.Delivery, options api.TurnOptions) session.Request {
	mode, impliedApprovals := options.PermissionMode.Canonical()
	options.PermissionMode = mode
	options.Approvals = cmp.Or(impliedApprovals, options.Approvals)
	request := session.Request{Caller: h.Agents.Caller(call.Client), Options: options, Key: d.IdempotencyKey}
	if d.CancelOnDisconnect {
		request.Owner = call.Context
	}
	return request
}

// checkPrompt refuses a shell command with a secret in it, and an attachment that a rule guards.
func checkPrompt(resolved *resolve.Resolved, p api.StartParams) error {
	name, _ := command.Split(api.Input{Text: p.Prompt})
	if (name == command.Shell || name == command.Terminal) && resolved.Secrets.Redact(p.Prompt) != p.Prompt {
		return agent.HoldsSecret("/" + name)
	}
	policy := sync.OnceValue(resolved.Policy)
	for _, attachment := range p.Attachments {
		if attachment.Path == "" {
			continue
		}
		if !filepath.IsAbs(attachment.Path) {
			return api.Errorf(api.CodeInvalidParams, "the path of an attachment must be absolute")
		}
		if rule := policy().GuardOf(resolved.Places.Resolve(attachment.Path)); rule.Action != "" {
			return api.Errorf(api.CodeInvalidParams,
				"%s was not attached, and nothing was sent: %s; leave it out, or change that rule", attachment.Path, rule)
		}
	}
	return nil
}

func (h *Turns) storeImages(call Call, attachments []api.Attachment) ([]api.Image, error) {
	onlyNamed := func(a api.Attachment) bool { return a.Data == nil && a.Path != "" }
	attachments = slices.DeleteFunc(slices.Clone(attachments), onlyNamed)
	if len(attachments) > maxAttachments {
		return nil, api.Errorf(api.CodeOverLimit, "a prompt may have at most %d attachments", maxAttachments)
	}
	var stored []api.Image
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
		blob, err := h.Blobs.Put(image.Data)
		if err != nil {
			return nil, err
		}
		stored = append(stored, api.Image{Blob: blob, MediaType: image.MediaType})
	}
	return stored, nil
}

func (h *Turns) resume(call Call, p api.ResumeParams) (api.TurnRef, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.TurnRef, error) {
		turnID, err := s.Turns.Resume(h.request(call, p.Delivery, p.TurnOptions), p.TurnID)
		return api.TurnRef{TurnID: turnID}, err
	})
}

func (h *Turns) wait(call Call, p api.WaitParams) (api.TurnEnded, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.TurnEnded, error) { return h.awaitEnd(call, s, p.TurnID) })
}

func (h *Turns) awaitEnd(call Call, s *session.Session, turnID string) (api.TurnEnded, error) {
	if err := call.Yield(); err != nil {
		return api.TurnEnded{}, err
	}
	return s.Turns.Wait(call.Context, h.Agents.Caller(call.Client), turnID)
}

// cancel stops the subagents of a session that has no turn to stop.
func (h *Turns) cancel(call Call, p api.CancelParams) (api.TurnRef, error) {
	why := call.Client.Name + " asked for it"
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.TurnRef, error) {
		turnID, err := s.Turns.Cancel(p.TurnID, why)
		switch {
		case err != nil:
		case turnID != "":
			_, err = h.awaitEnd(call, s, turnID)
		case p.TurnID == "":
			err = s.Family.StopSubagents(why)
		}
		return api.TurnRef{TurnID: turnID}, err
	})
}

// runCommand is start for a prompt that must be a command.
func (h *Turns) runCommand(call Call, p api.RunParams) (api.TurnRef, error) {
	s, err := h.Registry.Summary(p.SessionID)
	if err != nil {
		return api.TurnRef{}, err
	}
	name := strings.TrimPrefix(p.Name, "/")
	if resolved, err := h.Resolver.Resolve(call.Client, s, p.TurnOptions); err == nil { // else start says what is wrong
		if known, _ := command.IsCommand(resolved.Assets.Registry, api.Input{Text: "/" + name}); !known {
			_, err := command.Find(resolved.Assets.Registry, name)
			return api.TurnRef{}, err
		}
	}
	prompt := strings.TrimSpace("/" + name + " " + p.Arguments)
	return h.start(call, api.StartParams{SessionRef: p.SessionRef, Prompt: prompt, Delivery: p.Delivery, TurnOptions: p.TurnOptions})
}

func (h *Turns) compact(call Call, p api.CompactParams) (api.Session, error) {
	return summaryAfter(h.Registry, p.SessionID, func(s *session.Session) error {
		turnID, err := h.send(call, s, api.StartParams{Prompt: "/compact " + p.Instructions, WhenBusy: api.BusyReject})
		if err != nil {
			return err
		}
		ended, err := h.awaitEnd(call, s, turnID)
		if err == nil && ended.Status != api.TurnCompleted {
			return errors.New(ended.Error)
		}
		return err
	})
}
