package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func (w *world) sandboxed(args ...string) {
	w.t.Helper()
	w.luc(0, append([]string{"-p", "--permission-mode", "sandboxed", "go"}, args...)...)
}

// lastResult returns the last result of a tool that the model has been sent.
func (w *world) lastResult() string {
	w.t.Helper()
	results := w.texts(w.requestCount(), "tool")
	return results[len(results)-1]
}

func needPrograms(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
}

func TestAListedRegistryIsReachedUnaskedAndWorktreesShareDownloads(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	golang := packageManagers["go"]
	w := newWorld(t, calls(bash(golang.install)), say("done"), calls(bash(golang.install)), say("done")).with(r.env...)
	w.needSandbox()
	w.useProject(golang)
	w.configure("sandbox: {allowed_hosts: [" + r.host() + "]}")
	w.sandboxed()
	has(t, w.lastResult(), registryGreeting)
	equal(t, "the user's GOPATH", exists(filepath.Join(w.Home, "go")), false)

	before := r.requests.Load()
	w.git("add", "-A")
	w.git("commit", "-m", "first")
	w.git("worktree", "add", "../tree")
	w.in("../tree").sandboxed()
	has(t, w.lastResult(), registryGreeting)
	equal(t, "requests from the worktree", r.requests.Load()-before, 0)
}

func TestTheUsersGoModulesWorkInTheSandboxAndCannotBeChanged(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	golang := packageManagers["go"]
	golang.install += " && GOTOOLCHAIN=" + goToolchain + " go version"
	spoil := `; zip=$(go env GOMODCACHE)/cache/download/` + goModule + `/@v/v1.0.0.zip; test -s "$zip" && echo x >>"$zip"`
	w := newWorld(t, calls(bash("cd nested && "+golang.install+spoil)), say("done")).with(r.env...)
	w.needSandbox()
	w.in("nested").useProject(golang)
	cache, err := os.UserCacheDir() // the sandbox has a /tmp of its own
	if err != nil || os.MkdirAll(cache, 0o700) != nil || strings.HasPrefix(cache, "/tmp/") {
		t.Skip("needs a cache folder outside /tmp")
	}
	goPath, err := os.MkdirTemp(cache, "luc-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(goPath) })
	w = w.with("GOPATH="+goPath, "GOFLAGS=-modcacherw")
	outside := exec.Command("sh", "-c", golang.install)
	outside.Dir = w.path("nested")
	outside.Env = w.Env
	must(t, outside.Run())

	before := r.requests.Load()
	w.with("GOPRIVATE=example.test").sandboxed()
	has(t, w.lastResult(), registryGreeting, "this is "+goToolchain, "Read-only file system")
	equal(t, "requests", r.requests.Load()-before, 0)
}

func TestTheModelIsToldOfARefusedHost(t *testing.T) {
	t.Parallel()
	needPrograms(t, "curl")
	r := newRegistry(t)
	quiet := "curl -s -o /dev/null --noproxy '' " + r.URL + "/npm/greet; true"
	w := newWorld(t, calls(bash(quiet), scripted.Tool("Bash", obj{"command": quiet, "tty": true, "timeout": 60000})), say("done"),
		calls(bash(quiet)), say("done"))
	w.needSandbox()
	w.put(".claude/settings.json", `{"sandbox": {"network": {"deniedDomains": ["*"]}}}`)
	w.configure("sandbox: {allowed_hosts: [localhost]}")
	w.sandboxed()
	for _, result := range w.texts(2, "tool") {
		has(t, result, "refused the connection to "+r.host(), "deniedDomains")
	}
	w.configure("")
	w.put(".claude/settings.json", `{"sandbox": {"network": {"strictAllowlist": true, "allowedDomains": ["localhost", "https://x"]}}}`)
	has(t, w.luc(0, "-p", "--permission-mode", "sandboxed", "go").Stderr, "not trusted", "sandbox.allowed_hosts: localhost", "was skipped")
	has(t, w.lastResult(), "strictAllowlist")
	equal(t, "requests", r.requests.Load(), 0)

	w.configure("sandbox: {allowed_hosts: ['https://pypi.org']}")
	has(t, w.luc(2, "-p", "go").Stderr, "config.yaml:1: sandbox.allowed_hosts", "write it like example.com")
}

// startServer has a session run a web server in its sandbox, which serves the session's name.
func startServer(port int, name string) reply {
	serve := fmt.Sprintf(`cd "$TMPDIR" && echo 'served by %s' >index.html && exec python3 -m http.server -b 127.0.0.1 %d`, name, port)
	await := fmt.Sprintf(`until curl -s localhost:%d; do sleep 0.05; done`, port)
	return calls(scripted.Tool("Bash", obj{"command": serve, "keep_running": true}), bash(await))
}

func fetchText(url string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return "no answer"
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body))
}

// takenPort returns a port that is in use on this machine's loopback.
func takenPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port
}

func TestTwoSandboxedServersOnOnePortAreForwarded(t *testing.T) {
	t.Parallel()
	needPrograms(t, "curl", "python3")
	port := takenPort(t)
	w := newWorld(t, startServer(port, "a"), say("up"), startServer(port, "b"), say("up"), say("again"))
	w.needSandbox()
	urls := map[string]string{}
	for _, name := range []string{"a", "b"} {
		w.sandboxed("-n", name)
		urls[name] = strings.TrimSpace(w.luc(0, "sessions", "forward", name, fmt.Sprint(port)).Stdout)
	}
	for name, url := range urls {
		equal(t, url, fetchText(url), "served by "+name)
		equal(t, "listed", w.json("sessions", "forward", name).Get("#.url").Raw, `["`+url+`"]`)
	}
	equal(t, "asked for again", w.json("sessions", "forward", "a", fmt.Sprint(port)).Get("url").Str, urls["a"])
	has(t, w.luc(2, "sessions", "forward", "a", "80", fmt.Sprint(port)).Stderr, "in use", "another local port")
	has(t, w.luc(2, "sessions", "forward", "a", "http").Stderr, "1 to 65535")

	// While the servers run, the places of the protected paths are held. Neither git nor luc minds.
	status := exec.Command("git", "status", "--porcelain", "--ignored=no")
	status.Dir = w.Repo
	status.Env = w.Env
	changes, err := status.Output()
	must(t, err)
	equal(t, "git status", string(changes), "")
	lacks(t, w.luc(0, "-p", "go").Stderr+w.luc(0, "doctor", "--offline").Stdout+w.luc(0, "trust", "--yes").Stdout, ".mcp.json", ".agents")
	lacks(t, string(w.rawRequest(5).Body), ".mcp.json/")
	has(t, w.luc(2, "mcp", "add", "--scope", "project", "x", "true").Stderr, "sandboxed command")

	has(t, w.luc(0, "sessions", "forward", "a", "--stop").Stdout, urls["a"])
	equal(t, "after the stop", w.json("sessions", "forward", "a").Raw, "[]\n")
	lacks(t, fetchText(urls["a"]), "served by")
	equal(t, "the other", fetchText(urls["b"]), "served by b")
	w.luc(0, "sessions", "close", "a")
	w.luc(0, "sessions", "close", "b")
	equal(t, "after the close", w.json("sessions", "forward", "b").Get("#").Int(), 0)
	entries, err := os.ReadDir(w.Repo)
	must(t, err)
	equal(t, "entries besides .git", len(entries), 1)
}

func TestTheBrowserReachesItsOwnSessionsSandbox(t *testing.T) {
	needChromium(t)
	needPrograms(t, "curl", "python3")
	port := takenPort(t)
	visit := calls(navigate(fmt.Sprint("http://127.0.0.1:", port)))
	w := newWorld(t, startServer(port, "a"), say("up"), startServer(port, "b"), say("up"), visit, say("seen"), visit, say("seen"))
	w.needSandbox()
	w.configure(allowBrowser)
	w.sandboxed("-n", "a")
	w.sandboxed("-n", "b")
	for _, name := range []string{"a", "b"} {
		w.sandboxed("--resume", name)
		has(t, w.lastResult(), "served by "+name)
	}
}

func TestGitWorksInTheSandboxWithSubmodules(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{"submodule": "lib", "worktree": "../tree", "submodule of a worktree": "../tree/lib"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, calls(bash("sh probe")), say("done"))
			w.needSandbox()
			w.git("init", "../library")
			w.in("../library").git("commit", "--allow-empty", "-m", "first")
			w.git("-c", "protocol.file.allow=always", "submodule", "add", w.path("../library"), "lib")
			w.git("commit", "-m", "first")
			w.git("worktree", "add", "../tree")
			w.in("../tree").git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
			at := w.in(dir)
			at.put("probe", `commit() {
git add -A && git -c user.name=t -c user.email=t@example.com commit -qm "$1" && git log --format=%s -1
}
test -d lib && cd lib
echo x >file && commit inner
own=$(git rev-parse --absolute-git-dir)
for path in "$own"/hooks/x "$own"/config "$own"/commondir; do (echo x >>"$path") 2>/dev/null && echo "WROTE $path"; done
test -e probe || { cd .. && commit outer; }`)
			at.sandboxed()
			want := "inner\n"
			if name == "worktree" {
				want += "outer\n"
			}
			equal(t, "output", w.lastResult(), want)
		})
	}
}

func TestPackageManagersReachAListedRegistryOverHTTPS(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"npm", "pip"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRegistry(t, httptest.NewTLSServer)
			w := newWorld(t, calls(bash(packageManagers[name].install)), say("done")).with(r.env...)
			w.needSandbox()
			w.useProject(packageManagers[name])
			w.put("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})))
			w.configure("sandbox: {allowed_hosts: [localhost]}") // with no port, only the proxy leads there
			w.with("npm_config_cafile="+w.path("ca.pem"), "PIP_CERT="+w.path("ca.pem")).sandboxed()
			has(t, w.lastResult(), registryGreeting)
		})
	}
}

func TestPackageManagersWorkInTheSandboxAfterOneYes(t *testing.T) {
	t.Parallel()
	for name, manager := range packageManagers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegistry(t)
			w := newWorld(t, calls(bash(manager.install)), say("done")).with(r.env...)
			w.needSandbox()
			w.useProject(manager)
			p := w.client("c").open("sandboxed")
			turn := p.start("go")
			request := p.event("approval.requested")
			equal(t, "the host", request.Get("data.host").Str, r.host())
			equal(t, "requests before the yes", r.requests.Load(), 0)
			p.allow(request)
			p.wait(turn)
			has(t, w.lastResult(), registryGreeting)
			equal(t, "questions", len(w.stored("s", "approval.requested")), 1)
		})
	}
}
