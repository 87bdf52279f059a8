package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	newsUser, newsPassword = "m7q", "correct-horse-battery"
	allowBrowser           = `permission: {allow: ["Browser*", "WebFetch(domain:127.0.0.1)"]}`
)

func needChromium(t *testing.T) {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if _, err := exec.LookPath(name); err == nil {
			t.Parallel()
			return
		}
	}
	t.Skip("needs Chromium on PATH")
}

func navigate(url string) scripted.Call { return scripted.Tool("BrowserNavigate", obj{"url": url}) }
func snapshot() scripted.Call           { return scripted.Tool("BrowserSnapshot", obj{}) }

func click(selector string) scripted.Call {
	return scripted.Tool("BrowserClick", obj{"selector": selector})
}

func upvoteFile(name string) string {
	path, _ := filepath.Abs("../../../examples/upvote/" + name)
	return path
}

// serveExample starts one of the example's servers on a free port, and returns its address.
func serveExample(t *testing.T, name string) string {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	cmd := exec.CommandContext(t.Context(), "python3", upvoteFile(name), "0")
	cmd.Env = append(os.Environ(), "NEWS_USER="+newsUser, "NEWS_PASSWORD="+newsPassword)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	address, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(address)
}

// upvote runs the command of the example's README.
func (w *world) upvote(code int, site, password string) rig.Result {
	w.t.Helper()
	w.put("config.yaml", strings.ReplaceAll(w.file(upvoteFile("config.yaml")), "http://127.0.0.1:8765", site))
	w.put("check.py", w.file(upvoteFile("check.py")))
	return w.with("NEWS_USER="+newsUser, "NEWS_PASSWORD="+password).luc(code, "-p", "-n", "s", "--settings", "config.yaml",
		"--verify", "python3 check.py "+site+" 2", "Upvote the story about lighthouses at "+site)
}

func (w *world) profiles() []string {
	found, _ := filepath.Glob(filepath.Join(w.Home, "state/browsers/*"))
	return found
}

// awaitNoBrowser knows Chromium's processes by the profile on their command lines.
func (w *world) awaitNoBrowser() {
	w.t.Helper()
	eventually(w.t, "the browser's end", func() bool { return len(w.profiles()) == 0 && !w.browserRuns() })
}

func (w *world) browserRuns() bool {
	table, err := exec.Command("ps", "-A", "-ww", "-o", "args").Output()
	must(w.t, err)
	return strings.Contains(string(table), filepath.Join(w.Home, "state/browsers"))
}

func TestTheHarnessLogsInAndTheModelUpvotes(t *testing.T) {
	needChromium(t)
	site := serveExample(t, "news.py")
	w := newWorld(t, calls(navigate(site)), calls(click("#up-2")), say("Done, I think."),
		calls(snapshot(), click("#up-2"), scripted.Tool("BrowserScreenshot", obj{}), bash("printenv NEWS_USER NEWS_PASSWORD")), say("Voted."))
	w.configure(`permission: {allow: ["Bash(printenv:*)"]}`)
	has(t, w.upvote(0, site, newsPassword).Stdout, "Voted.")

	has(t, w.texts(2, "tool")[0], `Why lighthouses blink [button #up-2 "upvote"]`)
	has(t, w.texts(3, "tool")[1], "Log in to vote")
	has(t, strings.Join(w.texts(3, "user"), "\n"), "luc filled in and submitted the form")
	has(t, strings.Join(w.texts(4, "user"), "\n"), "Only story 2 should have a vote")
	has(t, w.texts(5, "tool")[3], "Why lighthouses blink (voted)")
	has(t, string(w.rawRequest(5).Body), "image/png")
	log := w.luc(0, "sessions", "show", "s", "--json").Stdout
	has(t, log, "Story 2 has the vote.")
	lacks(t, log+w.file(filepath.Join(w.Home, "state/logs/daemon.log"))+string(w.rawRequest(5).Body), newsUser, newsPassword)
	w.wantStablePrefix()
	w.awaitNoBrowser()
}

func TestTheUpvoteExampleRunsWithoutAProvider(t *testing.T) {
	needChromium(t)
	site := serveExample(t, "news.py")
	env := []string{"OPENAI_BASE_URL=" + serveExample(t, "stand_in.py"), "OPENAI_MODEL=stand-in"}
	w := newWorld(t).keyless().with(env...)
	has(t, w.upvote(1, site, "wrong").Stderr, "--verify")
	notes := strings.Join(field(w.stored("s", "note"), "data.text"), "\n")
	equal(t, "reports of the failure", strings.Count(notes, "could not log in"), 1)
	has(t, newWorld(t).keyless().with(env...).upvote(0, site, newsPassword).Stdout, "The story has my vote.")
}

// servePages serves a link on every page, which leads to the same server under the name localhost.
func servePages(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
			return
		}
		fmt.Fprint(w, "<html><a href=/away>At "+r.URL.Path+"</a>")
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func TestBrowserPermissions(t *testing.T) {
	needChromium(t)
	site := servePages(t)
	w := newWorld(t,
		calls(navigate(site)), say("auto"),
		calls(navigate(site+"/a"), snapshot(), navigate(site+"/b"), snapshot(), click("a")), say("plan"),
		calls(navigate(site), click("a")), say("default"))
	has(t, w.luc(4, "-p", "--permission-mode", "auto", "go").Stderr, "WebFetch(domain:127.0.0.1)")

	w.configure(allowBrowser)
	w.luc(0, "-p", "--permission-mode", "plan", "go")
	for i, want := range []string{"At /a", "At /a", "At /b", "At /b", "plan mode"} {
		has(t, w.texts(4, "tool")[i], want)
	}

	has(t, w.luc(4, "-p", "go").Stderr, "WebFetch(domain:localhost)")
	has(t, w.texts(6, "tool")[1], "did not go to localhost")
}

func TestNoBrowserOutlastsItsSession(t *testing.T) {
	needChromium(t)
	site := servePages(t)
	for name, end := range map[string]func(*world, *exec.Cmd){
		"cancel":  func(w *world, cmd *exec.Cmd) { must(w.t, cmd.Process.Signal(os.Interrupt)) },
		"stop":    func(w *world, _ *exec.Cmd) { w.luc(0, "daemon", "stop") },
		"kill -9": func(w *world, cmd *exec.Cmd) { must(w.t, cmd.Process.Signal(syscall.SIGSTOP)); w.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, calls(navigate(site)), forever("Thinking"))
			w.configure(allowBrowser)
			cmd := w.Command("-p", "go")
			wait := rig.Start(cmd)
			has(t, w.texts(2, "tool")[0], "At /")
			equal(t, "profiles", len(w.profiles()), 1)
			equal(t, "Chromium runs", w.browserRuns(), true)
			end(w, cmd)
			w.awaitNoBrowser()
			_ = cmd.Process.Kill()
			wait()
		})
	}
}
