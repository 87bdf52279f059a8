package hooks

import (
	"context"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

// world is a session with real processes, and a plugin whose folders have awkward names.
type world struct {
	*testing.T
	session    hook.Session
	pool       *proc.Pool
	root, data string
	environ    []string

	reports  chan api.Diagnostic
	notes    chan string
	wakes    chan string
	extended chan hook.Extension

	mu     sync.Mutex
	shared map[string]any
	log    []api.Event
	read   int
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	base := must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{
		T: t, pool: proc.NewPool(t.TempDir()), shared: map[string]any{},
		root: filepath.Join(base, `it's "a" $(touch ran) *`, "kit"), data: filepath.Join(base, "data of", "kit"),
		environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + base},
		reports: make(chan api.Diagnostic, 200), notes: make(chan string, 200), wakes: make(chan string, 200), extended: make(chan hook.Extension, 200),
	}
	t.Cleanup(w.pool.Close)
	workspace := filepath.Join(base, "my project")
	w.session = hook.Session{
		ID: "s1", Dir: filepath.Join(workspace, "sub"), Workspace: workspace, StateDir: filepath.Join(base, "state"),
		Processes: w.pool.For(proc.Owner{Session: "s1"}),
		Facts: func() hook.Facts {
			return hook.Facts{Mode: api.ModeAcceptEdits, Environ: w.environ, Umask: 0o022, Getenv: func(name string) string { return tool.Getenv(w.environ, name) }}
		},
		Shared: func(key string, create func() any) any {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.shared[key] == nil {
				w.shared[key] = create()
			}
			return w.shared[key]
		},
		Events: func(after uint64) iter.Seq2[api.Event, error] {
			return func(yield func(api.Event, error) bool) {
				for _, e := range w.log[min(int(after), len(w.log)):] {
					if w.read++; !yield(e, nil) {
						return
					}
				}
			}
		},
		Report: func(d api.Diagnostic) { w.reports <- d },
		Act: func(_ context.Context, _ string, a api.ClientAction) (api.ActionResult, error) {
			w.notes <- a.Body
			return api.ActionResult{}, nil
		},
		Wake:   func(text string) { w.wakes <- text },
		Extend: func(_ string, e hook.Extension) { w.extended <- e },
	}
	w.write(filepath.Join(w.session.Dir, ".keep"), "")
	return w
}

func (w *world) write(path, content string) string {
	w.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		w.Fatal(err)
	}
	return path
}

// file reads one in the session's directory.
func (w *world) file(name string) string {
	return string(must(os.ReadFile(filepath.Join(w.session.Dir, name))))
}

func (w *world) load(content string) asset.Found {
	path := w.write(filepath.Join(w.root, "hooks", "hooks.json"), content)
	return Load(&disk.Tracker{}, path, Origin{Plugin: "kit", Variables: map[string]string{pluginRoot: w.root + "/", pluginData: w.data}})
}

func hooksFile(event, matcher string, handlers ...fields) string {
	return string(must(json.Marshal(fields{"hooks": fields{event: []fields{{"matcher": matcher, "hooks": handlers}}}})))
}

func (w *world) start(event, matcher string, handlers ...fields) hook.Instance {
	w.Helper()
	found := w.load(hooksFile(event, matcher, handlers...))
	if len(found.Diagnostics) > 0 {
		w.Fatal(found.Diagnostics)
	}
	instance := Join(found)(w.session)
	w.Cleanup(func() { instance.Close(hook.Ending) })
	return instance
}

func sh(command string) fields { return fields{"type": "command", "command": command} }

func with(handler fields, key string, value any) fields {
	handler[key] = value
	return handler
}

func matching(instance hook.Instance, e hook.Event) []hook.Hook {
	return slices.DeleteFunc(slices.Clone(instance.Hooks), func(h hook.Hook) bool { return h.Point != e.Point || !h.Matches(e) })
}

// try runs the one hook that matches.
func (w *world) try(instance hook.Instance, e hook.Event) (hook.Outcome, error) {
	w.Helper()
	hooks := matching(instance, e)
	if len(hooks) != 1 || hooks[0].Chained || hooks[0].Closed {
		w.Fatalf("want one open hook, got %+v", hooks)
	}
	return hooks[0].Run(w.Context(), e)
}

func (w *world) fire(instance hook.Instance, e hook.Event) hook.Outcome {
	w.Helper()
	out, err := w.try(instance, e)
	if err != nil {
		w.Fatal(err)
	}
	return out
}

func (w *world) record(payloads ...api.Payload) {
	for _, p := range payloads {
		e := must(api.NewEvent("s1", "t1", p))
		e.Seq = uint64(len(w.log) + 1)
		w.log = append(w.log, e)
	}
}

func (w *world) restart() { clear(w.shared) }

func call(point hook.Point, tool, input string) hook.Event {
	return hook.Event{Point: point, Call: api.ToolCall{CallID: "c1", Tool: tool, Input: json.RawMessage(input)}}
}

func bashCall() hook.Event { return call(hook.Preflight, "Bash", `{"command":"ls"}`) }

func result(tool, input string, status api.ToolStatus, exitCode int) hook.Event {
	e := call(hook.Result, tool, input)
	e.Finished = api.ToolFinished{CallID: "c1", Tool: tool, Status: status, Content: "out", ExitCode: exitCode}
	return e
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func next[T any](t testing.TB, c chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
	}
	return v
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %.2000q", part, text)
		}
	}
}

func fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	has(t, err.Error(), parts...)
}
