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

// maxMissed is how many timeouts in a row make a process count as hung.
const maxMissed = 3

var errLate = errors.New("did not answer")

type reply struct {
	kind string
	line []byte
	// after, if set, is closed when the actions that came before it are done.
	after <-chan struct{}
}

type request struct {
	id     string
	reply  chan reply
	clock  protocol.Clock
	resume func() // set while the clock is paused
	// dismiss, if set, gives up the action that began while this request was open.
	dismiss func()
}

// requests are those that a process has yet to answer.
type requests struct {
	mu      sync.Mutex
	last    int
	open    map[string]*request
	missed  int
	waiting bool // for a person, in a dialog
}

// ask sends a request, and decodes the answer, which must be of that kind.
func (p *process) ask(ctx context.Context, message object, timeout time.Duration, kind string, answer any) error {
	r := p.requests.add()
	limit, cancel := r.clock.WithTimeout(ctx, timeout)
	defer cancel()
	message["request_id"] = r.id
	p.flush(message)
	select {
	case got := <-r.reply:
		return p.accept(got, kind, answer)
	case <-limit.Done():
	case <-p.alive.Done():
	}
	if !p.requests.abandon(r) { // the answer came just in time
		return p.accept(<-r.reply, kind, answer)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if p.alive.Err() != nil {
		return fmt.Errorf("the host %s failed: %s", p.ID, p.redact(context.Cause(p.alive).Error()))
	}
	if p.requests.miss() {
		p.fail(fmt.Errorf("it left %d requests in a row unanswered", maxMissed))
	}
	return fmt.Errorf("the host %s %w within %v", p.ID, errLate, timeout)
}

func (p *process) accept(got reply, kind string, answer any) error {
	if got.after != nil {
		await(got.after, p.limits.settle) // so that a note is recorded before the result that follows it
	}
	if got.kind != kind {
		return fmt.Errorf("the host %s answered with a %s where a %s was due", p.ID, got.kind, kind)
	}
	if err := json.Unmarshal(got.line, answer); err != nil {
		return fmt.Errorf("the host %s sent a malformed %s: %w", p.ID, kind, protocol.Explain(err))
	}
	return nil
}

func (rs *requests) add() *request {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.last++
	r := &request{id: fmt.Sprint("req_", rs.last), reply: make(chan reply, 1)}
	if rs.waiting {
		r.resume = r.clock.Pause()
	}
	if rs.open == nil {
		rs.open = map[string]*request{}
	}
	rs.open[r.id] = r
	return r
}

// answer drops a reply that nobody waits for. Even that is a sign of life.
func (rs *requests) answer(id string, got reply) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.missed = 0
	if r := rs.open[id]; r != nil {
		delete(rs.open, id)
		r.reply <- got
	}
}

// abandon reports whether the request was still open. An action is given up with
// the last of the requests that may have caused it.
func (rs *requests) abandon(r *request) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.open[r.id] == nil {
		return false
	}
	delete(rs.open, r.id)
	for _, other := range rs.open {
		if other.dismiss != nil {
			return true
		}
	}
	if r.dismiss != nil {
		r.dismiss()
	}
	return true
}

// miss counts a timeout, and reports whether the process is hung. While another
// request is open it may just be busy with that.
func (rs *requests) miss() bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if len(rs.open) == 0 {
		rs.missed++
	}
	return rs.missed >= maxMissed
}

// hold stops the clocks of the open requests while an action blocks. A dialog stops
// those of later ones too. A tool.run must not, since it may be what waits for them.
func (rs *requests) hold(dialog bool, dismiss func()) (release func()) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.waiting = dialog
	for _, r := range rs.open {
		r.resume, r.dismiss = r.clock.Pause(), dismiss
	}
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		rs.waiting = false
		for _, r := range rs.open {
			if r.resume != nil {
				r.resume()
			}
			r.resume, r.dismiss = nil, nil
		}
	}
}
