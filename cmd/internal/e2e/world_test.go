// Package e2e holds the scenarios. Each runs the real binary, socket, store, shell
// and git against a scripted model, and checks what that model was sent.
package e2e

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// patience only turns a hang into a failure; no test waits it out.
const patience = 60 * time.Second

// binary is the luc under test, with the race detector if the tests have it.
var binary string

func TestMain(m *testing.M) {
	proc.Supervise() // for the servers that tests start
	dir, err := os.MkdirTemp("", "luc-bin")
	if err == nil {
		binary, err = rig.Build(dir, raceEnabled)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

type (
	reply = scripted.Reply
	obj   = map[string]any
)

func say(text string) reply              { return reply{Text: text} }
func calls(calls ...scripted.Call) reply { return reply{Calls: calls} }
func bash(command string) scripted.Call  { return scripted.Tool("Bash", obj{"command": command}) }
func read(path string) scripted.Call     { return scripted.Tool("Read", obj{"file_path": path}) }

func write(path, content string) scripted.Call {
	return scripted.Tool("Write", obj{"file_path": path, "content": content})
}

func edit(path, old, replacement string) scripted.Call {
	return scripted.Tool("Edit", obj{"file_path": path, "old_string": old, "new_string": replacement})
}

// held is a reply that streams its text and then waits for release.
func held(text string) (r reply, release func()) {
	hold := make(chan struct{})
	return reply{Text: text, Hold: hold}, sync.OnceFunc(func() { close(hold) })
}

func forever(text string) reply { return reply{Text: text, Hold: make(chan struct{})} }

// world is a rig.World whose model fails the test on any request that a vendor
// would refuse.
type world struct {
	*rig.World
	t   *testing.T
	log *requestLog
}

type requestLog struct {
	mu       sync.Mutex
	requests []*scripted.Request
	arrived  chan struct{}
}

func newWorld(t *testing.T, replies ...reply) *world {
	return scriptedWorld(t, scripted.Anthropic, scripted.Sequence(replies...))
}

func onBothWires(t *testing.T, test func(*testing.T, scripted.Wire)) {
	t.Parallel()
	for _, wire := range []scripted.Wire{scripted.Anthropic, scripted.Chat} {
		t.Run(string(wire), func(t *testing.T) { test(t, wire) })
	}
}

func scriptedWorld(t *testing.T, wire scripted.Wire, script func(*scripted.Request) reply) *world {
	t.Helper()
	dependOnSources()
	log := &requestLog{arrived: make(chan struct{})}
	rigged, err := rig.New(binary, wire, func(r *scripted.Request) reply {
		if _, err := r.Parse(); err != nil {
			t.Errorf("luc sent a request that a provider would refuse: %v", err)
		}
		log.mu.Lock()
		defer log.mu.Unlock()
		log.requests = append(log.requests, r)
		close(log.arrived)
		log.arrived = make(chan struct{})
		return script(r)
	})
	if err != nil {
		t.Fatal(err)
	}
	rigged.Env = append(rigged.Env, detectRaces(t), "LUC_REQUEST_RETRY_DELAY=1ms")
	w := &world{rigged, t, log}
	t.Cleanup(func() {
		crash, _ := os.ReadFile(filepath.Join(w.Home, "state/logs/crash.log"))
		if err := rigged.Close(); err != nil || len(crash) > 0 {
			t.Errorf("closing: %v\n%s", err, crash)
		}
	})
	return w
}

// detectRaces returns the variable under which a race in any luc process fails the test.
func detectRaces(t *testing.T) string {
	races := filepath.Join(t.TempDir(), "race")
	t.Cleanup(func() {
		reports, _ := filepath.Glob(races + "*")
		for _, path := range reports {
			report, _ := os.ReadFile(path)
			t.Errorf("data race in luc:\n%s", report)
		}
	})
	// Unquoted, the value would end at a comma in the test's name.
	return `GORACE=atexit_sleep_ms=0 log_path="` + races + `"`
}

func (w *world) with(entries ...string) *world { return &world{w.With(entries...), w.t, w.log} }

// keyless is a shell whose environment names no provider.
func (w *world) keyless() *world { return w.with("ANTHROPIC_", "OPENAI_") }

// luc runs a command that must exit with the given code.
func (w *world) luc(code int, args ...string) rig.Result {
	w.t.Helper()
	return w.exits(code, rig.Start(w.Command(args...)))
}

func (w *world) exits(code int, wait func() rig.Result) rig.Result {
	w.t.Helper()
	done := make(chan rig.Result, 1)
	go func() { done <- wait() }()
	result := receive(w.t, done, "luc to exit")
	if result.Code != code {
		w.t.Fatalf("want exit %d, got %v", code, result)
	}
	return result
}

// auto runs a prompt in auto mode in the session named "s", which it creates.
func (w *world) auto(prompt string) rig.Result {
	w.t.Helper()
	return w.luc(0, "-p", "-n", "s", "--permission-mode", "auto", prompt)
}

func (w *world) json(args ...string) gjson.Result {
	w.t.Helper()
	return gjson.Parse(w.luc(0, append(args, "--json")...).Stdout)
}

// stored returns a session's stored events of one type.
func (w *world) stored(session, eventType string) []gjson.Result {
	w.t.Helper()
	return w.json("sessions", "show", session).Get(`events.#(type=="` + eventType + `")#`).Array()
}

func (w *world) kill() {
	w.t.Helper()
	if killed, err := w.Kill(w.t.Context()); !killed {
		w.t.Fatalf("there was no daemon to kill: %v", err)
	}
}

// rawRequest waits for the model's nth request, from 1.
func (w *world) rawRequest(n int) *scripted.Request {
	w.t.Helper()
	for {
		w.log.mu.Lock()
		requests, arrived := w.log.requests, w.log.arrived
		w.log.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1]
		}
		receive(w.t, arrived, fmt.Sprintf("request %d", n))
	}
}

func (w *world) request(n int) scripted.Conversation {
	w.t.Helper()
	conversation, _ := w.rawRequest(n).Parse()
	return conversation
}

func (w *world) requestCount() int {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	return len(w.log.requests)
}

// situationNotice is what luc adds to a prompt when the mode has changed.
var situationNotice = regexp.MustCompile(`\n\nThe permission mode is .*`)

// texts returns what the nth request holds from one role, apart from situationNotice.
func (w *world) texts(n int, role string) (texts []string) {
	w.t.Helper()
	for _, m := range w.request(n).Messages {
		if m.Role == role {
			texts = append(texts, situationNotice.ReplaceAllString(m.Text, ""))
		}
	}
	return texts
}

func (w *world) wantStablePrefix() {
	w.t.Helper()
	for n := 2; n <= w.requestCount(); n++ {
		if err := w.rawRequest(n).Extends(w.rawRequest(n - 1)); err != nil {
			w.t.Errorf("request %d does not extend the one before: %v", n, err)
		}
	}
}

func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Repo, name)
}

func (w *world) put(name, content string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o755))
}

func (w *world) configure(yaml string) { w.put(filepath.Join(w.Home, "config.yaml"), yaml) }

// file returns a file's content, or "(none)".
func (w *world) file(name string) string {
	content, err := os.ReadFile(w.path(name))
	if err != nil {
		return "(none)"
	}
	return string(content)
}

// tree is a shell command that leaves a child, a TERM-proof child and, where
// there is setsid, a child in another session, all holding the FIFO "life" open.
// It prints "up" there when they run.
const tree = `exec 9>life; sleep 600 & (trap '' TERM; sleep 600) & (command -v setsid >/dev/null && setsid sleep 600 &); echo up >&9`

// lifeline watches the processes of tree: it reads an end only when all are gone.
type lifeline struct {
	t    *testing.T
	up   chan struct{}
	gone chan struct{}
}

func (w *world) lifeline() lifeline {
	w.t.Helper()
	must(w.t, syscall.Mkfifo(w.path("life"), 0o600))
	l := lifeline{w.t, make(chan struct{}), make(chan struct{})}
	go func() {
		f, err := os.Open(w.path("life"))
		if err != nil {
			return
		}
		defer f.Close()
		in := bufio.NewReader(f)
		_, _ = in.ReadString('\n')
		close(l.up)
		_, _ = io.Copy(io.Discard, in)
		close(l.gone)
	}()
	return l
}

func (l lifeline) waitUp()   { l.t.Helper(); receive(l.t, l.up, "the command to start") }
func (l lifeline) waitGone() { l.t.Helper(); receive(l.t, l.gone, "the command's processes to end") }

func (l lifeline) wantAlive() {
	l.t.Helper()
	select {
	case <-l.gone:
		l.t.Fatal("the background processes were ended")
	default:
	}
}

func receive[T any](t *testing.T, from <-chan T, what string) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// eventually is for the few changes that no event announces.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	tick := time.NewTicker(20 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !happened(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %.300q, want %q", what, got, want)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %.2000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in: %.2000s", part, text)
		}
	}
}

// field returns one field of each value.
func field(values []gjson.Result, path string) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.Get(path).String())
	}
	return texts
}

func lines(text string) (values []gjson.Result) {
	for line := range strings.Lines(text) {
		values = append(values, gjson.Parse(line))
	}
	return values
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// dependOnSources looks at every source file, so that go test does not reuse a
// result from before a change. It cannot know by itself what the binary is made of.
var dependOnSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if filepath.Ext(path) == ".go" {
			exists(path)
		}
		return nil
	})
})
