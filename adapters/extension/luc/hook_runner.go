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

// hookRunner runs an async hook for the events of one session.
type hookRunner struct {
	hook    asyncHook
	session hook.Session
	queue   *hookQueue
	// open ends when the instance is closed. The runs that are queued by then still happen.
	open context.Context

	mu         sync.Mutex
	lastReport string
}

// start is the hook's hook.Extension.
func (h asyncHook) start(s hook.Session) hook.Instance {
	if s.ID == "" {
		return hook.Instance{}
	}
	open, markClosed := context.WithCancel(context.Background())
	r := &hookRunner{hook: h, session: s, open: open}
	r.queue = newHookQueue(s, func() {
		r.report(fmt.Sprintf("the hook %s is too slow for its events, so some were dropped; make it quicker, or list fewer events", h.id))
	})
	translator := protocol.NewTranslator(s)
	causes := newCauseTracker(s)
	unsubscribe := protocol.Subscribe(s, func(e protocol.Event) {
		status, _ := e.Payload.(protocol.HookStatus)
		r.enqueue(e, cause{hookID: status.HookID})
	})
	return hook.Instance{
		Observe: func(e api.Event, payload api.Payload) {
			c := causes.causeOf(payload)
			for _, event := range translator.Translate(e, payload) {
				r.enqueue(event, c)
			}
		},
		Close: func(hook.Closing) {
			unsubscribe()
			markClosed()
		},
	}
}

// enqueue queues a run, if the hook wants the event and the event's cause allows it.
func (r *hookRunner) enqueue(e protocol.Event, c cause) {
	if !slices.Contains(r.hook.events, e.Kind) || !c.reaches(r.hook.id) || r.open.Err() != nil {
		return
	}
	r.queue.add(func() {
		defer rescue.To(func(err error) { r.reportFailure(e, err) })
		r.runAndPublish(e, c.next(r.hook.id))
	})
}

// runAndPublish runs the hook, and publishes the hook.* events of the run unless it is a
// follow-up. c is the cause of whatever the run does.
func (r *hookRunner) runAndPublish(e protocol.Event, c cause) {
	publish := func(kind, failure string) {
		if !c.isFollowUp {
			status := protocol.HookStatus{HookID: r.hook.id, EventKind: e.Kind, SourcePath: r.hook.source, Error: failure}
			protocol.Publish(r.session, kind, status)
		}
	}
	publish("hook.started", "")
	if err := r.run(e, c); err != nil {
		r.reportFailure(e, err)
		publish("hook.failed", err.Error())
		return
	}
	publish("hook.finished", "")
}

func (r *hookRunner) run(e protocol.Event, c cause) error {
	s := r.session
	p := r.hook.program
	facts := s.Facts()
	cmd, err := shellCommand(p.script, filepath.Dir(r.hook.source), facts.Environ, facts.Umask)
	if err != nil {
		return err
	}

	// A dialog pauses the program's clock. Once the instance is closed, a second timer
	// that nothing pauses ends the run.
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	stopWatching := context.AfterFunc(r.open, func() {
		timer := time.AfterFunc(p.timeout, func() { cancel(timeoutError(p.timeout)) })
		<-ctx.Done()
		timer.Stop()
	})
	defer stopWatching()

	call := programCall{
		program: p,
		session: recordingNotes(s, c),
		by:      c.String(),
		handle:  func(m programMessage) bool { return m.Type == "log" || m.Type == "progress" },
	}
	stderr, err := call.run(ctx, s.Processes, cmd, map[string]any{
		"event":             e,
		"workspace":         protocol.WorkspaceOf(s),
		"session":           protocol.SessionOf(s),
		"host_capabilities": protocol.Capabilities(),
	})
	return withStderr(err, stderr)
}

func (r *hookRunner) reportFailure(e protocol.Event, err error) {
	r.report(fmt.Sprintf("the hook %s failed on %s: %v", r.hook.id, e.Kind, err))
}

// report skips a message that repeats the last, since a hook that fails tends to fail for every event.
func (r *hookRunner) report(message string) {
	r.mu.Lock()
	repeated := r.lastReport == message
	r.lastReport = message
	r.mu.Unlock()
	if !repeated {
		r.session.Report(api.Diagnostic{Kind: api.KindHook, Source: r.hook.source, Message: message})
	}
}
