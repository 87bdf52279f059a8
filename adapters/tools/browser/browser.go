// Package browser gives a session a Chromium of its own, five tools that drive
// it, and a handler that logs in for the model.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// actionLimit bounds a start and each action, apart from waits for an approval.
const actionLimit = 30 * time.Second

var errClosed = errors.New("the session's browser was closed")

// Options are a session's settings. The functions are called at each use.
type Options struct {
	// Profiles is a private folder in which the profiles are made.
	Profiles string
	Logins   func() []Login
	// Path returns the program to run, or nothing for the one on the client's PATH.
	Path func() string
	// Value returns what is typed into a field.
	Value func(context.Context, Field) (string, error)
}

// Extension returns the browser of a session. Chromium starts at the first call.
func Extension(o Options) hook.Extension {
	return func(s hook.Session) hook.Instance { return newBrowser(o, s).instance() }
}

// Sweep removes the profiles that a power cut left. No browser may be running.
func Sweep(profiles string) {
	entries, _ := os.ReadDir(profiles)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(profiles, entry.Name()))
	}
}

// browser is what lasts of a session's browsing when Chromium is restarted.
type browser struct {
	Options
	session hook.Session
	limit   time.Duration
	life    context.Context
	end     context.CancelCauseFunc
	gate    *gate
	notes   notes
	tab     atomic.Pointer[tab] // nil until the first call

	mu      sync.Mutex // held through an action
	secrets secrets
	nextRef int
}

func newBrowser(o Options, s hook.Session) *browser {
	b := &browser{Options: o, session: s, limit: actionLimit, nextRef: 1}
	b.life, b.end = context.WithCancelCause(context.Background())
	b.gate = newGate(&b.notes)
	return b
}

func (b *browser) instance() hook.Instance {
	tools, logins := b.tools(), &loginHandler{browser: b}
	return hook.Instance{
		Tools: func(context.Context) []tool.Tool { return tools },
		Hooks: []hook.Hook{{Name: "browser login", Point: hook.Step, Matches: logins.due, Run: logins.run}},
		Close: b.close,
	}
}

func (b *browser) close(hook.Closing) {
	b.end(errClosed)
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.tab.Swap(nil); t != nil {
		t.close(errClosed)
	}
}

// open returns the tab, and starts Chromium if none is running. The caller holds mu.
func (b *browser) open(ctx context.Context, env *tool.Env) (*tab, error) {
	if b.life.Err() != nil {
		return nil, errClosed
	}
	old := b.tab.Load()
	if old != nil && old.answers(ctx) {
		return old, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if old != nil {
		old.close(errStuck)
		b.tab.Store(nil)
		b.notes.add("The browser was restarted, with no page and no cookies: %v. It was at %s.", context.Cause(old.life), old.now().url)
	}
	t, err := b.start(ctx, env)
	b.tab.Store(t)
	return t, err
}

// perform runs an action within the time limit. With authorize, the page may ask
// for new hosts meanwhile. The caller holds mu.
func (b *browser) perform(ctx context.Context, t *tab, authorize func(context.Context, tool.Effects) error, action func(context.Context) error) error {
	late := fmt.Errorf("the page did not answer within %v", b.limit)
	timed, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(t.life, func() { stop(context.Cause(t.life)) })()
	timer := time.AfterFunc(b.limit, func() { stop(late) })
	defer timer.Stop()
	if authorize != nil {
		defer b.gate.lend(func(effects tool.Effects) error {
			timer.Stop()
			defer timer.Reset(b.limit)
			return authorize(timed, effects)
		})()
	}
	err := action(timed)
	if err != nil && timed.Err() != nil {
		t.stopLoading()
		return context.Cause(timed)
	}
	return t.explain(err)
}
