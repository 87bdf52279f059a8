package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const quickExit = "atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	proc.Supervise()
	if len(os.Args) > 2 && os.Args[1] == "serve" {
		serveFake(os.Args[2])
	}
	os.Setenv("GORACE", quickExit)
	os.Exit(m.Run())
}

// world is a pool with real processes, a workspace, and the fake for *.fake.
type world struct {
	*testing.T
	pool     *Pool
	procs    *proc.Pool
	dir      string
	settings map[string]ServerSettings
	starts   atomic.Int32
	// exits has a value for each process that has ended.
	exits chan struct{}
}

func newWorld(t *testing.T, quirk string) *world {
	t.Parallel()
	w := &world{T: t, procs: proc.NewPool(t.TempDir()), dir: tempDir(t), exits: make(chan struct{}, 100)}
	w.settings = map[string]ServerSettings{"fake": {Command: []string{self(t), "serve", quirk}, Extensions: []string{"FAKE"}}}
	w.pool = NewPool(w)
	w.pool.limits.edit = w.pool.limits.answer
	t.Cleanup(func() {
		w.pool.Close()
		if w.procs.Busy() {
			t.Error("a process has outlived the pool")
		}
		w.procs.Close()
	})
	return w
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

type watched struct {
	tool.Process
	exits chan struct{}
}

func (p watched) Wait(ctx context.Context) (tool.Exit, error) {
	defer func() { p.exits <- struct{}{} }()
	defer proc.End(p.Process)
	return p.Process.Wait(ctx)
}

func (w *world) Start(cmd tool.Command) (tool.Process, error) {
	w.starts.Add(1)
	process, err := w.procs.For(proc.Owner{Session: "lsp"}).Start(cmd)
	return watched{process, w.exits}, err
}

func (w *world) put(name, content string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.dir, name)
	}
	must(w.T, os.MkdirAll(filepath.Dir(name), 0o755))
	must(w.T, os.WriteFile(name, []byte(content), 0o755))
	return name
}

// user is a session.
type user struct {
	*world
	tool.Session
	hook.Instance
	env tool.Env
	// refuses makes Authorize fail.
	refuses bool
}

func (w *world) user() *user {
	u := &user{world: w, Instance: w.pool.Extension(func() (map[string]ServerSettings, []PluginServer) { return w.settings, nil })(hook.Session{Dir: w.dir, Workspace: w.dir})}
	u.env = tool.Env{Dir: w.dir, Workspace: w.dir, Environ: []string{"GORACE=" + quickExit}, Session: u, Hidden: func(path string) bool { return strings.Contains(path, "secret") }}
	return u
}

func (u *user) Authorize(_ context.Context, effects tool.Effects) error {
	if u.refuses {
		return errors.New("refused " + effects.ServedBy)
	}
	return nil
}

func (u *user) prepare(in object) (tool.Call, error) {
	input, err := json.Marshal(in)
	must(u.T, err)
	return u.Tools(u.Context())[0].Prepare(&u.env, input)
}

// call returns the result, or the error behind "error: ".
func (u *user) call(in object) string {
	call, err := u.prepare(in)
	var result tool.Result
	if err == nil {
		result, err = call.Run(u.Context(), io.Discard)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

// hover asks the fake about a word, in a file of its own.
func (u *user) hover(word string) string { return u.hoverIn("word.fake", word) }

func (u *user) hoverIn(name, word string) string {
	return u.call(object{"operation": "hover", "file_path": u.put(filepath.Join(u.env.Dir, name), word), "line": 1, "character": 1})
}

// hook runs that of a point, if it matches.
func (u *user) hook(e hook.Event) string {
	for _, h := range u.Hooks {
		if h.Point == e.Point && h.Matches(e) {
			outcome, err := h.Run(u.Context(), e)
			must(u.T, err)
			return outcome.Context
		}
	}
	return "(no hook)"
}

// beginEdit takes a Write to just before it runs, and returns the rest.
func (u *user) beginEdit(name, content string) (write func(), result func() string) {
	input, err := json.Marshal(object{"file_path": name})
	must(u.T, err)
	call, path := api.ToolCall{CallID: name + content, Tool: "Write", Input: input}, filepath.Join(u.env.Dir, name)
	u.hook(hook.Event{Point: hook.Preflight, Call: call})
	return func() { u.put(path, content) }, func() string {
		return u.hook(hook.Event{Point: hook.Result, Call: call, Finished: api.ToolFinished{Status: api.ToolOK, Diff: "--- " + path + "\n+++ " + path + "\n"}})
	}
}

func (u *user) edit(name, content string) string {
	write, result := u.beginEdit(name, content)
	write()
	return result()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}
