package browser

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func profiles(v *visitor) int {
	entries, _ := os.ReadDir(v.Profiles)
	return len(entries)
}

func TestACrashedBrowserIsRestartedAndAClosedOneIsGone(t *testing.T) {
	v := visit(t, map[string]any{"/": `<script>document.write("Cookie: " + document.cookie + "."); document.cookie = "been=here"</script>`})
	v.goTo("/")
	has(t, v.goTo("/"), "Cookie: been=here.")
	for _, crash := range []func(*tab){
		func(old *tab) { _ = syscall.Kill(old.pid, syscall.SIGKILL) },
		func(old *tab) { _ = send(old.alive, old.target, page.Crash, cdp.Empty{}) },
	} {
		crash(v.tab.Load())
		has(t, v.goTo("/"), "restarted", "the browser crashed", "Cookie: .")
		equal(t, profiles(v), 1)
	}
	pid := v.tab.Load().pid
	v.Close(hook.Ending)
	equal(t, profiles(v), 0)
	equal(t, syscall.Kill(-pid, 0), error(syscall.ESRCH))
	v.fails("Snapshot", obj{}, "closed")
}

func TestTimeLimitsAndCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	v := visit(t, map[string]any{
		"/":      `<button onclick="for (;;);">Spin</button>`,
		"/never": func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() },
	})
	v.goTo("/")
	_, err := v.try(ctx, "Navigate", obj{"url": v.site.URL + "/never"})
	has(t, fmt.Sprint(err), "canceled")
	has(t, v.look(), "Spin")
	v.limit = 200 * time.Millisecond
	v.fails("Navigate", obj{"url": v.site.URL + "/never"}, "did not answer within 200ms")
	v.limit = time.Second
	v.fails("Click", obj{"selector": "button"}, "did not answer within 1s")
	v.limit, v.tab.Load().waitLimit = actionLimit, 200*time.Millisecond
	has(t, v.goTo("/"), "Spin")
	v.tab.Load().waitLimit = waitLimit
}

func TestTheTimeLimitWaitsForAnApproval(t *testing.T) {
	b := newBrowser(Options{}, hook.Session{})
	b.limit = time.Second
	synctest.Test(t, func(t *testing.T) {
		slow := func(context.Context, tool.Effects) error { time.Sleep(time.Hour); return nil }
		err := b.perform(t.Context(), &tab{chromium: &chromium{alive: t.Context()}}, slow, func(ctx context.Context) error {
			equal(t, b.policy.authorize("a.test", false), nil)
			equal(t, ctx.Err(), nil)
			<-ctx.Done()
			return nil
		})
		equal(t, err, nil)
	})
}

func TestAMissingOrBrokenBrowser(t *testing.T) {
	v := visitAfresh(t, nil)
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("#!/bin/sh\necho no libnss, and $SITE_PASSWORD. >&2; exit 1"), 0o700); err != nil {
		t.Fatal(err)
	}
	v.env.Environ = append(v.env.Environ, "SITE_PASSWORD=hunter2")
	v.Path = func() string { return broken }
	v.fails("Snapshot", obj{}, "broken did not start", "no libnss, and .")
	equal(t, profiles(v), 0)
	v.Path = func() string { return broken + "x" }
	v.fails("Snapshot", obj{}, "browser.path")
	if _, err := findChromium("", &tool.Env{}); err != nil { // macOS finds one without a PATH
		v.Path, v.env.Environ = func() string { return "" }, nil
		v.fails("Snapshot", obj{}, "install it with `")
	}
}

func TestSweep(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "old/Default"), 0o700); err != nil {
		t.Fatal(err)
	}
	Sweep(dir)
	equal(t, os.Remove(dir), nil)
	Sweep(dir)
}
