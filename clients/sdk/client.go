package sdk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
)

// maxAttempts bounds how often in a row a call or a stream outlives a daemon.
const maxAttempts = 20

// Client makes calls. It is safe for concurrent use, and connects again when it
// has lost the daemon.
type Client struct {
	options Options

	dialing chan struct{} // holds a token while one goroutine connects
	mu      sync.Mutex
	link    *link
	spare   *Socket // for the next Attach
	closed  bool
}

// Dial connects, and starts the daemon if none is running.
func Dial(ctx context.Context, o Options) (*Client, error) {
	s, err := Connect(ctx, o)
	if err != nil {
		return nil, err
	}
	o.Build = api.Build{} // replacing the daemon was settled just now
	o.keepDaemon = true
	if o.Notice != nil {
		o.Notice = withoutRepeats(o, s.Daemon.Notices)
	}
	return &Client{options: o, link: newLink(s), dialing: make(chan struct{}, 1)}, nil
}

// withoutRepeats returns a Notice that says once what each connection of a client
// would say. Only the loss and the return of a link are news again, by turns.
func withoutRepeats(o Options, told []string) func(string) {
	var seen sync.Map
	for _, text := range told {
		seen.Store(text, true)
	}
	opposite := map[string]string{o.lostNotice(): o.backNotice(), o.backNotice(): o.lostNotice()}
	return func(text string) {
		if _, again := seen.LoadOrStore(text, true); !again {
			seen.Delete(opposite[text])
			o.Notice(text)
		}
	}
}

// Options returns those that the client connects with.
func (c *Client) Options() Options { return c.options }

// Close ends the connection, which cancels the turns that were started with
// CancelOnDisconnect. Streams are closed separately.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.spare != nil {
		_ = c.spare.Close()
	}
	return c.link.Close()
}

// Call sends a request and waits for its result. A failure that the daemon
// reports is an *api.Error. If the daemon goes away first, a request that is safe
// to repeat is sent again, and any other fails with api.CodeUnavailable. A request
// that can have an idempotency key is given one, and so is always safe.
func Call[P, R any](ctx context.Context, c *Client, m api.Method[P, R], params P) (result R, err error) {
	repeatable := m.Repeatable
	if key := idempotencyKey(&params); key != nil {
		repeatable, *key = true, cmp.Or(*key, rand.Text())
	}
	encoded, err := api.Encode(params)
	if err != nil {
		return result, err
	}
	var failed *link
	for attempt := range maxAttempts {
		if err := pause(ctx, attempt); err != nil {
			return result, err
		}
		l, connectErr := c.connected(ctx, failed)
		if connectErr != nil {
			return result, connectErr
		}
		if err = l.call(ctx, m.Name, encoded, &result); api.CodeOf(err) != api.CodeUnavailable || !repeatable {
			break
		}
		failed = l
	}
	return result, err
}

func idempotencyKey(params any) *string {
	switch p := params.(type) {
	case *api.CreateParams:
		return &p.IdempotencyKey
	case *api.StartParams:
		return &p.IdempotencyKey
	case *api.ResumeParams:
		return &p.IdempotencyKey
	}
	return nil
}

// pause gives a daemon that keeps saying "come again" time to start over.
func pause(ctx context.Context, attempt int) error {
	if attempt < 2 {
		return nil
	}
	return sleep(ctx, time.Duration(attempt)*5*time.Millisecond)
}

// connected returns a link that has not failed. A call that was under way when
// the daemon was stopped does not start it again; a new one does.
func (c *Client) connected(ctx context.Context, failed *link) (*link, error) {
	if failed != nil && failed.stopped.Load() {
		s, err := Reconnect(ctx, c.options, true)
		if err != nil {
			return nil, err
		}
		_ = s.Close()
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	current, err := c.swap(nil)
	if err != nil || current != failed && current.alive() {
		return current, err
	}
	s, err := connectAgain(ctx, c.options, false, failed != nil && !failed.stopped.Load())
	if err != nil {
		return nil, err
	}
	return c.swap(newLink(s))
}

// swap returns the current link, after replacing it with next if that is set.
func (c *Client) swap(next *link) (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if next != nil {
		_ = c.link.Close()
		c.link = next
	}
	if c.closed {
		_ = c.link.Close()
		return nil, errors.New("the client is closed")
	}
	return c.link, nil
}
