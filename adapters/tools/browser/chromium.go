package browser

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// pipeScript moves standard input and output to the descriptors on which Chromium expects
// its debugging pipe. A debugging port would be open to every local process.
const pipeScript = `exec "$0" "$@" 3<&0 4>&1 </dev/null >&2`

var errCrashed = errors.New("the browser crashed")

func flags(profile string) []string {
	return []string{
		"--headless", "--remote-debugging-pipe", "--no-startup-window", "--user-data-dir=" + profile,
		// Chromium's own requests go to a proxy whose name, like every other, does not resolve.
		"--proxy-server=http://nowhere.invalid", "--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-domain-reliability", "--no-pings",
		"--disable-features=AutofillServerCommunication,MediaRouter,OptimizationHints,Translate,Prerender2,WebRtcHideLocalIpsWithMdns," +
			"HttpsUpgrades,HttpsFirstModeIncognito,HttpsFirstBalancedModeAutoEnable," +
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup", // An address bar that nobody sees would cost a process.
		"--no-first-run", "--no-default-browser-check", "--disable-default-apps", "--disable-extensions",
		"--disable-component-extensions-with-background-pages", "--disable-breakpad", "--disable-back-forward-cache",
		"--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts", "--mute-audio",
		"--disable-gpu", "--hide-scrollbars", "--disable-background-timer-throttling", "--disable-renderer-backgrounding",
	}
}

// findChromium returns the program that the setting names, or else the first Chromium on the PATH.
func findChromium(setting string, env *tool.Env) (string, error) {
	if setting != "" {
		path, err := proc.LookPath(setting, env.Getenv("PATH"), "")
		if err != nil {
			return "", fmt.Errorf("browser.path must be a name on PATH or an absolute path: %w", err)
		}
		return path, nil
	}
	names := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"}
	install := "`sudo apt install chromium` or `sudo dnf install chromium`"
	if runtime.GOOS == "darwin" {
		names = append(names,
			"/Applications/Chromium.app/Contents/MacOS/Chromium",
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
		install = "`brew install --cask google-chrome`"
	}
	for _, name := range names {
		if path, err := proc.LookPath(name, env.Getenv("PATH"), ""); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no Chromium on PATH; install it with %s, or set browser.path", install)
}

// chromium is a running browser. It is also chromedp's allocator.
type chromium struct {
	// alive ends with the process, and its cause says why.
	alive  context.Context
	kill   context.CancelCauseFunc
	gone   chan struct{} // closed when no process and no profile is left
	pid    int
	pipe   *chromedp.PipeConn
	stderr proc.Tail
}

// launch starts Chromium on a new profile. The client's environment may hold a login's
// values, so Chromium gets only the variables that a program needs to run.
func launch(ctx context.Context, processes tool.Processes, path, profiles string, environ, extraFlags []string) (*chromium, error) {
	if err := os.MkdirAll(profiles, 0o700); err != nil {
		return nil, err
	}
	profile := filepath.Join(profiles, rand.Text())
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains([]string{"PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH"}, name)
	})
	// TMPDIR is relative because Chromium binds a socket there, whose path must be short.
	environ = append(environ, "HOME="+profile, "TMPDIR=.")
	commands, send := io.Pipe()
	receive, replies := io.Pipe()
	c := &chromium{gone: make(chan struct{}), pipe: chromedp.NewPipeConn(receive, send)}
	process, err := processes.Start(tool.Command{
		Path:    "/bin/sh",
		Args:    slices.Concat([]string{"sh", "-c", pipeScript, path}, flags(profile), extraFlags),
		Dir:     profile,
		Scratch: profile,
		Env:     environ,
		Umask:   0o077,
		Input:   commands,
		Output:  replies,
		Errors:  &c.stderr,
	})
	if err != nil {
		return nil, err
	}
	c.pid = process.PID()
	c.alive, c.kill = context.WithCancelCause(ctx)
	context.AfterFunc(c.alive, func() { c.pipe.Close() })
	go func() {
		defer close(c.gone)
		_, _ = process.Wait(c.alive)
		c.kill(errCrashed)
		proc.End(process)
	}()
	return c, nil
}

// close ends Chromium, and returns when its processes and its profile are gone.
func (c *chromium) close(cause error) {
	c.kill(cause)
	c.Wait()
}

// Allocate implements chromedp.Allocator. The library's log is dropped, since it can quote a page.
func (c *chromium) Allocate(ctx context.Context, _ ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	return chromedp.NewBrowserTransport(ctx, c.pipe, chromedp.WithBrowserLogf(func(string, ...any) {}))
}

// Wait implements chromedp.Allocator.
func (c *chromium) Wait() { <-c.gone }

// Attaches implements chromedp.Attacher.
func (*chromium) Attaches() bool { return true }
