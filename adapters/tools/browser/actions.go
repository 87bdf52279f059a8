package browser

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (t *tab) navigate(ctx context.Context, address string) error {
	t.begin()
	went, err := cdp.Call(ctx, t.target, page.Navigate, page.NavigateParams{URL: address})
	if err == nil {
		err = t.settle(ctx, calm)
	}
	return cmp.Or(err, t.failure(cmp.Or(went.ErrorText, t.now().failure)))
}

func (t *tab) click(ctx context.Context, origin, selector string) error {
	t.begin()
	at, err := script[struct{ X, Y float64 }](ctx, t, origin, "aim", selector)
	if err != nil {
		return err
	}
	return t.input(ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y), chromedp.MouseClickXY(at.X, at.Y))
}

// fill replaces what a field holds. With an origin, the text is a secret that only that may get.
func (t *tab) fill(ctx context.Context, origin, selector, text string) error {
	t.begin()
	_, err := script[any](ctx, t, origin, "type", selector, text, origin != anyOrigin)
	return err
}

func (t *tab) pressEnter(ctx context.Context) error { return t.input(ctx, chromedp.KeyEvent(kb.Enter)) }

// input plays events and waits for what comes of them. What a new window was to
// show is shown in the tab.
func (t *tab) input(ctx context.Context, events ...chromedp.Action[chromedp.Void]) error {
	if _, err := chromedp.Steps(events...)(ctx, t.target); err != nil {
		return err
	}
	if err := t.digest(ctx); err != nil {
		return err
	}
	s := t.now()
	if address, _, err := parseAddress(s.opened); err == nil {
		return t.navigate(ctx, address)
	}
	return t.failure(s.failure)
}

// digest waits until the page has done what an action has made it do.
func (t *tab) digest(ctx context.Context) error {
	// This fails if the page is left, which settle then knows, or may run no timers.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, _ = script[any](brief, t, anyOrigin, "nextTask")
	return t.settle(ctx, calm)
}

// failure returns the error behind Chromium's code for a document that did not load.
func (t *tab) failure(code string) error {
	switch trouble := t.gate.lastTrouble(); {
	case code == "":
		return nil
	case trouble != nil:
		return trouble
	case code == "net::ERR_ABORTED": // a download, or an answer without content
		return nil
	case code == "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		return fmt.Errorf("the site answered with the status %d and no page", t.now().status)
	}
	return fmt.Errorf("the page did not load: %s", code)
}
