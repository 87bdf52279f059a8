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

// intercept takes the events of the whole browser, which holds back every request
// until it is answered. It must not wait for Chromium.
func (t *tab) intercept(event any) {
	defer rescue.To(t.kill)
	switch e := event.(type) {
	case *fetch.EventRequestPaused:
		go t.answer(e)
	case *fetch.EventAuthRequired:
		go func() {
			refusal := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
			_ = send(t.life, t.browser, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: refusal})
		}()
	case *target.EventTargetCreated:
		if t.isPopup(e.TargetInfo) {
			go func() {
				_ = send(t.life, t.browser, target.CloseTarget, target.CloseTargetParams{TargetID: e.TargetInfo.TargetID})
			}()
		}
	case *cdpbrowser.EventDownloadWillBegin:
		t.notes.add("%s is a download, and downloads are off.", e.URL)
	}
}

func (t *tab) isPopup(info *target.Info) bool {
	return info.Type == "page" && info.TargetID != t.target.TargetID
}

// answer aborts a request that may not be made, which leaves the page as it is.
func (t *tab) answer(e *fetch.EventRequestPaused) {
	defer rescue.To(t.kill)
	if t.permits(e) {
		_ = send(t.life, t.browser, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
	} else {
		_ = send(t.life, t.browser, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
	}
}

func (t *tab) permits(e *fetch.EventRequestPaused) bool {
	u, err := url.Parse(originPart(e.Request.URL))
	if err != nil || !isWeb(u) {
		return false
	}
	if e.ResourceType == network.ResourceTypeDocument {
		if e.FrameID == t.frame {
			return t.gate.admit(t.life, u, t.routes)
		}
		if !t.holds(e.FrameID) {
			return false
		}
	}
	host, err := netpolicy.CanonicalHost(u.Hostname())
	if err != nil {
		return false
	}
	// While the tab crosses the border, it is not known which side is asking.
	for s, changed := t.watch(); s.leaving != "" && t.gate.crossing(host); s, changed = t.watch() {
		select {
		case <-changed:
		case <-t.life.Done():
			return false
		}
	}
	return t.gate.permitsFromPage(host)
}

// holds reports whether a frame is inside the tab, and so is no window of its own.
func (t *tab) holds(frame cdp.FrameID) bool {
	found, err := cdp.Call(t.life, t.browser, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: target.ID(frame)})
	return err != nil || !t.isPopup(found.TargetInfo) // most frames are no target
}
