package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const viewWidth, viewHeight = 1280, 800

var errNoSandbox = errors.New("its sandbox does not work here")

// start opens Chromium, in its sandbox where that works.
func (b *browser) start(ctx context.Context, env *tool.Env) (*tab, error) {
	path, err := locate(b.Path(), env)
	if err != nil {
		return nil, err
	}
	if os.Geteuid() != 0 {
		t, err := b.startWith(ctx, env, path)
		if !errors.Is(err, errNoSandbox) {
			return t, err
		}
		b.session.Report(api.Diagnostic{Message: "Chromium runs without its sandbox, which needs user namespaces or the package chromium-sandbox"})
	}
	return b.startWith(ctx, env, path, "--no-sandbox")
}

func (b *browser) startWith(ctx context.Context, env *tool.Env, path string, flags ...string) (*tab, error) {
	routes, err := readRoutes(env)
	if err != nil {
		return nil, err
	}
	c, err := launch(b.life, b.session.Processes, path, b.Profiles, env.Environ, flags)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { c.kill(context.Cause(ctx)) })()
	defer time.AfterFunc(actionLimit, func() { c.kill(fmt.Errorf("it did not answer within %v", actionLimit)) }).Stop()
	t := newTab(c, b.gate, &b.notes)
	if err = t.attach(routes); err == nil {
		return t, nil
	}
	c.close(t.explain(err))
	why, said := context.Cause(c.life), c.said.String()
	if errors.Is(why, errCrashed) && (strings.Contains(said, "No usable sandbox") || strings.Contains(said, "SUID sandbox helper")) {
		why = errNoSandbox
	}
	return nil, fmt.Errorf("%s did not start: %w\n%s", path, why, said)
}

// attach opens the tab in a context of its own, which keeps cookies in memory
// and, unlike the rest of Chromium, has a way out: the proxy.
func (t *tab) attach(r routes) error {
	address, err := serveProxy(t.life, t.gate, r)
	if err != nil {
		return err
	}
	t.routes = r
	allocated, _ := chromedp.NewAllocatorContext(t.life, t.chromium) // both end with t.life
	ctx, _ := chromedp.NewContext(allocated, chromedp.WithRuntimeDisabled(), chromedp.WithNewBrowserContext(func(p *target.CreateBrowserContextParams) {
		p.ProxyServer, p.ProxyBypassList = "http://"+address, "<-loopback>"
	}))
	if err := chromedp.Do(ctx); err != nil {
		return err
	}
	c := chromedp.FromContext(ctx)
	t.browser, t.target, t.frame = c.Browser, c.Target, cdp.FrameID(c.Target.TargetID)
	return cmp.Or(
		chromedp.Listen(ctx, t.observe), chromedp.ListenBrowser(ctx, t.intercept),
		send(ctx, t.target, css.Disable, cdp.Empty{}), send(ctx, t.target, dom.Disable, cdp.Empty{}), send(ctx, t.target, log.Disable, cdp.Empty{}),
		send(ctx, t.target, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: viewWidth, Height: viewHeight, DeviceScaleFactor: 1}),
		send(ctx, t.target, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
		send(ctx, t.target, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true}),
		send(ctx, t.target, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		send(ctx, t.browser, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: c.BrowserContextID, EventsEnabled: new(true)}),
		send(ctx, t.browser, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true}),
		send(ctx, t.browser, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}),
	)
}

// send runs a command whose result is of no use.
func send[P, R any](ctx context.Context, to cdp.Session, command cdp.Command[P, R], params P) error {
	_, err := cdp.Call(ctx, to, command, params)
	return err
}
