package luc

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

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

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type tree = map[string]string

// write makes a folder whose name needs quoting.
func write(t *testing.T, files tree) string {
	dir := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "it's $here")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, files tree) asset.Found {
	return Load(&disk.Tracker{}, write(t, files), Options{})
}

func loadClean(t *testing.T, files tree) []asset.Asset {
	t.Helper()
	found := load(t, files)
	if len(found.Diagnostics) > 0 {
		t.Fatal(found.Diagnostics)
	}
	return found.Assets
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in %.600q", part, got)
		}
	}
}

// session is a hook.Session with real processes.
type session struct {
	hook.Session
	env     *tool.Env
	reports chan api.Diagnostic
}

func newSession(t *testing.T) *session {
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	environ := []string{"PATH=" + os.Getenv("PATH"), "WORK=" + dir, "LUC_VALUE_1=stale"}
	s := &session{reports: make(chan api.Diagnostic, 1000)}
	s.env = &tool.Env{Dir: dir, Workspace: dir, Environ: environ, Umask: 0o022, OutputLimit: 30_000, Processes: pool.For(proc.Owner{})}
	var shared sync.Map
	s.Session = hook.Session{
		ID: "s1", Dir: dir, Workspace: dir, Processes: s.env.Processes,
		Facts:  func() hook.Facts { return hook.Facts{Model: "p/m", Environ: environ, Umask: 0o022} },
		Report: func(d api.Diagnostic) { s.reports <- d },
		Shared: func(key string, create func() any) any {
			value, _ := shared.LoadOrStore(key, create())
			return value
		},
	}
	return s
}

func (s *session) start(a asset.Asset) hook.Instance { return a.Extension(s.Session) }

func (s *session) tool(a asset.Asset) tool.Tool { return s.start(a).Tools(context.Background())[0] }

// call returns a result whose Text starts with what was streamed.
func (s *session) call(ctx context.Context, t tool.Tool, input string) (tool.Result, error) {
	call, _, err := must(tool.NewSet(t)).Prepare(s.env, api.ToolCall{Tool: t.Spec.Name, Input: json.RawMessage(input)})
	if err != nil {
		return tool.Result{}, err
	}
	var out strings.Builder
	result, err := call.Run(ctx, &out)
	result.Text = out.String() + result.Text
	return result, err
}
