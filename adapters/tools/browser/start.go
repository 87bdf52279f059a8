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

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const viewWidth, viewHeight = 1280, 800

var errNoSandbox = errors.New("its sandbox does not work here")

// start opens Chromium, in its sandbox where that works.
func (b *browser) start(ctx context.Context, env *tool.Env) (*tab, error) {
	path, err := findChromium(b.Path(), env)
	if err != nil {
		return nil, err
	}
	if os.Geteuid() != 0 {
		t, err := b.startWith(ctx, env, path)
		if !errors.Is(err, errNoSandbox) {
			return t, err
		}
		const warning = "Chromium runs without its sandbox, which needs user namespaces or the package chromium-sandbox"
		b.session.Report(api.Diagnostic{Message: warning})
	}
	return b.startWith(ctx, env, path, "--no-sandbox")
}

// startWith launches the program at path with some extra flags, and opens its tab.
func (b *browser) startWith(ctx context.Context, env *tool.Env, path string, flags ...string) (*tab, error) {
	routes, err := netproxy.ReadRoutes(env.Getenv)
	if err != nil {
		return nil, err
	}
	c, err := launch(b.alive, b.session.Processes, path, b.Profiles, env.Environ, flags)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { c.kill(context.Cause(ctx)) })
	defer unwatch()
	timer := time.AfterFunc(actionLimit, func() { c.kill(fmt.Errorf("it did not answer within %v", actionLimit)) })
	defer timer.Stop()

	t := newTab(c, b.policy, &b.notes, &b.problems)
	err = t.attach(routes, b.Sandbox)
	if err == nil {
		return t, nil
	}
	c.close(t.explain(err))
	cause := context.Cause(c.alive)
	stderr := c.stderr.String()
	blamesSandbox := strings.Contains(stderr, "No usable sandbox") || strings.Contains(stderr, "SUID sandbox helper")
	if errors.Is(cause, errCrashed) && blamesSandbox {
		cause = errNoSandbox
	}
	return nil, fmt.Errorf("%s did not start: %w\n%s", path, cause, stderr)
}

// attach opens the tab in a browser context of its own. That context keeps its cookies
// in memory and, unlike the rest of Chromium, can reach the network, through luc's proxy.
func (t *tab) attach(r netproxy.Routes, sandbox DialSandbox) error {
	address, err := serveProxy(t.alive, t.policy, r, sandbox)
	if err != nil {
		return err
	}
	t.routes = r
	useProxy := chromedp.WithNewBrowserContext(func(p *target.CreateBrowserContextParams) {
		p.ProxyServer = "http://" + address
		p.ProxyBypassList = "<-loopback>"
	})
	// Both contexts end with t.alive, so their cancel functions are not needed.
	allocated, _ := chromedp.NewAllocatorContext(t.alive, t.chromium)
	ctx, _ := chromedp.NewContext(allocated, useProxy)
	if err := chromedp.Do(ctx); err != nil {
		return err
	}
	c := chromedp.FromContext(ctx)
	t.browser = c.Browser
	t.target = c.Target
	t.frame = cdp.FrameID(c.Target.TargetID)
	if err := chromedp.Listen(ctx, t.onPageEvent); err != nil {
		return err
	}
	if err := chromedp.ListenBrowser(ctx, t.onBrowserEvent); err != nil {
		return err
	}
	return t.configure(ctx, c.BrowserContextID)
}

// configure sends all the settings of a new tab, and returns the first error.
func (t *tab) configure(ctx context.Context, browserContext cdp.BrowserContextID) error {
	window := emulation.SetDeviceMetricsOverrideParams{Width: viewWidth, Height: viewHeight, DeviceScaleFactor: 1}
	noDownloads := cdpbrowser.SetDownloadBehaviorParams{
		Behavior:         cdpbrowser.SetDownloadBehaviorBehaviorDeny,
		BrowserContextID: browserContext,
		EventsEnabled:    new(true),
	}
	errs := []error{
		send(ctx, t.target, css.Disable, cdp.Empty{}),
		send(ctx, t.target, dom.Disable, cdp.Empty{}),
		send(ctx, t.target, log.Enable, cdp.Empty{}),
		send(ctx, t.target, emulation.SetDeviceMetricsOverride, window),
		send(ctx, t.target, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
		send(ctx, t.target, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true}),
		send(ctx, t.target, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		send(ctx, t.browser, cdpbrowser.SetDownloadBehavior, noDownloads),
		send(ctx, t.browser, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true}),
		send(ctx, t.browser, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}),
	}
	return cmp.Or(errs...)
}

// send runs a command of the DevTools protocol, and drops its result.
func send[P, R any](ctx context.Context, to cdp.Session, command cdp.Command[P, R], params P) error {
	_, err := cdp.Call(ctx, to, command, params)
	return err
}
