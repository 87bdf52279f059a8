package luc

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// listener is an async hook in one session.
type listener struct {
	asyncHook
	session hook.Session
	queue   *queue
	// open ends when the instance is closed.
	open context.Context

	mu        sync.Mutex
	lastFault string
}

func (h asyncHook) start(s hook.Session) hook.Instance {
	if s.ID == "" {
		return hook.Instance{}
	}
	open, shut := context.WithCancel(context.Background())
	l := &listener{asyncHook: h, session: s, open: open}
	l.queue = newQueue(s, func() {
		l.report(fmt.Sprintf("the hook %s is too slow for its events, so some were dropped; make it quicker, or list fewer events", h.id))
	})
	translator, causes := protocol.NewTranslator(s), newTracer(s)
	unsubscribe := protocol.Subscribe(s, func(e protocol.Event) {
		status, _ := e.Payload.(protocol.HookStatus)
		l.offer(e, cause{hook: status.HookID})
	})
	return hook.Instance{
		Observe: func(e api.Event, payload api.Payload) {
			c := causes.of(payload)
			for _, event := range translator.Translate(e, payload) {
				l.offer(event, c)
			}
		},
		Close: func(hook.Closing) {
			unsubscribe()
			shut()
		},
	}
}

func (l *listener) offer(e protocol.Event, c cause) {
	if slices.Contains(l.kinds, e.Kind) && c.reaches(l.id) && l.open.Err() == nil {
		l.queue.add(func() {
			defer rescue.To(func(err error) { l.report(fmt.Sprintf("the hook %s failed on %s: %v", l.id, e.Kind, err)) })
			l.deliver(e, c.next(l.id))
		})
	}
}

func (l *listener) deliver(e protocol.Event, as cause) {
	publish := func(kind, failure string) {
		if !as.final {
			protocol.Publish(l.session, kind, protocol.HookStatus{HookID: l.id, EventKind: e.Kind, SourcePath: l.source, Error: failure})
		}
	}
	publish("hook.started", "")
	if err := l.run(e, as); err != nil {
		l.report(fmt.Sprintf("the hook %s failed on %s: %v", l.id, e.Kind, err))
		publish("hook.failed", err.Error())
		return
	}
	publish("hook.finished", "")
}

func (l *listener) run(e protocol.Event, as cause) error {
	s, facts := l.session, l.session.Facts()
	cmd, err := shellCommand(l.script, filepath.Dir(l.source), facts.Environ, facts.Umask)
	if err != nil {
		return err
	}
	// Once the instance is closed, a dialog no longer stops the clock.
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer context.AfterFunc(l.open, func() {
		timer := time.AfterFunc(l.timeout, func() { cancel(timeoutError(l.timeout)) })
		<-ctx.Done()
		timer.Stop()
	})()
	x := exchange{program: l.program, session: as.acting(s), by: as.String(), handle: func(m message) bool { return m.Type == "log" || m.Type == "progress" }}
	stderr, err := x.run(ctx, s.Processes, cmd, map[string]any{
		"event": e, "workspace": protocol.WorkspaceOf(s), "session": protocol.SessionOf(s), "host_capabilities": protocol.Capabilities(),
	})
	return withStderr(err, stderr)
}

// report does not repeat itself, since a hook that fails tends to fail for every event.
func (l *listener) report(fault string) {
	l.mu.Lock()
	repeated := l.lastFault == fault
	l.lastFault = fault
	l.mu.Unlock()
	if !repeated {
		l.session.Report(api.Diagnostic{Kind: api.KindHook, Source: l.source, Message: fault})
	}
}
