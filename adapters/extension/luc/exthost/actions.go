package exthost

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

const (
	// maxActions may wait their turn. Beyond that, the program's output waits too.
	maxActions    = 64
	actionTimeout = 10 * time.Minute
)

type action struct {
	text json.RawMessage
	head api.ClientAction // Kind and Blocking
	done chan struct{}
}

// actions are a process's client actions. They are performed one at a time, apart
// from its other output, and outlast it for a moment.
type actions struct {
	queue    chan action // closed by the reader
	done     chan struct{}
	ctx      context.Context
	cancel   context.CancelFunc
	blocking atomic.Int32    // how many of those queued or under way are
	last     <-chan struct{} // the reader's own
}

func (a *actions) init() {
	a.queue, a.done = make(chan action, maxActions), make(chan struct{})
	a.ctx, a.cancel = context.WithCancel(context.Background())
}

// earlier returns what is closed when the actions so far are done, or nil if that
// may take long.
func (a *actions) earlier() <-chan struct{} {
	if a.blocking.Load() > 0 {
		return nil
	}
	return a.last
}

func (p *process) enqueue(text gjson.Result) error {
	if err := p.require("client_actions", "a client_action"); err != nil {
		return err
	}
	next := action{json.RawMessage(text.Raw), api.ClientAction{Kind: text.Get("kind").Str, Blocking: text.Get("blocking").Bool()}, make(chan struct{})}
	if p.actions.last = next.done; next.head.Blocking {
		p.actions.blocking.Add(1)
	}
	select {
	case p.actions.queue <- next:
		return nil
	case <-p.alive.Done():
		return p.alive.Err()
	}
}

func (p *process) act() {
	defer close(p.actions.done)
	for next := range p.actions.queue {
		if p.actions.ctx.Err() == nil {
			if result := p.perform(next); result != nil {
				p.sendLine(result)
			}
		}
		close(next.done)
	}
}

func (p *process) perform(a action) []byte {
	defer rescue.To(p.fail)
	ctx, cancel := context.WithTimeout(p.actions.ctx, actionTimeout)
	defer cancel()
	if a.head.Blocking {
		defer p.actions.blocking.Add(-1)
		if a.head.IsDialog() || a.head.Kind == api.ActTool { // a tool may need an approval
			defer p.requests.hold(a.head.IsDialog(), cancel)()
		}
	}
	return protocol.Perform(ctx, p.session, p.ID, a.text, nil)
}
