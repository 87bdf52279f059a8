package exthost

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// maxFailures is the failure after which a host is not started again.
const maxFailures = 5

// limits are the times that a host is given.
type limits struct {
	handshake time.Duration
	// register is the wait for the first tools.register.
	register time.Duration
	// backoff comes before the first restart, and doubles.
	backoff time.Duration
	// shutdown is the time to exit, and catchUp is added for a host that observes.
	shutdown, catchUp time.Duration
	// settle is the wait for actions that ought to return at once.
	settle time.Duration
}

func defaultLimits() limits {
	const ms = time.Millisecond
	return limits{handshake: 3000 * ms, register: 500 * ms, backoff: 250 * ms, shutdown: 750 * ms, catchUp: 1500 * ms, settle: 250 * ms}
}

// errDown marks the failure of a request that found no process.
var errDown = errors.New("is not running")

// host keeps one manifest's program running for one session.
type host struct {
	*definition
	session hook.Session
	limits  limits
	events  *queue

	// tried is closed when the first start has succeeded or failed.
	tried     chan struct{}
	markTried func()
	// closing ends with Close, and its cause is the reason. Then done is closed.
	closing context.Context
	done    chan struct{}

	mu      sync.Mutex
	current *process // nil unless it is past its handshake
	fault   error    // why it is nil
}

func start(d *definition, s hook.Session, l limits) hook.Instance {
	if s.ID == "" {
		return hook.Instance{}
	}
	h := &host{definition: d, session: s, limits: l, events: newQueue(d, s), tried: make(chan struct{}), done: make(chan struct{})}
	h.markTried = sync.OnceFunc(func() { close(h.tried) })
	closing, stop := context.WithCancelCause(context.Background())
	h.closing = closing
	hosts(s).Store(keyword(d.ID), h)
	go h.run()
	return hook.Instance{Hooks: h.hooks(), Tools: h.tools, Observe: h.events.observe, Close: func(why hook.Closing) {
		stop(errors.New(string(why)))
		<-h.done
	}}
}

// hosts holds a session's hosts by id, in lower case, since the names of assets ignore case.
func hosts(s hook.Session) *sync.Map {
	return s.Shared("exthost.hosts", func() any { return new(sync.Map) }).(*sync.Map)
}

func (h *host) run() {
	defer close(h.done)
	for failures := 1; ; failures++ {
		h.publish("extension.started", nil)
		var p *process
		err := rescue.Run(func() (err error) {
			if p, err = launch(h); err != nil {
				return err
			}
			defer p.fail(errStopped) // in case of a panic
			return p.serve()
		})
		h.down(err, failures == maxFailures)
		if p != nil {
			p.end()
		}
		if err == nil || failures == maxFailures {
			return
		}
		select {
		case <-h.closing.Done():
			return
		case <-time.After(h.limits.backoff << (failures - 1)):
		}
	}
}

// up lets requests reach a process that has shaken hands.
func (h *host) up(p *process) {
	h.set(p, nil)
	h.report("")
	h.publish("extension.ready", nil)
	h.markTried()
}

// down records the end of a process: with err, or because the host was closed.
func (h *host) down(err error, final bool) {
	defer h.markTried()
	if err == nil {
		h.set(nil, errStopped)
		h.publish("extension.stopped", nil)
		return
	}
	if final {
		err = fmt.Errorf("%w. After %d failures it stays off until `luc reload`", err, maxFailures)
	}
	h.set(nil, err)
	h.report(fmt.Sprintf("the host %s failed: %v", h.ID, err))
	h.publish("extension.failed", err)
}

func (h *host) set(p *process, fault error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.current, h.fault = p, fault
}

// running waits for the first start, and returns the process that takes requests.
func (h *host) running(ctx context.Context) (*process, error) {
	select {
	case <-h.tried:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current == nil {
		return nil, fmt.Errorf("the host %s (%s) %w: %w", h.ID, h.path, errDown, h.fault)
	}
	return h.current, nil
}

func (h *host) report(message string) {
	h.session.Report(api.Diagnostic{Kind: api.KindHost, Source: h.path, Message: message})
}

func (h *host) publish(kind string, err error) {
	status := protocol.HostStatus{ExtensionID: h.ID, SourcePath: h.path}
	if err != nil {
		status.Error = err.Error()
	}
	protocol.Publish(h.session, kind, status)
}
