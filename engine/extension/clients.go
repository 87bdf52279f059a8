package extension

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"

	"github.com/luc-harness/luc/api"
)

// Client is the connection of a client that hosts tools or hooks.
type Client interface {
	// Notify sends a notification without waiting, or reports that there is no room for it.
	Notify(method string, params []byte) bool
}

// Clients carries requests to the clients that host tools and hooks, and their answers back. Its zero
// value is ready, and it is safe for concurrent use.
type Clients struct {
	mu      sync.Mutex
	serving map[hostKey]Client
	open    map[string]*openRequest
}

type hostKey struct{ sessionID, host string }

type openRequest struct {
	client Client
	// answer gets the client's, or is closed when the client has gone.
	answer chan api.HostAnswer
}

// Serve makes a client the one that is asked for a session's host. With nil, nobody is.
func (c *Clients) Serve(sessionID, host string, client Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.serving == nil {
		c.serving = map[hostKey]Client{}
		c.open = map[string]*openRequest{}
	}
	delete(c.serving, hostKey{sessionID, host})
	if client != nil {
		c.serving[hostKey{sessionID, host}] = client
	}
}

// Gone fails the requests that a client has left open, and all that follow until another serves in its place.
func (c *Clients) Gone(client Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.serving, func(_ hostKey, serving Client) bool { return serving == client })
	for id, request := range c.open {
		if request.client == client {
			close(request.answer)
			delete(c.open, id)
		}
	}
}

// Ask sends a request to the client that serves its host, and waits for the answer.
func (c *Clients) Ask(ctx context.Context, request api.HostRequest) (api.HostAnswer, error) {
	request.RequestID = rand.Text()
	params, err := api.Encode(request)
	if err != nil {
		return api.HostAnswer{}, err
	}
	open := c.add(request)
	if open == nil {
		return api.HostAnswer{}, fmt.Errorf("the client %s, which hosts it, is not connected; start that again, "+
			"or remove its tools and hooks with `luc sessions close %s`", request.Host, request.SessionID)
	}
	defer c.take(request.RequestID, open.client)
	if !open.client.Notify(api.HostRequestNotice.Name, params) {
		return api.HostAnswer{}, fmt.Errorf("the client %s, which hosts it, is not reading", request.Host)
	}
	select {
	case answer, answered := <-open.answer:
		if !answered {
			return answer, fmt.Errorf("the client %s, which hosts it, went away before it answered, so the outcome is unknown", request.Host)
		}
		return answer, nil
	case <-ctx.Done():
		ref, _ := api.Encode(api.HostRequestRef{RequestID: request.RequestID}) // a string
		open.client.Notify(api.HostCancelNotice.Name, ref)
		return api.HostAnswer{}, context.Cause(ctx)
	}
}

// add returns nil if nobody serves the request's host.
func (c *Clients) add(request api.HostRequest) *openRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	client := c.serving[hostKey{request.SessionID, request.Host}]
	if client == nil {
		return nil
	}
	open := &openRequest{client: client, answer: make(chan api.HostAnswer, 1)}
	c.open[request.RequestID] = open
	return open
}

// take removes and returns a request that was sent to a client, or nil.
func (c *Clients) take(id string, client Client) *openRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := c.open[id]
	if open == nil || open.client != client {
		return nil
	}
	delete(c.open, id)
	return open
}

// Answer passes on a client's answer to a request that it was sent.
func (c *Clients) Answer(client Client, p api.HostAnswerParams) error {
	open := c.take(p.RequestID, client)
	if open == nil {
		return api.Errorf(api.CodeNotFound, "no request %.80q waits for this connection; it was answered or cancelled", p.RequestID)
	}
	open.answer <- p.HostAnswer
	return nil
}
