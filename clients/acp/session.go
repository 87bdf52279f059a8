package acp

import (
	"context"
	"errors"
	"math"
	"slices"

	acpsdk "github.com/coder/acp-go-sdk"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// session joins one of the daemon's sessions to the editor. Except for follow, its
// methods run as jobs of its slot, so no event is handled before the call that
// caused the event has returned.
type session struct {
	daemon *sdk.Client
	editor *conn
	slot   *slot
	// ctx ends when the editor leaves the session.
	ctx  context.Context
	stop context.CancelFunc

	thread       *thread
	settings     *settings
	interactions *interactions
	mcpConfig    mcpConfigFile
	addDirs      []string
	// prompts are the editor's prompts that have not been answered, oldest first.
	prompts []*prompt
	// attachedClients counts the clients of the session, including this one.
	attachedClients int
}

// openSession serves session/new, session/load and session/resume. Only session/load shows the history.
func (a *agent) openSession(slot *slot, r request, p params) error {
	if err := checkDirectories(p); err != nil {
		return err
	}
	showHistory := r.Method == acpsdk.AgentMethodSessionLoad
	afterSeq := uint64(math.MaxInt64)
	if showHistory {
		afterSeq = 0
	}
	stream, err := a.daemon.Attach(a.ctx, slot.sessionID, afterSeq)
	if err != nil {
		return err
	}
	attached := stream.Attached
	s := a.newSession(slot, attached.Session, p.AdditionalDirectories)
	s.mcpConfig, err = newMCPConfigFile(a.options, attached.Session.ID, p.MCPServers)
	if err == nil && showHistory {
		err = s.replay(stream)
	}
	if err != nil {
		s.stop()
		_ = stream.Close()
		return err
	}
	if slot.session != nil {
		s.takeOver(slot.session)
	}
	slot.session = s

	// If the models cannot be listed, the first prompt says what is wrong.
	list, _ := sdk.Call(s.ctx, s.daemon, api.ModelList, api.ModelFilter{Cwd: attached.Session.Cwd})
	s.settings.models = list.Models
	modes := s.settings.modes()
	options := s.settings.configOptions()
	switch r.Method {
	case acpsdk.AgentMethodSessionNew:
		r.reply(acpsdk.NewSessionResponse{SessionId: s.thread.sessionID, Modes: modes, ConfigOptions: options})
	case acpsdk.AgentMethodSessionLoad:
		r.reply(acpsdk.LoadSessionResponse{Modes: modes, ConfigOptions: options})
	default:
		r.reply(acpsdk.ResumeSessionResponse{Modes: modes, ConfigOptions: options})
	}

	// The editor knows the session only from here on.
	if len(p.MCPServers) > 0 && a.options.Remote != "" {
		s.thread.notice("The editor's MCP servers are left out, since luc runs on another machine. Add them there with `luc mcp add`.")
	}
	s.sendCurrentState(attached)
	go s.follow(stream)
	return nil
}

func (a *agent) newSession(slot *slot, state api.Session, addDirs []string) *session {
	s := &session{daemon: a.daemon, editor: a.editor, slot: slot, addDirs: addDirs}
	s.ctx, s.stop = context.WithCancel(a.ctx)
	s.thread = newThread(a.editor, slot.sessionID, state.Cwd)
	s.thread.diffOfCall = s.diffOfCall
	s.settings = &settings{thread: s.thread, session: state}
	s.interactions = newInteractions(s, a.editorHasForms.Load)
	return s
}

// takeOver replaces old when the editor opens the same session again. The prompts
// of old still need their answers.
func (s *session) takeOver(old *session) {
	s.prompts = old.prompts
	old.prompts = nil
	old.stopFollowing()
	if s.mcpConfig.path == "" { // Otherwise the new servers overwrite the old servers.
		old.mcpConfig.erase()
	}
}

// sendCurrentState brings the editor up to date on a session that it has just opened.
func (s *session) sendCurrentState(attached api.Attached) {
	s.sendCommands()
	if attached.Session.Usage != (api.Usage{}) {
		s.settings.sendTitle()
		s.measureContext()
	}
	s.interactions.askPending(attached)
	for _, p := range s.prompts {
		s.checkForMissedEnd(p)
	}
}

// replay shows the history, without what has been rewound.
func (s *session) replay(stream *sdk.Stream) error {
	var history []api.Event
	last := stream.Session.LastSeq
	for event, err := range stream.Events(s.ctx) {
		if err != nil {
			return err
		}
		if event.Seq != 0 {
			history = append(history, event)
		}
		if event.Seq >= last {
			break
		}
	}
	for _, event := range withoutRewound(history) {
		payload, _ := event.Payload() // An event that does not decode is not shown.
		s.thread.show(event, payload, false)
	}
	return nil
}

// withoutRewound drops the events that a rewind has undone. It reads backwards,
// because a later rewind can undo an earlier rewind.
func withoutRewound(history []api.Event) []api.Event {
	var kept []api.Event
	upTo := uint64(math.MaxUint64)
	for _, event := range slices.Backward(history) {
		if event.Seq > upTo {
			continue
		}
		kept = append(kept, event)
		if event.Type == (api.SessionRewound{}).EventType() {
			payload, _ := event.Payload()
			if rewound, ok := payload.(api.SessionRewound); ok {
				upTo = rewound.ToSeq
			}
		}
	}
	slices.Reverse(kept)
	return kept
}

// follow queues a job for each event, no faster than the editor reads.
func (s *session) follow(stream *sdk.Stream) {
	defer stream.Close()
	cause := errors.New("the session was deleted")
	for event, err := range stream.Events(s.ctx) {
		if err != nil {
			cause = err
			break
		}
		s.editor.out.WaitForRoom()
		<-s.enqueue(func() { s.handleEvent(event) })
	}
	s.enqueue(func() {
		s.thread.notice("This thread has ended: " + cause.Error())
		s.abandon(cause)
	})
}

// enqueue queues a job in the slot. The job is skipped if the editor has left the session by then.
func (s *session) enqueue(job func()) <-chan struct{} {
	return s.slot.enqueue(func() {
		if s.ctx.Err() == nil {
			job()
		}
	})
}

func (s *session) handleEvent(event api.Event) {
	payload, _ := event.Payload() // An event that does not decode is not shown.
	ownPrompt := s.promptOf(event.TurnID)
	s.thread.show(event, payload, ownPrompt != nil)
	s.settings.handleEvent(event, payload)
	s.interactions.handleEvent(payload)
	switch p := payload.(type) {
	case api.Presence:
		s.attachedClients = p.Clients
	case api.TurnEnded:
		s.turnEnded(ownPrompt, p)
	}
}

func (s *session) ref() api.SessionRef { return api.SessionRef{SessionID: s.settings.session.ID} }

func (s *session) diffOfCall(callID string) (api.Diff, error) {
	return sdk.Call(s.ctx, s.daemon, api.SessionDiff, api.DiffParams{SessionRef: s.ref(), CallID: callID})
}

// sendCommands sends the list of slash commands. It fetches the list in the background,
// because MCP servers may have to start for it. If that fails, the next prompt says
// what is wrong.
func (s *session) sendCommands() {
	extras, err := s.mcpConfig.write()
	if err != nil {
		return
	}
	params := api.RuntimeParams{SessionID: s.ref().SessionID, Extras: extras}
	go func() {
		list, err := sdk.Call(s.ctx, s.daemon, api.CommandList, params)
		if err == nil {
			s.enqueue(func() { s.thread.showCommands(list.Commands) })
		}
	}()
}

// measureContext asks the daemon how full the context window is, and tells the editor.
func (s *session) measureContext() {
	breakdown, err := sdk.Call(s.ctx, s.daemon, api.SessionContext, api.ContextParams{SessionID: s.ref().SessionID})
	if err == nil {
		s.settings.noteMeasurement(breakdown)
	}
}

func (s *session) setMode(r request, p params) error {
	if err := s.changeOption(optionMode, p.ModeID); err != nil {
		return err
	}
	r.reply(acpsdk.SetSessionModeResponse{})
	return nil
}

func (s *session) setConfigOption(r request, p params) error {
	if err := s.changeOption(p.ConfigID, p.Value); err != nil {
		return err
	}
	r.reply(acpsdk.SetSessionConfigOptionResponse{ConfigOptions: s.settings.configOptions()})
	return nil
}

func (s *session) changeOption(id, value string) error {
	update, err := s.settings.updateFor(id, value)
	if err != nil {
		return err
	}
	updated, err := sdk.Call(s.ctx, s.daemon, api.SessionUpdate, update)
	if err != nil {
		return err
	}
	s.settings.setSession(updated)
	return nil
}

// close stops the editor's own prompts. The session's processes end too, unless
// another client is attached or has a turn in the session.
func (s *session) close(r request, _ params) error {
	if err := s.cancelPrompts(); err != nil {
		return err
	}
	current, err := sdk.Call(s.ctx, s.daemon, api.SessionGet, s.ref())
	if err != nil {
		return err
	}
	unused := s.attachedClients <= 1 && current.Status == api.StatusIdle && current.Queued == 0
	if unused {
		if _, err := sdk.Call(s.ctx, s.daemon, api.SessionClose, s.ref()); err != nil {
			return err
		}
	}
	s.abandon(nil)
	r.reply(acpsdk.CloseSessionResponse{})
	return nil
}

// abandon ends the open tool calls and prompts, and leaves the session. The prompts
// fail with cause or, if that is nil, count as cancelled.
func (s *session) abandon(cause error) {
	s.thread.failOpenCalls()
	s.answerAllPrompts(cause)
	s.leave()
}

// leave lets go of the session without answering its prompts.
func (s *session) leave() {
	s.stopFollowing()
	s.mcpConfig.erase()
	s.slot.session = nil
}

func (s *session) stopFollowing() {
	s.stop()
	s.interactions.withdrawAll()
}
