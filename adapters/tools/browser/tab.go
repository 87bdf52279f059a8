package browser

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/luc-harness/luc/adapters/system/rescue"
)

const (
	// calm is how long a page must be idle to count as settled.
	calm = 100 * time.Millisecond
	// patience bounds the wait for that, and for a sign of life.
	patience = 5 * time.Second
)

var errStuck = errors.New("the page had stopped answering")

// tab is the one page of a running Chromium.
type tab struct {
	*chromium
	gate     *gate
	notes    *notes
	routes   routes
	browser  *chromedp.Browser
	target   *chromedp.Target
	frame    cdp.FrameID
	patience time.Duration

	mu      sync.Mutex
	state   state
	fetches map[network.RequestID]bool // those that scripts have begun during this action
	changed chan struct{}              // closed and replaced at each change
}

// state is what events have told of the page.
type state struct {
	url    string
	status int64
	// leaving is the request for the next document, until that arrives or fails.
	leaving    network.RequestID
	nextStatus int64
	loading    bool
	fetching   bool
	// failure and opened are this action's: why a document did not load, and what
	// a new window was to show.
	failure, opened string
}

func newTab(c *chromium, g *gate, n *notes) *tab {
	g.arrive("")
	return &tab{chromium: c, gate: g, notes: n, patience: patience, state: state{url: "about:blank"}, fetches: map[network.RequestID]bool{}, changed: make(chan struct{})}
}

func (t *tab) now() state {
	s, _ := t.watch()
	return s
}

func (t *tab) watch() (state, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state, t.changed
}

// begin forgets the last action, and requests that may never end, such as long polls.
func (t *tab) begin() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.fetches)
	t.state.fetching, t.state.failure, t.state.opened = false, "", ""
	t.state.loading = t.state.leaving != ""
}

// observe takes the page's events in order. It must not wait for Chromium.
func (t *tab) observe(event any) {
	defer rescue.To(t.kill)
	switch e := event.(type) {
	case *page.EventJavascriptDialogOpening:
		t.notes.add("A dialog (%s) was accepted: %s", e.Type, e.Message)
		go func() {
			_ = send(t.life, t.target, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true, PromptText: e.DefaultPrompt})
		}()
	case *page.EventFileChooserOpened:
		t.notes.add("The page asked for a file, but uploads are off.")
	case *inspector.EventTargetCrashed, *inspector.EventDetached:
		t.kill(errCrashed)
	default:
		t.mu.Lock()
		defer t.mu.Unlock()
		before := t.state
		t.apply(event)
		if t.state.fetching = len(t.fetches) > 0; t.state != before {
			close(t.changed)
			t.changed = make(chan struct{})
		}
	}
}

func (t *tab) apply(event any) {
	s := &t.state
	switch e := event.(type) {
	case *page.EventFrameRequestedNavigation:
		s.loading = s.loading || e.FrameID == t.frame && e.Disposition == page.ClientNavigationDispositionCurrentTab
	case *page.EventFrameStartedLoading:
		s.loading = s.loading || e.FrameID == t.frame
	case *page.EventFrameStoppedLoading:
		s.loading = s.loading && e.FrameID != t.frame
	case *page.EventFrameNavigated:
		if e.Frame.ID == t.frame {
			s.url, s.status, s.leaving = e.Frame.URL+e.Frame.URLFragment, s.nextStatus, ""
			clear(t.fetches)
			t.gate.arrive(hostOf(s.url))
		}
	case *page.EventNavigatedWithinDocument:
		if e.FrameID == t.frame {
			s.url = e.URL
		}
	case *page.EventWindowOpen:
		if e.UserGesture {
			s.opened = e.URL
		}
	case *network.EventRequestWillBeSent:
		if e.Type == network.ResourceTypeDocument && e.FrameID == t.frame {
			s.leaving, s.nextStatus, s.failure = e.RequestID, 0, ""
		} else if e.Type == network.ResourceTypeXHR || e.Type == network.ResourceTypeFetch {
			t.fetches[e.RequestID] = true
		}
	case *network.EventResponseReceived:
		if delete(t.fetches, e.RequestID); e.RequestID == s.leaving {
			s.nextStatus = e.Response.Status
		}
	case *network.EventLoadingFailed:
		if delete(t.fetches, e.RequestID); e.RequestID == s.leaving {
			s.leaving, s.failure = "", e.ErrorText
		}
	}
}

// settle waits for a document that is on its way, and then, for as long as
// patience lasts, for the page to have been idle for a while.
func (t *tab) settle(ctx context.Context, while time.Duration) error {
	for enough := time.After(t.patience); ; {
		s, changed := t.watch()
		var idle <-chan time.Time
		if s.leaving != "" {
			enough = nil
		} else if enough == nil {
			enough = time.After(t.patience)
		}
		if s.leaving == "" && !s.loading && !s.fetching {
			idle = time.After(while)
		}
		select {
		case <-changed:
		case <-idle:
			return nil
		case <-enough:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// stopLoading gives up a document that is on its way.
func (t *tab) stopLoading() {
	ctx, cancel := context.WithTimeout(t.life, time.Second)
	defer cancel()
	_ = send(ctx, t.target, page.StopLoading, cdp.Empty{})
}

// answers reports whether the page is alive, and not caught in a script.
func (t *tab) answers(ctx context.Context) bool {
	probe := func() bool {
		ctx, cancel := context.WithTimeout(ctx, t.patience)
		defer cancel()
		defer context.AfterFunc(t.life, cancel)()
		err := t.explain(send(ctx, t.target, page.GetFrameTree, cdp.Empty{}))
		return !errors.Is(err, errCrashed) && ctx.Err() == nil && t.life.Err() == nil
	}
	if probe() {
		return true
	}
	if t.now().leaving == "" || t.life.Err() != nil || ctx.Err() != nil {
		return false
	}
	t.stopLoading() // commands wait for the next document
	return probe()
}

// explain replaces the library's words for a lost connection.
func (t *tab) explain(err error) error {
	if err != nil && t.life.Err() != nil {
		return context.Cause(t.life)
	}
	return err
}
