package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// streamWait is how long a start waits for the optional stream of notifications.
const streamWait = 2 * time.Second

// remote is the way of a link's requests to a server: it adds the credentials, and
// turns the answers that call for a login or a new session into errors.
type remote struct {
	server  *server
	alive   context.Context
	network http.RoundTripper
	origin  *url.URL
	headers http.Header
}

func newRemote(alive context.Context, s *server) (*remote, error) {
	origin, err := url.Parse(s.URL)
	if err != nil || !isWebAddress(s.URL) || origin.Host == "" {
		return nil, errors.New("its url is not a valid http or https address")
	}
	r := &remote{s, alive, s.pool.options.Transport(s.facts.Getenv), origin, http.Header{"User-Agent": {"luc/" + s.pool.options.Version}}}
	for name, value := range s.Headers {
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("its header %s holds a line break or a control character", name)
		}
		if value != "" {
			r.headers.Set(name, value)
		}
	}
	return r, nil
}

// RoundTrip ends a request with the link, except the DELETE that takes leave.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodDelete {
		return r.authorized(req)
	}
	ctx, cancel := context.WithCancel(req.Context())
	unbind := context.AfterFunc(r.alive, cancel)
	release := func() { unbind(); cancel() }
	optional := req.Method == http.MethodGet && r.server.Type == streamable && req.Header.Get("Last-Event-ID") == ""
	if optional { // a proxy may hold its headers back for ever
		defer time.AfterFunc(streamWait, cancel).Stop()
	}
	resp, err := r.authorized(req.WithContext(ctx))
	if err == nil && req.Method == http.MethodPost {
		err = checkSession(req, resp)
	}
	switch {
	case err != nil && optional:
		release()
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Header: http.Header{}, Body: http.NoBody}, nil
	case err != nil:
		release()
		return nil, err
	}
	events := resp.StatusCode == http.StatusOK && strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
	resp.Body = &body{Reader: &protectedMessages{source: bufio.NewReader(resp.Body), events: events}, source: resp.Body, release: release}
	resp.ContentLength = -1
	return resp, nil
}

// authorized sends a request with the configured headers, and else with the token
// of a login, which is renewed once if the server rejects it.
func (r *remote) authorized(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != r.origin.Scheme || !strings.EqualFold(req.URL.Host, r.origin.Host) {
		req = req.Clone(req.Context())
		req.Header.Del("Referer") // after a redirect it holds the url, with any key in that
		return r.network.RoundTrip(req)
	}
	if r.headers.Get("Authorization") != "" || r.origin.User != nil {
		return r.send(req, "")
	}
	vault, rejected := r.server.pool.vault, ""
	for {
		token, err := vault.Token(req.Context(), r.network, r.server.URL, rejected)
		if err != nil {
			return nil, err
		}
		resp, err := r.send(req, token)
		if err != nil {
			return nil, err
		}
		challenge := resp.Header.Values("WWW-Authenticate")
		lacksScope := resp.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(challenge, ","), "insufficient_scope")
		if resp.StatusCode != http.StatusUnauthorized && !lacksScope {
			return resp, nil
		}
		resp.Body.Close()
		if lacksScope || token == "" || rejected != "" {
			if req.Method == http.MethodPost || r.server.Type == legacySSE {
				r.server.challenge.Store(&challenge)
			}
			return nil, errNeedsLogin
		}
		rejected = token
	}
}

func (r *remote) send(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // the SDK's bodies are bytes
	}
	for name, values := range r.headers {
		if req.Header[name] == nil {
			req.Header[name] = values
		}
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return r.network.RoundTrip(req)
}

// checkSession notices that a server has forgotten the session. The protocol says
// 404, but many servers say 400.
func checkSession(req *http.Request, resp *http.Response) error {
	if req.Header.Get("Mcp-Session-Id") == "" || resp.StatusCode != http.StatusNotFound && resp.StatusCode != http.StatusBadRequest {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound || bytes.Contains(bytes.ToLower(text), []byte("session id")) {
		return errSessionLost
	}
	resp.Body = io.NopCloser(bytes.NewReader(text))
	return nil
}

// body is a response whose request is released when it is closed.
type body struct {
	io.Reader
	source  io.Closer
	release func()
}

func (b *body) Close() error {
	defer b.release()
	return b.source.Close()
}
