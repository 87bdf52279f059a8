package exthost

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

var errStopped = errors.New("it was shut down")

type object = map[string]any

// process is one run of a host's program. One goroutine reads its output, a second
// performs its actions, and the host's goroutine sends it events.
type process struct {
	host  *host
	child *jsonl.Child
	// alive ends at the first call of fail, whose error is its cause.
	alive context.Context
	fail  context.CancelCauseFunc

	// ready is set when the program has answered hello.
	ready *latch
	// sendOrder keeps a request behind the events that were queued before it.
	sendOrder sync.Mutex
	// toldToExit is set once the program has been sent session_shutdown.
	toldToExit atomic.Bool

	requests openRequests
	actions  *actionQueue
	tools    registeredTools
	flood    floodMeter
}

func newProcess(h *host, child *jsonl.Child) *process {
	p := &process{host: h, child: child, ready: newLatch(), actions: newActionQueue()}
	p.tools.known = newLatch()
	p.alive, p.fail = context.WithCancelCause(context.Background())
	return p
}

// launch starts a host's program in the folder of its manifest.
func launch(h *host) (*process, error) {
	facts := h.session.Facts()
	runtime := h.manifest.Runtime
	environ := facts.Environ
	for _, name := range slices.Sorted(maps.Keys(runtime.Env)) {
		environ = tool.Setenv(environ, name, runtime.Env[name])
	}
	cmd, err := jsonl.Command(runtime.Command, runtime.Args, filepath.Dir(h.manifest.path), environ)
	if err != nil {
		return nil, err
	}
	cmd.Umask = facts.Umask
	child, err := jsonl.Start(h.session.Processes, cmd)
	if err != nil {
		return nil, fmt.Errorf("it cannot be started: %w", err)
	}
	p := newProcess(h, child)
	go p.readOutput()
	go p.performActions()
	return p, nil
}

// serve returns the error that ended the process, or nil once the host is closed.
func (p *process) serve() error {
	if p.handshake() {
		p.host.processReady(p)
		overdue := time.AfterFunc(p.host.limits.register, p.tools.known.set)
		defer overdue.Stop()
		p.relayEvents()
	}
	cause := context.Cause(p.alive)
	if errors.Is(cause, errStopped) {
		return nil
	}
	message := cause.Error()
	if stderr := p.child.Stderr(); stderr != "" {
		message += "; its last words: " + stderr
	}
	return errors.New(p.host.manifest.redact(message))
}

// handshake sends hello, waits for ready, and then sends the stored values and
// session_start. If it returns false, the process has failed.
func (p *process) handshake() bool {
	h := p.host
	p.send(object{
		"type":              "hello",
		"protocol_version":  protocolVersion,
		"extension_id":      h.manifest.ID,
		"host_capabilities": protocol.Capabilities(),
	})
	overdue := time.After(h.limits.handshake)
	closing := h.closing.Done()
	for {
		select {
		case <-p.ready.done:
			snapshot, err := h.storageSnapshot()
			if err != nil {
				p.fail(err)
				return false
			}
			p.send(snapshot)
			p.send(withSession(h.session, object{"type": "session_start"}))
			return true
		case <-closing:
			// A host that is closed while it starts must still get the events that are queued for it.
			closing = nil
			if h.events.isEmpty() {
				p.fail(errStopped)
			}
		case <-overdue:
			p.fail(fmt.Errorf(`it did not answer hello within %v; it must print {"type":"ready","protocol_version":1} and flush`,
				h.limits.handshake))
		case <-p.alive.Done():
			return false
		}
	}
}

// relayEvents sends events until the process has failed or is shut down.
func (p *process) relayEvents() {
	for {
		p.flush()
		select {
		case <-p.host.events.wake:
		case <-p.alive.Done():
			return
		case <-p.host.closing.Done():
			p.shutDown()
			return
		}
	}
}

// shutDown asks the program to exit, and gives it time to do so.
func (p *process) shutDown() {
	defer p.fail(errStopped)
	h := p.host
	p.flush()
	p.toldToExit.Store(true)
	p.send(object{"type": "session_shutdown", "reason": context.Cause(h.closing).Error()})
	waitAtMost(p.alive.Done(), h.limits.shutdown)
	p.child.CloseInput()
	if len(h.events.subscribed) > 0 { // The program may still be at work on its events.
		waitAtMost(p.alive.Done(), h.limits.catchUp)
	}
}

// end returns when the program and all that it started are gone.
func (p *process) end() {
	waitAtMost(p.actions.drained, p.host.limits.settle)
	p.actions.cancel()
	p.child.End()
}

func waitAtMost(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

// withSession adds the descriptions of the session and its workspace to a message.
func withSession(s hook.Session, message object) object {
	message["session"] = protocol.SessionOf(s)
	message["workspace"] = protocol.WorkspaceOf(s)
	return message
}

// flush sends the queued events, and then the messages. A process that has failed leaves
// the events in the queue for the next process.
func (p *process) flush(messages ...object) {
	p.sendOrder.Lock()
	defer p.sendOrder.Unlock()
	h := p.host
	for p.alive.Err() == nil {
		e, ok := h.events.take()
		if !ok {
			break
		}
		p.send(withSession(h.session, eventMessage(e)))
	}
	for _, message := range messages {
		p.send(message)
	}
	if dropped := h.events.dropped.Swap(0); dropped > 0 {
		h.report(fmt.Sprintf("the host %s missed %d events, since %d were already waiting for it", h.manifest.ID, dropped, maxQueued))
	}
}

func (p *process) send(message object) {
	line, err := api.Encode(message)
	if err != nil {
		p.fail(fmt.Errorf("luc could not encode a message for it: %w", err))
		return
	}
	p.flood.reset()
	p.sendLine(line)
}

// sendLine ignores a closed input, because readOutput will learn how the program ended.
func (p *process) sendLine(line []byte) {
	if err := p.child.Send(line); errors.Is(err, jsonl.ErrNotReading) {
		p.fail(err)
	}
}
