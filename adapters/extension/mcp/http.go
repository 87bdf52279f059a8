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

// roundTripper carries the HTTP requests of one connection. It adds the credentials, and
// turns the answers that call for a login or a new session into errors.
type roundTripper struct {
	server  *server
	alive   context.Context
	network http.RoundTripper
	origin  *url.URL
	headers http.Header
}

func newRoundTripper(alive context.Context, s *server) (*roundTripper, error) {
	origin, err := url.Parse(s.URL)
	if err != nil || !isWebAddress(s.URL) || origin.Host == "" {
		return nil, errors.New("its url is not a valid http or https address")
	}
	headers := http.Header{"User-Agent": {"luc/" + s.pool.options.Version}}
	for name, value := range s.Headers {
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("its header %s holds a line break or a control character", name)
		}
		if value != "" {
			headers.Set(name, value)
		}
	}
	return &roundTripper{server: s, alive: alive, network: s.pool.options.Transport(s.facts.Getenv), origin: origin, headers: headers}, nil
}

// RoundTrip sends a request, which is cancelled when the connection ends. The exception is
// the DELETE that tells the server of that end.
func (r *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodDelete {
		return r.sendAuthorized(req)
	}
	ctx, cancel := context.WithCancel(req.Context())
	unwatch := context.AfterFunc(r.alive, cancel)
	release := func() {
		unwatch()
		cancel()
	}
	// The stream of notifications is optional, and a proxy may hold its headers back for ever.
	optional := req.Method == http.MethodGet && r.server.Type == streamable && req.Header.Get("Last-Event-ID") == ""
	if optional {
		timer := time.AfterFunc(streamWait, cancel)
		defer timer.Stop()
	}
	resp, err := r.sendAuthorized(req.WithContext(ctx))
	if err == nil && req.Method == http.MethodPost {
		err = checkSession(req, resp)
	}
	if err != nil {
		release()
		if optional { // This status tells the SDK that the server has no such stream.
			return &http.Response{StatusCode: http.StatusMethodNotAllowed, Header: http.Header{}, Body: http.NoBody}, nil
		}
		return nil, err
	}
	contentType := strings.ToLower(resp.Header.Get("Content-Type"))
	events := resp.StatusCode == http.StatusOK && strings.HasPrefix(contentType, "text/event-stream")
	messages := &protectedMessages{source: bufio.NewReader(resp.Body), events: events}
	resp.Body = &responseBody{Reader: messages, source: resp.Body, release: release}
	resp.ContentLength = -1
	return resp, nil
}

// sendAuthorized sends a request with the configured credentials, or else with the token
// of a login. A request to another origin gets no credentials.
func (r *roundTripper) sendAuthorized(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != r.origin.Scheme || !strings.EqualFold(req.URL.Host, r.origin.Host) {
		req = req.Clone(req.Context())
		req.Header.Del("Referer") // After a redirect this holds the server's URL, which may hold a key.
		return r.network.RoundTrip(req)
	}
	if r.headers.Get("Authorization") != "" || r.origin.User != nil {
		return r.send(req, "")
	}
	rejected := "" // A token that the server rejects is renewed once.
	for {
		token, err := r.server.pool.tokens.Token(req.Context(), r.network, r.server.URL, rejected)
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

// send sends a copy of a request, with the configured headers and with the token if there is one.
func (r *roundTripper) send(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // The SDK's bodies are in memory, so this cannot fail.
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
	refused := resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest
	if !refused || req.Header.Get("Mcp-Session-Id") == "" {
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

// responseBody releases the context of its request when it is closed.
type responseBody struct {
	io.Reader
	source  io.Closer
	release func()
}

func (b *responseBody) Close() error {
	defer b.release()
	return b.source.Close()
}
