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
	// maxActions is how many actions may wait their turn. Beyond that, the rest of the
	// program's output waits too.
	maxActions    = 64
	actionTimeout = 10 * time.Minute
)

// action is a client_action that a program has sent.
type action struct {
	text json.RawMessage
	// header has only Kind and Blocking set. protocol.Perform decodes and checks the rest.
	header api.ClientAction
	done   chan struct{}
}

// actionQueue holds a process's client actions. They are performed one at a time, apart
// from its other output, and may finish a moment after the process has ended.
type actionQueue struct {
	// waiting is closed by readOutput, and drained is closed after its last action.
	waiting chan action
	drained chan struct{}
	ctx     context.Context
	cancel  context.CancelFunc
	// blocking counts the blocking actions that are queued or under way.
	blocking atomic.Int32
	// lastDone is the done channel of the latest action. Only readOutput's goroutine uses it.
	lastDone <-chan struct{}
}

func newActionQueue() *actionQueue {
	ctx, cancel := context.WithCancel(context.Background())
	return &actionQueue{waiting: make(chan action, maxActions), drained: make(chan struct{}), ctx: ctx, cancel: cancel}
}

// doneSoFar returns a channel that is closed when the actions queued so far are done. It
// returns nil if there were none, or if one of them blocks and so may take long.
func (q *actionQueue) doneSoFar() <-chan struct{} {
	if q.blocking.Load() > 0 {
		return nil
	}
	return q.lastDone
}

func (p *process) queueAction(text gjson.Result) error {
	if err := p.host.manifest.require("client_actions", "a client_action"); err != nil {
		return err
	}
	a := action{
		text:   json.RawMessage(text.Raw),
		header: api.ClientAction{Kind: text.Get("kind").Str, Blocking: text.Get("blocking").Bool()},
		done:   make(chan struct{}),
	}
	p.actions.lastDone = a.done
	if a.header.Blocking {
		p.actions.blocking.Add(1)
	}
	select {
	case p.actions.waiting <- a:
		return nil
	case <-p.alive.Done():
		return p.alive.Err()
	}
}

func (p *process) performActions() {
	defer close(p.actions.drained)
	for a := range p.actions.waiting {
		if p.actions.ctx.Err() == nil {
			if result := p.perform(a); result != nil {
				p.sendLine(result)
			}
		}
		close(a.done)
	}
}

// perform returns the client_result line, or nil after a panic.
func (p *process) perform(a action) []byte {
	defer rescue.To(p.fail)
	ctx, cancel := context.WithTimeout(p.actions.ctx, actionTimeout)
	defer cancel()
	if a.header.Blocking {
		defer p.actions.blocking.Add(-1)
	}
	if protocol.MayWaitForPerson(a.header) {
		resume := p.requests.pause(a.header.IsDialog(), cancel)
		defer resume()
	}
	return protocol.Perform(ctx, p.host.session, p.host.manifest.ID, a.text, nil)
}
