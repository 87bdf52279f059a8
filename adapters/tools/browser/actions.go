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
	t.beginAction()
	reply, err := cdp.Call(ctx, t.target, page.Navigate, page.NavigateParams{URL: address})
	if err != nil {
		return err
	}
	if err := t.settle(ctx, settleIdle); err != nil {
		return err
	}
	return t.loadError(cmp.Or(reply.ErrorText, t.current().failure))
}

// click clicks an element, provided that the page is at origin.
func (t *tab) click(ctx context.Context, origin, selector string) error {
	t.beginAction()
	at, err := callScript[struct{ X, Y float64 }](ctx, t, origin, "clickPoint", selector)
	if err != nil {
		return err
	}
	move := chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y)
	if _, err := chromedp.Steps(move, chromedp.MouseClickXY(at.X, at.Y))(ctx, t.target); err != nil {
		return err
	}
	return t.finishAction(ctx)
}

// fill replaces the text of a field. If an origin is given, the text is a secret that only that origin may get.
func (t *tab) fill(ctx context.Context, origin, selector, text string) error {
	t.beginAction()
	isSecret := origin != anyOrigin
	_, err := callScript[any](ctx, t, origin, "type", selector, text, isSecret)
	return err
}

func (t *tab) pressEnter(ctx context.Context) error {
	if _, err := chromedp.KeyEvent(kb.Enter)(ctx, t.target); err != nil {
		return err
	}
	return t.finishAction(ctx)
}

// finishAction waits for the outcome of an action. If the page tried to open a new
// window, the tab goes to that window's address instead.
func (t *tab) finishAction(ctx context.Context) error {
	if err := t.waitForReaction(ctx); err != nil {
		return err
	}
	s := t.current()
	if address, _, err := parseAddress(s.popupURL); err == nil {
		return t.navigate(ctx, address)
	}
	return t.loadError(s.failure)
}

// waitForReaction waits until the page has done what an action has made it do.
func (t *tab) waitForReaction(ctx context.Context) error {
	// The script fails if the page is being left, which settle then waits for. It also
	// fails if the page may run no timers.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, _ = callScript[any](brief, t, anyOrigin, "nextTask")
	return t.settle(ctx, settleIdle)
}

// loadError returns the error behind Chromium's code for a document that did not load.
func (t *tab) loadError(code string) error {
	cause := t.policy.navigationError()
	switch {
	case code == "":
		return nil
	case cause != nil:
		return cause
	case code == "net::ERR_ABORTED": // This is a download, or an answer without content.
		return nil
	case code == "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		return fmt.Errorf("the site answered with the status %d and no page", t.current().status)
	}
	return fmt.Errorf("the page did not load: %s", code)
}
