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
	"github.com/luc-harness/luc/engine/tool"
)

var errStopped = errors.New("it was shut down")

type object = map[string]any

// process is one run of a host's program. One goroutine reads its output, one
// performs its actions, and the host's own sends it events.
type process struct {
	*host
	child *jsonl.Child
	// alive ends at the first fault, which is its cause.
	alive context.Context
	fail  context.CancelCauseFunc

	ready     chan struct{}
	markReady func()
	// order keeps a request behind the events that were queued before it.
	order sync.Mutex
	// leaving is set once it has been told to exit.
	leaving atomic.Bool

	requests requests
	actions  actions
	dynamic  dynamic
	flood    meter
}

func launch(h *host) (*process, error) {
	facts := h.session.Facts()
	environ := facts.Environ
	for _, name := range slices.Sorted(maps.Keys(h.Runtime.Env)) {
		environ = tool.Setenv(environ, name, h.Runtime.Env[name])
	}
	cmd, err := jsonl.Command(h.Runtime.Command, h.Runtime.Args, filepath.Dir(h.path), environ)
	if err != nil {
		return nil, err
	}
	cmd.Umask = facts.Umask
	child, err := jsonl.Start(h.session.Processes, cmd)
	if err != nil {
		return nil, fmt.Errorf("it cannot be started: %w", err)
	}
	p := &process{host: h, child: child, ready: make(chan struct{})}
	p.markReady = sync.OnceFunc(func() { close(p.ready) })
	p.alive, p.fail = context.WithCancelCause(context.Background())
	p.actions.init()
	p.dynamic.init()
	go p.read()
	go p.act()
	return p, nil
}

// serve returns the fault that ended the process, or nil once the host is closed.
func (p *process) serve() error {
	if p.shakeHands() {
		p.up(p)
		defer time.AfterFunc(p.limits.register, p.dynamic.markKnown).Stop()
		p.relay()
	}
	fault := context.Cause(p.alive)
	if errors.Is(fault, errStopped) {
		return nil
	}
	message := fault.Error()
	if stderr := p.child.Stderr(); stderr != "" {
		message += "; its last words: " + stderr
	}
	return errors.New(p.redact(message))
}

// redact removes the values of the manifest's env, which may be keys.
func (p *process) redact(message string) string {
	return tool.NewSecrets(slices.Collect(maps.Values(p.Runtime.Env))...).Redact(message)
}

// shakeHands fails the process unless it returns true.
func (p *process) shakeHands() bool {
	p.send(object{"type": "hello", "protocol_version": protocolVersion, "extension_id": p.ID, "host_capabilities": protocol.Capabilities()})
	late, closing := time.After(p.limits.handshake), p.closing.Done()
	for {
		select {
		case <-p.ready:
			snapshot, err := p.snapshot()
			if err != nil {
				p.fail(err)
				return false
			}
			p.send(snapshot)
			p.send(p.located(object{"type": "session_start"}))
			return true
		case <-closing:
			if closing = nil; p.events.empty() { // else it is owed those
				p.fail(errStopped)
			}
		case <-late:
			p.fail(fmt.Errorf(`it did not answer hello within %v; it must print {"type":"ready","protocol_version":1} and flush`, p.limits.handshake))
		case <-p.alive.Done():
			return false
		}
	}
}

// relay sends events until the process has failed or is shut down.
func (p *process) relay() {
	for {
		p.flush()
		select {
		case <-p.events.wake:
		case <-p.alive.Done():
			return
		case <-p.closing.Done():
			p.shutDown()
			return
		}
	}
}

func (p *process) shutDown() {
	defer p.fail(errStopped)
	p.flush()
	p.leaving.Store(true)
	p.send(object{"type": "session_shutdown", "reason": context.Cause(p.closing).Error()})
	await(p.alive.Done(), p.limits.shutdown)
	p.child.CloseInput()
	if len(p.events.wanted) > 0 { // it may still be at work on them
		await(p.alive.Done(), p.limits.catchUp)
	}
}

// end returns when the program and all that it started are gone.
func (p *process) end() {
	await(p.actions.done, p.limits.settle)
	p.actions.cancel()
	p.child.End()
}

func await(event <-chan struct{}, limit time.Duration) {
	select {
	case <-event:
	case <-time.After(limit):
	}
}

// located adds the session and the workspace to a message.
func (p *process) located(message object) object {
	message["session"], message["workspace"] = protocol.SessionOf(p.session), protocol.WorkspaceOf(p.session)
	return message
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

// sendLine leaves a closed input to the reader, which learns how the program ended.
func (p *process) sendLine(line []byte) {
	if err := p.child.Send(line); errors.Is(err, jsonl.ErrNotReading) {
		p.fail(err)
	}
}
