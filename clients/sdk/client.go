// Package sdk is the Go client of luc. It starts the daemon when needed, makes
// typed calls, and follows a session's events across restarts of the daemon.
package sdk

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
)

// maxAttempts is how often in a row a call or an attachment is tried when the daemon keeps going away.
const maxAttempts = 20

var errClientClosed = errors.New("the client is closed")

// Client makes calls. It is safe for concurrent use, and connects again when it
// has lost the daemon.
type Client struct {
	options Options
	hosts   *hostTable

	// dialing holds a token while a goroutine connects. Unlike a mutex, it lets
	// the other goroutines give up when their contexts end.
	dialing chan struct{}

	mu   sync.Mutex
	conn *rpcConn
	// spare is the socket that Preconnect has opened for the next Attach.
	spare  *Socket
	closed bool
	// stopReconnecting is set once the client hosts something.
	stopReconnecting context.CancelFunc
}

// Dial connects, and starts the daemon if none is running.
func Dial(ctx context.Context, o Options) (*Client, error) {
	socket, err := Connect(ctx, o)
	if err != nil {
		return nil, err
	}
	// Connect has just decided whether to replace the daemon. Later connections leave it alone.
	o.Build = api.Build{}
	o.keepDaemon = true
	if o.Notice != nil {
		o.Notice = withoutRepeats(o, socket.Daemon.Notices)
	}
	hosts := &hostTable{hosts: map[hostKey]Host{}}
	return &Client{options: o, hosts: hosts, conn: newRPCConn(socket, hosts), dialing: make(chan struct{}, 1)}, nil
}

// withoutRepeats wraps o.Notice so that it shows each text once, although every
// connection of a client reports the same. The notices that a remote link was lost
// and that it is back are the exception: each is shown again after the other.
func withoutRepeats(o Options, alreadyShown []string) func(string) {
	var shown sync.Map
	for _, text := range alreadyShown {
		shown.Store(text, true)
	}
	opposite := map[string]string{
		o.lostNotice(): o.backNotice(),
		o.backNotice(): o.lostNotice(),
	}
	return func(text string) {
		if _, repeated := shown.LoadOrStore(text, true); !repeated {
			shown.Delete(opposite[text])
			o.Notice(text)
		}
	}
}

// Options returns the options that the client connects with.
func (c *Client) Options() Options { return c.options }

// Close ends the connection, which cancels the turns that were started with
// CancelOnDisconnect. Streams are closed separately.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.stopReconnecting != nil {
		c.stopReconnecting()
	}
	if c.spare != nil {
		_ = c.spare.Close()
	}
	return c.conn.socket.Close()
}

// Call sends a request and waits for its result. A failure that the daemon
// reports is an *api.Error. If the daemon goes away first, a request that is safe
// to repeat is sent again, and any other fails with api.CodeUnavailable. A request
// that can have an idempotency key is given one, and so is always safe.
func Call[P, R any](ctx context.Context, c *Client, m api.Method[P, R], params P) (R, error) {
	repeatable := m.Repeatable
	if key := idempotencyKey(&params); key != nil {
		repeatable = true
		if *key == "" {
			*key = rand.Text()
		}
	}
	var result R
	encoded, err := api.Encode(params)
	if err != nil {
		return result, err
	}
	var conn *rpcConn
	for attempt := range maxAttempts {
		if err := backOff(ctx, attempt); err != nil {
			return result, err
		}
		failed := conn
		conn, err = c.liveConn(ctx, failed)
		if err != nil {
			return result, err
		}
		err = conn.call(ctx, m.Name, encoded, &result)
		if !repeatable || api.CodeOf(err) != api.CodeUnavailable {
			break
		}
	}
	return result, err
}

// idempotencyKey returns the address of the key in params, or nil if the method takes no key.
func idempotencyKey(params any) *string {
	switch p := params.(type) {
	case *api.CreateParams:
		return &p.IdempotencyKey
	case *api.StartParams:
		return &p.IdempotencyKey
	case *api.StartSessionParams:
		return &p.IdempotencyKey
	case *api.ResumeParams:
		return &p.IdempotencyKey
	}
	return nil
}

// backOff waits before the later attempts, so that a daemon that keeps answering
// "unavailable" has time to restart.
func backOff(ctx context.Context, attempt int) error {
	if attempt < 2 {
		return nil
	}
	return sleep(ctx, time.Duration(attempt)*5*time.Millisecond)
}

// liveConn returns a connection for a call, and connects again if it must. failed
// is the connection on which the call's previous attempt failed, or nil.
//
// A call that was under way when the daemon was stopped waits until someone else
// starts the daemon. A new call starts it.
func (c *Client) liveConn(ctx context.Context, failed *rpcConn) (*rpcConn, error) {
	if failed != nil && failed.daemonStopped.Load() {
		socket, err := connectAgain(ctx, c.options, daemonStopped)
		if err != nil {
			return nil, err
		}
		_ = socket.Close()
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	current, err := c.currentConn()
	if err != nil {
		return nil, err
	}
	if current != failed && current.alive() {
		return current, nil
	}
	reason := nothingLost
	if failed != nil && !failed.daemonStopped.Load() {
		reason = connectionDropped
	}
	socket, err := connectAgain(ctx, c.options, reason)
	if err != nil {
		return nil, err
	}
	conn := newRPCConn(socket, c.hosts)
	if err := c.hosts.register(ctx, conn, c.options); err != nil {
		_ = socket.Close() // The call then fails as after any loss, and its next attempt connects again.
	}
	return c.replaceConn(conn)
}

func (c *Client) currentConn() (*rpcConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClientClosed
	}
	return c.conn, nil
}

// replaceConn closes the current connection and makes conn the new one.
func (c *Client) replaceConn(conn *rpcConn) (*rpcConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		_ = conn.socket.Close()
		return nil, errClientClosed
	}
	_ = c.conn.socket.Close()
	c.conn = conn
	return c.conn, nil
}

// Preconnect opens the connection of the next Attach, which a program can do while
// it waits for a call. It is only a hint, and does nothing for a remote daemon.
func (c *Client) Preconnect(ctx context.Context) {
	places, err := c.options.places()
	if err != nil || c.options.Remote != "" {
		return
	}
	socket, err := openSocket(ctx, c.options, places)
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		_ = socket.Close()
		return
	}
	if c.spare != nil {
		_ = c.spare.Close()
	}
	c.spare = socket
}

// takeSpare hands over the socket that Preconnect has opened, or nil.
func (c *Client) takeSpare() *Socket {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	spare := c.spare
	c.spare = nil
	return spare
}
