// Package acp serves the Agent Client Protocol, version 1, to an editor, as
// `luc acp` does. Its sessions are the daemon's, so other clients can share them.
//
// An agent routes the editor's requests. Each open session has a thread, which shows
// the events; settings, which keep the editor's pickers in step; and interactions,
// which ask the user.
//
// The messages are types of coder/acp-go-sdk, except for those in messages.go. The
// connection is this package's own. That of the SDK stops at 10 MiB. A jsonrpc2.Conn
// hangs up on a malformed line, and wakes a caller on another goroutine, so a
// session/cancel could overtake the answer to an approval that came before it.
package acp

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	acpsdk "github.com/coder/acp-go-sdk"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

const (
	protocolVersion = 1
	// shutdownTimeout is how long the open requests may take once the input has ended.
	shutdownTimeout = 10 * time.Second
	// maxLabelWidth is the most characters in a title, or on a button.
	maxLabelWidth = 200
)

// agent routes the editor's requests.
type agent struct {
	ctx     context.Context
	options sdk.Options
	daemon  *sdk.Client
	editor  *conn
	// background counts the running requests that name no session.
	background sync.WaitGroup
	// editorHasForms says that the editor can show elicitation forms.
	editorHasForms atomic.Bool

	mu    sync.Mutex
	slots map[string]*slot
}

// Run serves an editor until its input or ctx ends. Turns that are running go on in the daemon.
func Run(ctx context.Context, o sdk.Options, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	o.Capabilities = append(slices.Clip(o.Capabilities), api.CapabilityPresence)
	daemon, err := sdk.Dial(ctx, o)
	if err != nil {
		return err
	}
	defer daemon.Close()
	a := &agent{ctx: ctx, options: o, daemon: daemon, editor: newConn(o.Command()), slots: map[string]*slot{}}
	go func() {
		_ = a.editor.out.Drain(out) // Writing fails when the editor has gone.
		cancel()
	}()
	served := make(chan error, 1)
	go func() {
		err := a.editor.serve(in, a.route)
		time.AfterFunc(shutdownTimeout, cancel)
		a.background.Wait()
		a.leaveAll()
		served <- err
	}()
	select {
	case err := <-served:
		a.editor.out.Close()
		<-ctx.Done() // The context ends when the last message has been written.
		return err
	case <-ctx.Done():
		a.editor.out.Close()
		a.leaveAll()
		return nil
	}
}

// leaveAll leaves every open session, after the jobs that are queued for it.
func (a *agent) leaveAll() {
	a.mu.Lock()
	slots := slices.Collect(maps.Values(a.slots))
	a.mu.Unlock()
	for _, slot := range slots {
		<-slot.enqueue(func() {
			if slot.session != nil {
				slot.session.leave()
			}
		})
	}
}

func (a *agent) slot(sessionID string) *slot {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.slots[sessionID] == nil {
		a.slots[sessionID] = &slot{sessionID: sessionID}
	}
	return a.slots[sessionID]
}

// route runs on the goroutine that reads the editor's messages, so it must not wait for anything.
func (a *agent) route(r request) {
	handle := a.handlerFor(r.Method)
	if handle == nil {
		r.replyIfError(api.Errorf(api.CodeMethodNotFound, "there is no method %.80q", r.Method))
		return
	}
	var p params
	if err := r.decode(&p); err != nil {
		r.replyIfError(err)
		return
	}
	r.replyIfError(handle(r, p))
}

// A handler either returns an error, or replies to the request, now or later.
type handler func(request, params) error

func (a *agent) handlerFor(method string) handler {
	switch method {
	case acpsdk.AgentMethodInitialize:
		return a.initialize
	case acpsdk.AgentMethodAuthenticate:
		return a.authenticate
	case acpsdk.AgentMethodSessionNew:
		return a.inBackground(a.createSession)
	case acpsdk.AgentMethodSessionList:
		return a.inBackground(a.listSessions)
	case acpsdk.AgentMethodSessionLoad, acpsdk.AgentMethodSessionResume:
		return a.inSlot(a.openSession)
	case acpsdk.AgentMethodSessionDelete:
		return a.inSlot(a.deleteSession)
	case acpsdk.AgentMethodSessionPrompt:
		return a.inSession((*session).prompt)
	case acpsdk.AgentMethodSessionCancel:
		return a.inSession((*session).cancel)
	case acpsdk.AgentMethodSessionClose:
		return a.inSession((*session).close)
	case acpsdk.AgentMethodSessionSetMode:
		return a.inSession((*session).setMode)
	case acpsdk.AgentMethodSessionSetConfigOption:
		return a.inSession((*session).setConfigOption)
	}
	return nil
}

// inBackground runs a handler on a goroutine of its own.
func (a *agent) inBackground(handle handler) handler {
	return func(r request, p params) error {
		a.background.Go(func() { r.replyIfError(handle(r, p)) })
		return nil
	}
}

// inSlot runs a handler as a job in the slot of the session that the request names.
func (a *agent) inSlot(handle func(*slot, request, params) error) handler {
	return func(r request, p params) error {
		if p.SessionID == "" {
			return invalidParams("%s needs a sessionId", r.Method)
		}
		slot := a.slot(p.SessionID)
		slot.enqueue(func() { r.replyIfError(handle(slot, r, p)) })
		return nil
	}
}

// inSession is inSlot for a handler that needs the session to be open.
func (a *agent) inSession(handle func(*session, request, params) error) handler {
	return a.inSlot(func(slot *slot, r request, p params) error {
		if slot.session == nil {
			return api.Errorf(api.CodeNotFound, "session %.80q is not open; load it, or start a new one", slot.sessionID)
		}
		return handle(slot.session, r, p)
	})
}

func (a *agent) initialize(r request, p params) error {
	a.editorHasForms.Store(p.ClientCapabilities.Elicitation.Form != nil)
	local := a.options.Remote == ""
	r.reply(initializeResponse{
		ProtocolVersion: protocolVersion,
		AgentInfo:       acpsdk.Implementation{Name: "luc", Version: a.options.Client.Version},
		AuthMethods:     []acpsdk.AuthMethod{},
		AgentCapabilities: agentCapabilities{
			LoadSession: true,
			Prompt:      acpsdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			MCP:         mcpCapabilities{HTTP: local, SSE: local},
			Session: acpsdk.SessionCapabilities{
				List:                  &acpsdk.SessionListCapabilities{},
				Resume:                &acpsdk.SessionResumeCapabilities{},
				Close:                 &acpsdk.SessionCloseCapabilities{},
				Delete:                &acpsdk.SessionDeleteCapabilities{},
				AdditionalDirectories: &acpsdk.SessionAdditionalDirectoriesCapabilities{},
			},
		},
	})
	return nil
}

func (a *agent) authenticate(request, params) error {
	return invalidParams("luc has no login of its own; store a provider's key with `%s auth set PROVIDER`", a.options.Command())
}

func (a *agent) createSession(r request, p params) error {
	if err := checkDirectories(p); err != nil {
		return err
	}
	created, err := sdk.Call(a.ctx, a.daemon, api.SessionCreate, api.CreateParams{Cwd: a.daemonDir(p.Cwd)})
	if err != nil {
		return err
	}
	slot := a.slot(created.ID)
	<-slot.enqueue(func() { err = a.openSession(slot, r, p) })
	return err
}

func (a *agent) listSessions(r request, p params) error {
	page, err := sdk.Call(a.ctx, a.daemon, api.SessionList, api.ListParams{Cwd: a.daemonDir(p.Cwd), Cursor: p.Cursor})
	if err != nil {
		return err
	}
	response := acpsdk.ListSessionsResponse{NextCursor: nilIfEmpty(page.NextCursor)}
	for _, s := range page.Sessions {
		response.Sessions = append(response.Sessions, acpsdk.SessionInfo{
			SessionId: acpsdk.SessionId(s.ID),
			Cwd:       s.Cwd,
			Title:     nilIfEmpty(titleOf(s)),
			UpdatedAt: new(s.UpdatedAt.Format(time.RFC3339Nano)),
		})
	}
	r.reply(response)
	return nil
}

func (a *agent) deleteSession(slot *slot, r request, _ params) error {
	if _, err := sdk.Call(a.ctx, a.daemon, api.SessionDelete, api.SessionRef{SessionID: slot.sessionID}); err != nil {
		return err
	}
	if slot.session != nil {
		slot.session.abandon(nil)
	}
	r.reply(acpsdk.DeleteSessionResponse{})
	return nil
}

// daemonDir returns the directory that the daemon should use for the editor's cwd.
// A directory that the options name on another machine takes the place of cwd.
func (a *agent) daemonDir(cwd string) string {
	if cwd != "" && a.options.Remote != "" && a.options.Dir != "" {
		return "."
	}
	return cwd
}

func checkDirectories(p params) error {
	for _, dir := range append([]string{p.Cwd}, p.AdditionalDirectories...) {
		if !filepath.IsAbs(dir) {
			return invalidParams("cwd and additionalDirectories must be absolute paths, and %.200q is not", dir)
		}
	}
	return nil
}

func titleOf(s api.Session) string { return render.Line(cmp.Or(s.Name, s.Title), maxLabelWidth) }

func nilIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
