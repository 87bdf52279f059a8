package exthost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
)

// maxTimeouts is how many timeouts in a row make a process count as hung.
const maxTimeouts = 3

var errNoAnswer = errors.New("did not answer")

// request is a message that waits for the program's reply.
type request struct {
	id    string
	reply chan reply
	clock protocol.Clock
	// resumeClock is set while the clock is paused.
	resumeClock func()
	// cancelAction, if set, cancels the action that began while this request was open.
	cancelAction func()
}

type reply struct {
	kind string
	line []byte
	// earlierActions, if set, is closed when the actions that came before the reply are done.
	earlierActions <-chan struct{}
}

// ask sends a request and decodes the reply into answer. The reply's type must be replyKind.
func (p *process) ask(ctx context.Context, message object, timeout time.Duration, replyKind string, answer any) error {
	r := p.requests.add()
	limited, cancel := r.clock.WithTimeout(ctx, timeout)
	defer cancel()
	message["request_id"] = r.id
	p.flush(message)
	select {
	case got := <-r.reply:
		return p.decodeReply(got, replyKind, answer)
	case <-limited.Done():
	case <-p.alive.Done():
	}
	if !p.requests.abandon(r) { // The reply came just in time.
		return p.decodeReply(<-r.reply, replyKind, answer)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	m := p.host.manifest
	if p.alive.Err() != nil {
		return fmt.Errorf("the host %s failed: %s", m.ID, m.redact(context.Cause(p.alive).Error()))
	}
	if hung := p.requests.countTimeout(); hung {
		p.fail(fmt.Errorf("it left %d requests in a row unanswered", maxTimeouts))
	}
	return fmt.Errorf("the host %s %w within %v", m.ID, errNoAnswer, timeout)
}

func (p *process) decodeReply(got reply, kind string, answer any) error {
	if got.earlierActions != nil {
		// A note must be recorded before the result that follows it.
		waitAtMost(got.earlierActions, p.host.limits.settle)
	}
	id := p.host.manifest.ID
	if got.kind != kind {
		return fmt.Errorf("the host %s answered with a %s where a %s was due", id, got.kind, kind)
	}
	if err := json.Unmarshal(got.line, answer); err != nil {
		return fmt.Errorf("the host %s sent a malformed %s: %w", id, kind, protocol.Explain(err))
	}
	return nil
}

// openRequests holds the requests that a process has yet to answer.
type openRequests struct {
	mu       sync.Mutex
	lastID   int
	byID     map[string]*request
	timeouts int // This counts the timeouts since the last reply.
	inDialog bool
}

func (o *openRequests) add() *request {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastID++
	r := &request{id: fmt.Sprint("req_", o.lastID), reply: make(chan reply, 1)}
	if o.inDialog {
		r.resumeClock = r.clock.Pause()
	}
	if o.byID == nil {
		o.byID = map[string]*request{}
	}
	o.byID[r.id] = r
	return r
}

// deliver hands a reply to its request. A reply that nobody waits for is dropped, but it
// still shows that the process is not hung.
func (o *openRequests) deliver(id string, got reply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timeouts = 0
	if r := o.byID[id]; r != nil {
		delete(o.byID, id)
		r.reply <- got
	}
}

// abandon gives up a request, and reports whether it was still open. A running action is
// cancelled with the last of the requests that may have caused it.
func (o *openRequests) abandon(r *request) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byID[r.id] == nil {
		return false
	}
	delete(o.byID, r.id)
	for _, other := range o.byID {
		if other.cancelAction != nil {
			return true
		}
	}
	if r.cancelAction != nil {
		r.cancelAction()
	}
	return true
}

// countTimeout reports whether the process is hung. A timeout does not count while another
// request is open, because the process may just be busy with that request.
func (o *openRequests) countTimeout() (hung bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.byID) == 0 {
		o.timeouts++
	}
	return o.timeouts >= maxTimeouts
}

// pause stops the clocks of the open requests while an action blocks. A dialog stops the
// clocks of later requests too. A tool.run must not, because it may itself wait for them.
func (o *openRequests) pause(isDialog bool, cancelAction func()) (resume func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.inDialog = isDialog
	for _, r := range o.byID {
		r.resumeClock = r.clock.Pause()
		r.cancelAction = cancelAction
	}
	return o.resume
}

func (o *openRequests) resume() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.inDialog = false
	for _, r := range o.byID {
		if r.resumeClock != nil {
			r.resumeClock()
		}
		r.resumeClock = nil
		r.cancelAction = nil
	}
}
