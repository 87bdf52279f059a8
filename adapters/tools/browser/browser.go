// Package browser gives a session a Chromium of its own, five tools that drive
// it, and a hook that fills in login forms for the model.
//
// A browser lasts as long as its session, and has one tab for each run of Chromium.
// A hostPolicy decides where the tab may go. It judges each request by its host's name
// (intercept.go), and each connection by its address (proxy.go).
package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// actionLimit bounds Chromium's start and each action. A wait for an approval does not count.
const actionLimit = 30 * time.Second

var errClosed = errors.New("the session's browser was closed")

// Options are a session's settings. The functions are called at each use.
type Options struct {
	// Profiles is a private folder in which the profiles are made.
	Profiles string
	Logins   func() []Login
	// Path returns the program to run, or "" for the Chromium on the client's PATH.
	Path func() string
	// Value returns what is typed into a field.
	Value func(context.Context, Field) (string, error)
	// Sandbox may be nil.
	Sandbox DialSandbox
}

// DialSandbox connects to a port on the loopback of the session's sandboxed commands.
type DialSandbox func(ctx context.Context, port int) (net.Conn, error)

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

// browser is the state of a session's browsing that survives a restart of Chromium.
type browser struct {
	Options
	session hook.Session
	limit   time.Duration
	// alive ends when the session closes the browser.
	alive    context.Context
	cancel   context.CancelCauseFunc
	policy   *hostPolicy
	notes    notes
	problems problems
	tab      atomic.Pointer[tab] // nil until the first call

	mu      sync.Mutex // held for the whole of an action
	secrets secrets
	// nextRef is the number that the next element of a snapshot gets, as in @12.
	nextRef int
}

func newBrowser(o Options, s hook.Session) *browser {
	b := &browser{Options: o, session: s, limit: actionLimit, nextRef: 1}
	b.alive, b.cancel = context.WithCancelCause(context.Background())
	b.policy = newHostPolicy(&b.notes)
	return b
}

func (b *browser) instance() hook.Instance {
	tools := b.tools()
	logins := &loginHandler{browser: b, histories: map[string]*loginHistory{}}
	return hook.Instance{
		Tools: func(context.Context) []tool.Tool { return tools },
		Hooks: []hook.Hook{{Name: "browser login", Point: hook.Step, Matches: logins.atLoginPage, Run: logins.run}},
		Close: b.close,
	}
}

func (b *browser) close(hook.Closing) {
	b.cancel(errClosed)
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.tab.Swap(nil); t != nil {
		t.close(errClosed)
	}
}

// open returns the tab. It starts Chromium if that is not running or no longer answers.
// The caller holds mu.
func (b *browser) open(ctx context.Context, env *tool.Env) (*tab, error) {
	if b.alive.Err() != nil {
		return nil, errClosed
	}
	old := b.tab.Load()
	if old != nil && old.isResponsive(ctx) {
		return old, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if old != nil {
		old.close(errStuck)
		b.tab.Store(nil)
		b.notes.add("The browser was restarted, with no page and no cookies: %v. It was at %s.", context.Cause(old.alive), old.current().url)
	}
	t, err := b.start(ctx, env)
	b.tab.Store(t)
	return t, err
}

// authorizer asks the session for permission, as tool.Session.Authorize does.
type authorizer func(context.Context, tool.Effects) error

// perform runs an action within the time limit. If authorize is not nil, the page may
// ask for new hosts meanwhile. The caller holds mu.
func (b *browser) perform(ctx context.Context, t *tab, authorize authorizer, action func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	unwatch := context.AfterFunc(t.alive, func() { cancel(context.Cause(t.alive)) })
	defer unwatch()
	timeout := fmt.Errorf("the page did not answer within %v", b.limit)
	timer := time.AfterFunc(b.limit, func() { cancel(timeout) })
	defer timer.Stop()
	if authorize != nil {
		b.policy.setAsk(func(effects tool.Effects) error {
			timer.Stop() // The user's time does not count.
			defer timer.Reset(b.limit)
			return authorize(ctx, effects)
		})
		defer b.policy.setAsk(nil)
	}
	err := action(ctx)
	if err != nil && ctx.Err() != nil {
		t.stopLoading()
		return context.Cause(ctx)
	}
	return t.explain(err)
}
