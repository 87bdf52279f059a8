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

// maxFailures is the number of failures after which a host is not started again.
const maxFailures = 5

// limits are the times that a host is given. Tests shorten and lengthen them.
type limits struct {
	// handshake is the time to answer hello.
	handshake time.Duration
	// register is the time to send the first tools.register.
	register time.Duration
	// backoff is the wait before the first restart. It doubles with each failure.
	backoff time.Duration
	// shutdown is the time to exit.
	shutdown time.Duration
	// catchUp is added to shutdown for a host that observes events.
	catchUp time.Duration
	// settle is the wait for actions that ought to return at once.
	settle time.Duration
}

func defaultLimits() limits {
	return limits{
		handshake: 3 * time.Second,
		register:  500 * time.Millisecond,
		backoff:   250 * time.Millisecond,
		shutdown:  750 * time.Millisecond,
		catchUp:   1500 * time.Millisecond,
		settle:    250 * time.Millisecond,
	}
}

// errNotRunning marks the failure of a request that found no process.
var errNotRunning = errors.New("is not running")

// host keeps one manifest's program running for one session.
type host struct {
	manifest *manifest
	session  hook.Session
	limits   limits
	events   *eventQueue

	// firstStart is set when the first start has succeeded or failed.
	firstStart *latch
	// closing ends when the instance is closed, and its cause is the reason.
	closing context.Context

	mu sync.Mutex
	// current is the process that is past its handshake. If it is nil, failure says why.
	current *process
	failure error
}

func start(m *manifest, s hook.Session, l limits) hook.Instance {
	if s.ID == "" {
		return hook.Instance{}
	}
	closing, stop := context.WithCancelCause(context.Background())
	h := &host{manifest: m, session: s, limits: l, events: newEventQueue(m, s), firstStart: newLatch(), closing: closing}
	hostsOf(s).Store(keyword(m.ID), h)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		h.supervise()
	}()
	return hook.Instance{
		Hooks:   h.hooks(),
		Tools:   h.tools,
		Observe: h.events.observe,
		Close: func(why hook.Closing) {
			stop(errors.New(string(why)))
			<-stopped
		},
	}
}

// hostsOf returns a session's hosts by id. The ids are in lower case, because the names of
// assets ignore case.
func hostsOf(s hook.Session) *sync.Map {
	return s.Shared("exthost.hosts", func() any { return new(sync.Map) }).(*sync.Map)
}

// supervise runs one process after another, until the host is closed or has failed too often.
func (h *host) supervise() {
	for failures := 1; ; failures++ {
		h.publish("extension.started", nil)
		var p *process
		err := rescue.Run(func() (err error) {
			p, err = launch(h)
			if err != nil {
				return err
			}
			defer p.fail(errStopped) // A panic must end the process too.
			return p.serve()
		})
		isLastTry := failures == maxFailures
		h.processEnded(err, isLastTry)
		if p != nil {
			p.end()
		}
		if err == nil || isLastTry {
			return
		}
		select {
		case <-h.closing.Done():
			return
		case <-time.After(h.limits.backoff << (failures - 1)):
		}
	}
}

// processReady lets requests reach a process that is past its handshake.
func (h *host) processReady(p *process) {
	h.setCurrent(p, nil)
	h.report("")
	h.publish("extension.ready", nil)
	h.firstStart.set()
}

// processEnded records the end of a process. err is nil if the host was closed.
func (h *host) processEnded(err error, isLastTry bool) {
	defer h.firstStart.set()
	if err == nil {
		h.setCurrent(nil, errStopped)
		h.publish("extension.stopped", nil)
		return
	}
	if isLastTry {
		err = fmt.Errorf("%w. After %d failures it stays off until `luc reload`", err, maxFailures)
	}
	h.setCurrent(nil, err)
	h.report(fmt.Sprintf("the host %s failed: %v", h.manifest.ID, err))
	h.publish("extension.failed", err)
}

func (h *host) setCurrent(p *process, failure error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.current = p
	h.failure = failure
}

// currentProcess waits for the first start, and returns the process that takes requests.
func (h *host) currentProcess(ctx context.Context) (*process, error) {
	select {
	case <-h.firstStart.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current == nil {
		return nil, fmt.Errorf("the host %s (%s) %w: %w", h.manifest.ID, h.manifest.path, errNotRunning, h.failure)
	}
	return h.current, nil
}

// report shows the user a diagnostic about the host. An empty message clears it.
func (h *host) report(message string) {
	h.session.Report(api.Diagnostic{Kind: api.KindHost, Source: h.manifest.path, Message: message})
}

// publish tells the session's async hooks about the host.
func (h *host) publish(kind string, err error) {
	status := protocol.HostStatus{ExtensionID: h.manifest.ID, SourcePath: h.manifest.path}
	if err != nil {
		status.Error = err.Error()
	}
	protocol.Publish(h.session, kind, status)
}

// latch says that something has happened. The first call of set closes done.
type latch struct {
	done chan struct{}
	once sync.Once
}

func newLatch() *latch { return &latch{done: make(chan struct{})} }

func (l *latch) set() { l.once.Do(func() { close(l.done) }) }
