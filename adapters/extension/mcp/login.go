package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/luc-harness/luc/adapters/extension/mcp/internal/oauth"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// Login starts an OAuth login and returns the address to open. With params.LoginID it
// waits until the browser has come back, or finishes with params.Redirect. A call that
// waits and a call that finishes may be under way at once.
func (p *Pool) Login(ctx context.Context, session hook.Session, def Definition, params api.LoginParams) (api.Login, error) {
	s := p.acquire(newSessionEnv(session.Workspace, session.Facts()).launch(def))
	defer p.release(s)
	var login api.Login
	var err error
	if params.LoginID == "" {
		login, err = p.beginLogin(ctx, s)
	} else {
		login, err = p.finishLogin(ctx, params)
	}
	if _, known := errors.AsType[*api.Error](err); err == nil || known {
		return login, err
	}
	if ctx.Err() != nil {
		return login, ctx.Err()
	}
	return login, api.Errorf(api.CodeUnavailable, "the login to %s failed: %v", s.title(), s.publicError(err))
}

func (p *Pool) beginLogin(ctx context.Context, s *server) (api.Login, error) {
	if s.Type == stdio {
		return api.Login{}, api.Errorf(api.CodeInvalidParams, "%s is a program on this machine, and has no login; "+
			"give it its keys through env", s.title())
	}
	if s.unsetErr != nil {
		return api.Login{}, s.unsetErr
	}
	roundTripper, err := newRoundTripper(ctx, s)
	if err != nil {
		return api.Login{}, err
	}
	if roundTripper.headers.Get("Authorization") != "" {
		return api.Login{}, api.Errorf(api.CodeInvalidParams, "%s has an Authorization header, which a login would not replace; "+
			"take that out of %s first", s.title(), s.Source)
	}
	challenge, err := p.challenge(ctx, s)
	if err != nil {
		return api.Login{}, err
	}
	flow, err := p.tokens.Begin(ctx, p.alive, oauth.Login{
		URL:       s.URL,
		Challenge: challenge,
		Network:   roundTripper.network,
		Client:    oauth.Client(s.OAuth),
		Scopes:    s.Scopes,
		Succeeded: func() { p.loggedIn(s.URL) },
	})
	if err != nil {
		return api.Login{}, err
	}
	id := rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.logins, func(_ string, old *oauth.Flow) bool { return time.Now().After(old.Expires) })
	p.logins[id] = flow
	return api.Login{LoginID: id, URL: flow.URL}, nil
}

// challenge returns the WWW-Authenticate headers with which the server's URL last refused
// a request, in any session. They say where to log in, and for which scopes.
func (p *Pool) challenge(ctx context.Context, s *server) ([]string, error) {
	s.resetBackoff()
	if _, err := s.connect(ctx); err != nil && !needsLogin(err) {
		return nil, err
	}
	if challenge := s.challenge.Load(); challenge != nil {
		return *challenge, nil
	}
	for _, other := range p.servers.All() {
		if challenge := other.challenge.Load(); challenge != nil && other.URL == s.URL {
			return *challenge, nil
		}
	}
	return nil, nil
}

// loggedIn starts the servers at a URL again, so that the sessions that lack their tools get them.
func (p *Pool) loggedIn(url string) {
	for _, s := range p.servers.All() {
		if s.URL == url {
			s.challenge.Store(nil)
			s.resetBackoff()
			_, _ = s.start() // A failure shows in the server's status.
		}
	}
}

func (p *Pool) finishLogin(ctx context.Context, params api.LoginParams) (api.Login, error) {
	p.mu.Lock()
	flow := p.logins[params.LoginID]
	p.mu.Unlock()
	if flow == nil {
		return api.Login{}, api.Errorf(api.CodeNotFound, "that login is over; run `luc mcp login %s` again", params.Name)
	}
	if params.Redirect != "" {
		if err := flow.Deliver(params.Redirect); err != nil {
			return api.Login{}, api.Errorf(api.CodeInvalidParams, "%v", err)
		}
	}
	err := flow.Wait(ctx)
	return api.Login{LoginID: params.LoginID, Done: err == nil}, err
}
