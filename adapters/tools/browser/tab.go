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

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/adapters/system/rescue"
)

const (
	// settleIdle is how long a page must be idle to count as settled.
	settleIdle = 100 * time.Millisecond
	// waitLimit bounds the wait for a page to settle, and the wait for it to answer a probe.
	waitLimit = 5 * time.Second
)

var errStuck = errors.New("the page had stopped answering")

// tab is the one page of a running Chromium.
type tab struct {
	*chromium
	policy    *hostPolicy
	notes     *notes
	problems  *problems
	routes    netproxy.Routes
	browser   *chromedp.Browser
	target    *chromedp.Target
	frame     cdp.FrameID // the main frame
	waitLimit time.Duration

	mu      sync.Mutex
	state   pageState
	fetches map[network.RequestID]bool // the unanswered requests that scripts have made during this action
	changed chan struct{}              // closed and replaced at each change of state
}

// pageState is what Chromium's events have said about the page.
type pageState struct {
	url    string
	status int64
	// nextDocument is the request for the next document, until that document arrives or fails.
	nextDocument network.RequestID
	nextStatus   int64
	loading      bool
	fetching     bool
	// failure is Chromium's code for a document that did not load during this action.
	failure string
	// popupURL is what a new window was to show during this action.
	popupURL string
}

func newTab(c *chromium, policy *hostPolicy, n *notes, p *problems) *tab {
	policy.arrivedAt("")
	return &tab{
		chromium:  c,
		policy:    policy,
		notes:     n,
		problems:  p,
		waitLimit: waitLimit,
		state:     pageState{url: "about:blank"},
		fetches:   map[network.RequestID]bool{},
		changed:   make(chan struct{}),
	}
}

func (t *tab) current() pageState {
	s, _ := t.watch()
	return s
}

// watch returns the page's state, and a channel that is closed at its next change.
func (t *tab) watch() (pageState, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state, t.changed
}

// beginAction forgets the last action, along with its requests that may never end, such as long polls.
func (t *tab) beginAction() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.fetches)
	t.state.fetching = false
	t.state.failure = ""
	t.state.popupURL = ""
	t.state.loading = t.state.nextDocument != ""
}

// onPageEvent is given the page's events in order. It must not wait for Chromium.
func (t *tab) onPageEvent(event any) {
	defer rescue.To(t.kill)
	switch e := event.(type) {
	case *page.EventJavascriptDialogOpening:
		t.notes.add("A dialog (%s) was accepted: %s", e.Type, e.Message)
		accept := page.HandleJavaScriptDialogParams{Accept: true, PromptText: e.DefaultPrompt}
		go func() { _ = send(t.alive, t.target, page.HandleJavaScriptDialog, accept) }()
	case *page.EventFileChooserOpened:
		t.notes.add("The page asked for a file, but uploads are off.")
	case *inspector.EventTargetCrashed, *inspector.EventDetached:
		t.kill(errCrashed)
	default:
		t.mu.Lock()
		defer t.mu.Unlock()
		t.problems.observe(event, t.frame, t.state.nextDocument)
		before := t.state
		t.updateStateLocked(event)
		if t.state != before {
			close(t.changed)
			t.changed = make(chan struct{})
		}
	}
}

func (t *tab) updateStateLocked(event any) {
	s := &t.state
	switch e := event.(type) {
	case *page.EventFrameRequestedNavigation:
		if e.FrameID == t.frame && e.Disposition == page.ClientNavigationDispositionCurrentTab {
			s.loading = true
		}
	case *page.EventFrameStartedLoading:
		if e.FrameID == t.frame {
			s.loading = true
		}
	case *page.EventFrameStoppedLoading:
		if e.FrameID == t.frame {
			s.loading = false
		}
	case *page.EventFrameNavigated:
		if e.Frame.ID == t.frame {
			s.url = e.Frame.URL + e.Frame.URLFragment
			s.status = s.nextStatus
			s.nextDocument = ""
			clear(t.fetches)
			t.policy.arrivedAt(hostOf(s.url))
		}
	case *page.EventNavigatedWithinDocument:
		if e.FrameID == t.frame {
			s.url = e.URL
		}
	case *page.EventWindowOpen:
		if e.UserGesture {
			s.popupURL = e.URL
		}
	case *network.EventRequestWillBeSent:
		if e.Type == network.ResourceTypeDocument && e.FrameID == t.frame {
			s.nextDocument = e.RequestID
			s.nextStatus = 0
			s.failure = ""
		} else if e.Type == network.ResourceTypeXHR || e.Type == network.ResourceTypeFetch {
			t.fetches[e.RequestID] = true
		}
	case *network.EventResponseReceived:
		delete(t.fetches, e.RequestID)
		if e.RequestID == s.nextDocument {
			s.nextStatus = e.Response.Status
		}
	case *network.EventLoadingFailed:
		delete(t.fetches, e.RequestID)
		if e.RequestID == s.nextDocument {
			s.nextDocument = ""
			s.failure = e.ErrorText
		}
	}
	s.fetching = len(t.fetches) > 0
}

// settle waits for a document that is on its way. Then it waits until the page has been
// idle for idleFor, but no longer than waitLimit.
func (t *tab) settle(ctx context.Context, idleFor time.Duration) error {
	giveUp := time.After(t.waitLimit)
	for {
		s, changed := t.watch()
		if s.nextDocument != "" {
			giveUp = nil
		} else if giveUp == nil {
			giveUp = time.After(t.waitLimit)
		}
		var idle <-chan time.Time
		if s.nextDocument == "" && !s.loading && !s.fetching {
			idle = time.After(idleFor)
		}
		select {
		case <-changed:
		case <-idle:
			return nil
		case <-giveUp:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// stopLoading gives up a document that is on its way.
func (t *tab) stopLoading() {
	ctx, cancel := context.WithTimeout(t.alive, time.Second)
	defer cancel()
	_ = send(ctx, t.target, page.StopLoading, cdp.Empty{})
}

// isResponsive reports whether the page is alive, and not caught in a script.
func (t *tab) isResponsive(ctx context.Context) bool {
	probe := func() bool {
		ctx, cancel := context.WithTimeout(ctx, t.waitLimit)
		defer cancel()
		unwatch := context.AfterFunc(t.alive, cancel)
		defer unwatch()
		err := t.explain(send(ctx, t.target, page.GetFrameTree, cdp.Empty{}))
		return !errors.Is(err, errCrashed) && ctx.Err() == nil && t.alive.Err() == nil
	}
	if probe() {
		return true
	}
	if t.current().nextDocument == "" || t.alive.Err() != nil || ctx.Err() != nil {
		return false
	}
	t.stopLoading() // Chromium holds commands back until the next document arrives.
	return probe()
}

// explain replaces the library's error for a lost connection with the reason why Chromium ended.
func (t *tab) explain(err error) error {
	if err != nil && t.alive.Err() != nil {
		return context.Cause(t.alive)
	}
	return err
}
