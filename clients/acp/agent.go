// Package acp serves the Agent Client Protocol, version 1, to an editor, as
// `luc acp` does. Its sessions are the daemon's, so other clients can share them.
package acp

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

const (
	protocolVersion = 1
	// grace is how long what was asked may take once the input has ended.
	grace = 10 * time.Second
)

// agent routes the editor's requests.
type agent struct {
	ctx     context.Context
	options sdk.Options
	daemon  *sdk.Client
	editor  *conn
	// working counts the requests that belong to no seat yet.
	working sync.WaitGroup

	mu    sync.Mutex
	forms bool // the editor can show elicitation forms
	seats map[string]*seat
}

// seat is the place of a session that the editor has named. Only the jobs of
// its lane touch the session, which is nil while that is not open.
type seat struct {
	lane
	id      string
	session *session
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
	a := &agent{ctx: ctx, options: o, daemon: daemon, editor: newConn(), seats: map[string]*seat{}}
	a.editor.command = o.Command()
	read := make(chan error, 1)
	go func() {
		_ = a.editor.out.Drain(out) // it fails when the editor has gone
		cancel()
	}()
	go func() {
		err := a.editor.serve(in, a.route)
		time.AfterFunc(grace, cancel)
		a.working.Wait()
		a.leaveAll()
		read <- err
	}()
	select {
	case err = <-read:
		a.editor.out.Close()
		<-ctx.Done()
	case <-ctx.Done():
		a.editor.out.Close()
		a.leaveAll()
	}
	return err
}

func (a *agent) leaveAll() {
	a.mu.Lock()
	seats := slices.Collect(maps.Values(a.seats))
	a.mu.Unlock()
	for _, seat := range seats {
		<-seat.do(func() {
			if seat.session != nil {
				seat.session.leave()
			}
		})
	}
}

// params holds the parameters of every method.
type params struct {
	ClientCapabilities    struct{ Elicitation struct{ Form *struct{} } }
	SessionID             string
	Cwd, Cursor           string
	MCPServers            []server
	AdditionalDirectories []string
	Prompt                []block
	ModeID, ConfigID      string
	Value                 string
}

// route runs on the reader, and so waits for nothing.
func (a *agent) route(r request) {
	var p params
	handle := a.handler(r.Method)
	if handle == nil {
		r.refuse(api.Errorf(api.CodeMethodNotFound, "there is no method %.80q", r.Method))
	} else if err := r.decode(&p); err != nil {
		r.refuse(err)
	} else {
		handle(r, p)
	}
}

type handler func(request, params)

func (a *agent) handler(method string) handler {
	switch method {
	case "initialize":
		return a.initialize
	case "authenticate":
		return func(r request, _ params) {
			r.refuse(invalid("luc has no login of its own; store a provider's key with `%s auth set PROVIDER`", a.options.Command()))
		}
	case "session/new":
		return a.apart(a.create)
	case "session/list":
		return a.apart(a.list)
	case "session/load", "session/resume":
		return a.seated(a.open)
	case "session/delete":
		return a.seated(a.delete)
	case "session/prompt":
		return a.inSession((*session).prompt)
	case "session/cancel":
		return a.inSession((*session).cancel)
	case "session/close":
		return a.inSession((*session).close)
	case "session/set_mode":
		return a.inSession((*session).setMode)
	case "session/set_config_option":
		return a.inSession((*session).setOption)
	}
	return nil
}

// The handlers that these three wrap answer the request, now or later, unless they return an error.

func (a *agent) apart(handle func(request, params) error) handler {
	return func(r request, p params) { a.working.Go(func() { r.refuse(handle(r, p)) }) }
}

func (a *agent) seated(handle func(*seat, request, params) error) handler {
	return func(r request, p params) {
		if p.SessionID == "" {
			r.refuse(invalid("%s needs a sessionId", r.Method))
			return
		}
		seat := a.seat(p.SessionID)
		seat.do(func() { r.refuse(handle(seat, r, p)) })
	}
}

func (a *agent) inSession(handle func(*session, request, params) error) handler {
	return a.seated(func(seat *seat, r request, p params) error {
		if seat.session == nil {
			return api.Errorf(api.CodeNotFound, "session %.80q is not open; load it, or start a new one", seat.id)
		}
		return handle(seat.session, r, p)
	})
}

func (a *agent) seat(id string) *seat {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.seats[id] == nil {
		a.seats[id] = &seat{id: id}
	}
	return a.seats[id]
}

func (a *agent) hasForms() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.forms
}

func (a *agent) initialize(r request, p params) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forms = p.ClientCapabilities.Elicitation.Form != nil
	yes, local := object{}, a.options.Remote == ""
	r.answer(object{
		"protocolVersion": protocolVersion,
		"agentInfo":       object{"name": "luc", "version": a.options.Client.Version},
		"authMethods":     []object{},
		"agentCapabilities": object{
			"loadSession":         true,
			"promptCapabilities":  object{"image": true, "embeddedContext": true},
			"mcpCapabilities":     object{"http": local, "sse": local},
			"sessionCapabilities": object{"list": yes, "resume": yes, "close": yes, "delete": yes, "additionalDirectories": yes},
		},
	})
}

func (p params) checkPlaces() error {
	for _, dir := range append([]string{p.Cwd}, p.AdditionalDirectories...) {
		if !filepath.IsAbs(dir) {
			return invalid("cwd and additionalDirectories must be absolute paths, and %.200q is not", dir)
		}
	}
	return nil
}

// dir returns the editor's directory, unless the options name one on another machine.
func (a *agent) dir(cwd string) string {
	if cwd != "" && a.options.Remote != "" && a.options.Dir != "" {
		return "."
	}
	return cwd
}

func (a *agent) create(r request, p params) error {
	if err := p.checkPlaces(); err != nil {
		return err
	}
	created, err := sdk.Call(a.ctx, a.daemon, api.SessionCreate, api.CreateParams{Cwd: a.dir(p.Cwd)})
	if err != nil {
		return err
	}
	seat := a.seat(created.ID)
	<-seat.do(func() { err = a.open(seat, r, p) })
	return err
}

func (a *agent) list(r request, p params) error {
	page, err := sdk.Call(a.ctx, a.daemon, api.SessionList, api.ListParams{Cwd: a.dir(p.Cwd), Cursor: p.Cursor})
	if err != nil {
		return err
	}
	sessions := []object{}
	for _, s := range page.Sessions {
		info := object{"sessionId": s.ID, "cwd": s.Cwd, "updatedAt": s.UpdatedAt}
		if title := titleOf(s); title != "" {
			info["title"] = title
		}
		sessions = append(sessions, info)
	}
	result := object{"sessions": sessions}
	if page.NextCursor != "" {
		result["nextCursor"] = page.NextCursor
	}
	r.answer(result)
	return nil
}

func titleOf(s api.Session) string { return render.Line(cmp.Or(s.Name, s.Title), 200) }

func (a *agent) delete(seat *seat, r request, _ params) error {
	if _, err := sdk.Call(a.ctx, a.daemon, api.SessionDelete, api.SessionRef{SessionID: seat.id}); err != nil {
		return err
	}
	if s := seat.session; s != nil {
		s.abandon(nil)
	}
	r.answer(object{})
	return nil
}
