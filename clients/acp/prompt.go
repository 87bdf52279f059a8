package acp

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// prompt is a session/prompt that waits for its turn to end.
type prompt struct {
	request   request
	start     api.StartParams
	turnID    string
	cancelled bool
	// resumes counts how often in a row the turn was resumed without a reply from the model.
	resumes int
}

// prompt starts a turn. The request is answered when the turn ends.
func (s *session) prompt(r request, p params) error {
	start, err := startParams(p.Prompt)
	if err != nil {
		return err
	}
	start.SessionRef = s.ref()
	start.IdempotencyKey = rand.Text()
	start.AddDirs = s.addDirs
	start.Extras, err = s.mcpConfig.write()
	if err != nil {
		return err
	}
	turn, err := sdk.Call(s.ctx, s.daemon, api.TurnStart, start)
	if err != nil {
		return err
	}
	s.prompts = append(s.prompts, &prompt{request: r, start: start, turnID: turn.TurnID})
	s.thread.noteOwnPrompt()
	return nil
}

// promptOf returns the editor's prompt that a turn belongs to, or nil.
func (s *session) promptOf(turnID string) *prompt {
	for _, p := range s.prompts {
		if p.turnID == turnID {
			return p
		}
	}
	return nil
}

// cancel stops the editor's prompts or, if the editor has no prompts, the turn that it is watching.
func (s *session) cancel(r request, _ params) error {
	var err error
	if len(s.prompts) > 0 {
		err = s.cancelPrompts()
	} else if turnID := s.settings.runningTurn(); turnID != "" {
		err = s.cancelTurn(turnID)
	}
	if err != nil {
		s.thread.notice("The turn could not be cancelled: " + err.Error())
		return err
	}
	r.reply(struct{}{}) // The editor may have sent the notification as a request.
	return nil
}

// cancelPrompts begins with the newest prompt, so that no queued prompt gets to start.
func (s *session) cancelPrompts() error {
	for _, p := range slices.Backward(s.prompts) {
		if err := s.cancelTurn(p.turnID); err != nil {
			return err
		}
		p.cancelled = true
	}
	return nil
}

func (s *session) cancelTurn(turnID string) error {
	_, err := sdk.Call(s.ctx, s.daemon, api.TurnCancel, api.CancelParams{SessionRef: s.ref(), TurnID: turnID})
	return err
}

// turnEnded handles the end of any turn. ownPrompt is nil if the turn is another client's.
func (s *session) turnEnded(ownPrompt *prompt, ended api.TurnEnded) {
	if ended.Reason == api.ReasonStopped {
		// No call may be made here, because it would start the daemon again.
		s.answerAllPrompts(errors.New("the luc daemon was stopped; send a prompt to go on"))
		return
	}
	if ownPrompt != nil {
		s.resumeOrAnswer(ownPrompt, ended)
	}
	if ended.Reason.Accident() {
		s.reclaimQueued(ownPrompt)
	}
}

// resumeOrAnswer resumes the turn of a prompt if it ended by accident, and otherwise answers the prompt.
func (s *session) resumeOrAnswer(p *prompt, ended api.TurnEnded) {
	if ended.Requests > 0 {
		p.resumes = 0
	}
	if ended.Reason.Accident() && !p.cancelled && p.resumes < run.MaxCrashes {
		s.resume(p)
		return
	}
	if ended.Status == api.TurnCompleted {
		if s.settings.session.Usage != (api.Usage{}) {
			s.measureContext()
		}
		if strings.HasPrefix(p.start.Prompt, "/") { // A command may have added or removed commands.
			s.sendCommands()
		}
	}
	reason, err := stopReason(ended)
	s.answerPrompt(p, reason, err)
}

// resume goes on with a turn whose daemon has died.
func (s *session) resume(p *prompt) {
	turn, err := sdk.Call(s.ctx, s.daemon, api.TurnResume, api.ResumeParams{SessionRef: s.ref(), TurnID: p.turnID})
	if err != nil {
		s.answerPrompt(p, "", fmt.Errorf("the luc daemon died, and the turn could not be resumed: %s", err.Error()))
		return
	}
	p.turnID = turn.TurnID
	p.resumes++
}

// reclaimQueued repeats the requests for prompts that a crash left in the queue,
// which hands the new daemon this client's environment.
func (s *session) reclaimQueued(except *prompt) {
	for _, p := range slices.Clone(s.prompts) {
		if p == except {
			continue
		}
		if _, err := sdk.Call(s.ctx, s.daemon, api.TurnStart, p.start); err != nil {
			s.answerPrompt(p, "", err)
		}
	}
}

// checkForMissedEnd is for a prompt from before the session was opened again. The new
// stream may have begun after the prompt's turn ended, so the daemon is asked for the end.
func (s *session) checkForMissedEnd(p *prompt) {
	if s.settings.runningTurn() == p.turnID {
		return
	}
	params := api.WaitParams{SessionRef: s.ref(), TurnID: p.turnID}
	go func() {
		ended, err := sdk.Call(s.ctx, s.daemon, api.TurnWait, params)
		s.enqueue(func() {
			if s.promptOf(params.TurnID) == nil {
				return // The stream has brought the end after all.
			}
			if err != nil {
				s.answerPrompt(p, "", err)
				return
			}
			s.resumeOrAnswer(p, ended)
		})
	}()
}

// answerAllPrompts fails every prompt with err or, if that is nil, ends it as cancelled.
func (s *session) answerAllPrompts(err error) {
	for _, p := range slices.Clone(s.prompts) {
		s.answerPrompt(p, acpsdk.StopReasonCancelled, err)
	}
}

// answerPrompt sends err if that is set, and otherwise reason. A prompt that was
// cancelled never gets an error.
func (s *session) answerPrompt(p *prompt, reason acpsdk.StopReason, err error) {
	s.prompts = slices.DeleteFunc(s.prompts, func(other *prompt) bool { return other == p })
	switch {
	case p.cancelled:
		p.request.reply(acpsdk.PromptResponse{StopReason: acpsdk.StopReasonCancelled})
	case err != nil:
		p.request.replyIfError(err)
	default:
		p.request.reply(acpsdk.PromptResponse{StopReason: reason})
	}
}

// stopReason returns ACP's reason for the end of a turn, or an error if ACP has no such reason.
func stopReason(ended api.TurnEnded) (acpsdk.StopReason, error) {
	switch {
	case ended.Status == api.TurnCompleted:
		return acpsdk.StopReasonEndTurn, nil
	case ended.Status == api.TurnCancelled:
		return acpsdk.StopReasonCancelled, nil
	case ended.Status == api.TurnLimit:
		return acpsdk.StopReasonMaxTurnRequests, nil
	case ended.Reason == api.ReasonMaxTokens:
		return acpsdk.StopReasonMaxTokens, nil
	case ended.Reason == api.ReasonRefusal:
		return acpsdk.StopReasonRefusal, nil
	}
	return "", errors.New(ended.Error)
}
