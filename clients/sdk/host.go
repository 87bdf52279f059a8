package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
)

// Handler runs a hosted tool or hook. Each request has a goroutine of its own. ctx ends when
// nobody waits for the answer any more. An error becomes the Error of the answer.
type Handler func(ctx context.Context, request api.HostRequest) (api.HostAnswer, error)

// Tool is a tool that this program serves.
type Tool struct {
	api.HostedTool
	Run Handler
}

// Hook is a hook that this program serves.
type Hook struct {
	api.HostedHook
	Run Handler
}

// Host is a named set of tools and hooks.
type Host struct {
	Name  string
	Tools []Tool
	Hooks []Hook
}

// Host serves tools and hooks for a session and its subagents, in place of any earlier set
// of the same name. When the client has lost the daemon, it connects again and registers them
// before it sends any other call, so a turn that it resumes finds them.
//
// Close leaves the registration in the session, where the tools then fail and the guards
// block. A program that is done calls Unhost first.
func (c *Client) Host(ctx context.Context, session string, host Host) error {
	found, err := Call(ctx, c, api.SessionGet, api.SessionRef{SessionID: session}) // Requests carry the whole id.
	if err != nil {
		return err
	}
	key := hostKey{sessionID: found.ID, name: host.Name}
	previous := c.hosts.swap(key, host)
	if _, err := Call(ctx, c, api.SessionHost, host.params(found.ID)); err != nil {
		c.hosts.swap(key, previous)
		return err
	}
	c.keepConnected()
	return nil
}

// Unhost removes a set of tools and hooks from a session, whoever has registered it.
func (c *Client) Unhost(ctx context.Context, session, name string) error {
	return c.Host(ctx, session, Host{Name: name})
}

// keepConnected makes the client connect again as soon as it loses the daemon, and not only
// at its next call, since a host waits for requests without making calls.
func (c *Client) keepConnected() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || c.stopReconnecting != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	c.stopReconnecting = stop
	go c.reconnectAfterEachLoss(ctx, c.conn)
}

func (c *Client) reconnectAfterEachLoss(ctx context.Context, conn *rpcConn) {
	const pause = 50 * time.Millisecond // A daemon that keeps dying is not started in a tight loop.
	for {
		<-conn.rpc.DisconnectNotify()
		err := sleep(ctx, pause)
		if err == nil {
			conn, err = c.liveConn(ctx, conn)
		}
		if err != nil {
			if ctx.Err() == nil {
				c.options.notify("this program's tools and hooks are not served until its next call: %v", err)
			}
			return
		}
	}
}

func (h Host) params(sessionID string) api.HostParams {
	params := api.HostParams{SessionRef: api.SessionRef{SessionID: sessionID}, Hosting: api.Hosting{Host: h.Name}}
	for _, tool := range h.Tools {
		params.Tools = append(params.Tools, tool.HostedTool)
	}
	for _, hook := range h.Hooks {
		params.Hooks = append(params.Hooks, hook.HostedHook)
	}
	return params
}

// handler returns what runs a request, or nil.
func (h Host) handler(request api.HostRequest) Handler {
	for _, tool := range h.Tools {
		if request.Tool != "" && tool.Name == request.Tool {
			return tool.Run
		}
	}
	for _, hook := range h.Hooks {
		if request.Hook != "" && hook.ID == request.Hook {
			return hook.Run
		}
	}
	return nil
}

type hostKey struct{ sessionID, name string }

// hostTable holds what a client serves. It outlives the client's connections.
type hostTable struct {
	mu    sync.Mutex
	hosts map[hostKey]Host
}

// swap stores a host, or removes it if it is empty, and returns the host that was there.
func (t *hostTable) swap(key hostKey, host Host) Host {
	t.mu.Lock()
	defer t.mu.Unlock()
	previous := t.hosts[key]
	delete(t.hosts, key)
	if len(host.Tools)+len(host.Hooks) > 0 {
		t.hosts[key] = host
	}
	return previous
}

// register registers every host on a new connection. It fails only if the connection is of no
// use. A session that has gone meanwhile must not keep the client from its other work.
func (t *hostTable) register(ctx context.Context, conn *rpcConn, o Options) error {
	t.mu.Lock()
	hosts := maps.Clone(t.hosts)
	t.mu.Unlock()
	for key, host := range hosts {
		err := callOn(ctx, conn, api.SessionHost, host.params(key.sessionID))
		switch {
		case ctx.Err() != nil || api.CodeOf(err) == api.CodeUnavailable:
			return causeOr(ctx, err)
		case api.CodeOf(err) == api.CodeNotFound:
			t.swap(key, Host{})
		case err != nil:
			o.notify("the tools and hooks %q could not be registered again: %v", key.name, err)
		}
	}
	return nil
}

func (t *hostTable) run(ctx context.Context, request api.HostRequest) (api.HostAnswer, error) {
	t.mu.Lock()
	handler := t.hosts[hostKey{sessionID: request.SessionID, name: request.Host}].handler(request)
	t.mu.Unlock()
	if handler == nil {
		return api.HostAnswer{}, fmt.Errorf("the program no longer serves %s%s", request.Tool, request.Hook)
	}
	return handler(ctx, request)
}

// startHosted runs a host/request. It is called on the read loop, so a host/cancel that follows finds the request.
func (c *rpcConn) startHosted(ctx context.Context, params json.RawMessage) {
	var request api.HostRequest
	if json.Unmarshal(params, &request) != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	c.hosted.Store(request.RequestID, cancel)
	go func() {
		defer c.hosted.Delete(request.RequestID)
		defer cancel()
		answer, err := c.hosts.run(ctx, request)
		if err != nil {
			answer = api.HostAnswer{Error: err.Error()}
		}
		if ctx.Err() != nil {
			return
		}
		reply := api.HostAnswerParams{HostRequestRef: api.HostRequestRef{RequestID: request.RequestID}, HostAnswer: answer}
		if err := callOn(ctx, c, api.HostAnswerRequest, reply); err != nil {
			// The answer may be too large or no JSON, and the daemon must not go on waiting for it.
			reply.HostAnswer = api.HostAnswer{Error: "the program's answer could not be passed on: " + err.Error()}
			_ = callOn(ctx, c, api.HostAnswerRequest, reply)
		}
	}()
}

func (c *rpcConn) cancelHosted(params json.RawMessage) {
	var ref api.HostRequestRef
	if json.Unmarshal(params, &ref) != nil {
		return
	}
	stored, _ := c.hosted.Load(ref.RequestID)
	if cancel, ok := stored.(context.CancelFunc); ok {
		cancel()
	}
}

// callOn makes a call on one connection, and never repeats it.
func callOn[P any](ctx context.Context, conn *rpcConn, method api.Method[P, api.Empty], params P) error {
	encoded, err := api.Encode(params)
	if err != nil {
		return err
	}
	return conn.call(ctx, method.Name, encoded, &api.Empty{})
}
