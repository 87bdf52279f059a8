package browser

import (
	"net/url"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/luc-harness/luc/adapters/system/netpolicy"
	"github.com/luc-harness/luc/adapters/system/rescue"
)

// onBrowserEvent is given the events of the whole browser. Chromium holds every request
// back until luc has judged it. This function must not wait for Chromium.
func (t *tab) onBrowserEvent(event any) {
	defer rescue.To(t.kill)
	switch e := event.(type) {
	case *fetch.EventRequestPaused:
		go t.continueOrAbort(e)
	case *fetch.EventAuthRequired:
		refusal := fetch.ContinueWithAuthParams{
			RequestID:             e.RequestID,
			AuthChallengeResponse: &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth},
		}
		go func() { _ = send(t.alive, t.browser, fetch.ContinueWithAuth, refusal) }()
	case *target.EventTargetCreated:
		if t.isPopup(e.TargetInfo) {
			popup := target.CloseTargetParams{TargetID: e.TargetInfo.TargetID}
			go func() { _ = send(t.alive, t.browser, target.CloseTarget, popup) }()
		}
	case *cdpbrowser.EventDownloadWillBegin:
		t.notes.add("%s is a download, and downloads are off.", e.URL)
	}
}

func (t *tab) isPopup(info *target.Info) bool {
	return info.Type == "page" && info.TargetID != t.target.TargetID
}

// continueOrAbort lets a paused request go on if it is allowed. Otherwise it aborts the
// request, which leaves the page as it is.
func (t *tab) continueOrAbort(e *fetch.EventRequestPaused) {
	defer rescue.To(t.kill)
	if t.allowsRequest(e) {
		_ = send(t.alive, t.browser, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		return
	}
	_ = send(t.alive, t.browser, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func (t *tab) allowsRequest(e *fetch.EventRequestPaused) bool {
	u, err := url.Parse(originPart(e.Request.URL))
	if err != nil || !isWeb(u) {
		return false
	}
	if e.ResourceType == network.ResourceTypeDocument {
		if e.FrameID == t.frame {
			return t.policy.allowsNavigation(t.alive, u, t.routes)
		}
		if !t.containsFrame(e.FrameID) {
			return false
		}
	}
	host, err := netpolicy.CanonicalHost(u.Hostname())
	if err != nil {
		return false
	}
	// While the tab moves between a public and a private page, it is not known which of
	// the two made the request. The verdict waits until the new page has arrived.
	for {
		s, changed := t.watch()
		if s.nextDocument == "" || !t.policy.dependsOnNavigation(host) {
			return t.policy.allowsSubrequest(host)
		}
		select {
		case <-changed:
		case <-t.alive.Done():
			return false
		}
	}
}

// containsFrame reports whether a frame is inside the tab, and so is not a window of its own.
func (t *tab) containsFrame(frame cdp.FrameID) bool {
	found, err := cdp.Call(t.alive, t.browser, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: target.ID(frame)})
	return err != nil || !t.isPopup(found.TargetInfo) // The call fails for most frames, since they are not targets.
}
