package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	if len(os.Args) > 2 && os.Args[1] == "serve" {
		serveStdio(os.Args[2])
	}
	os.Setenv("GORACE", quickExit)
	os.Exit(m.Run())
}

const quickExit = "atexit_sleep_ms=0"

// world is a pool with real processes, and a network that ends at this machine.
type world struct {
	testing.TB
	*mcp.Pool
	options mcp.Options
	dir     string
	starts  atomic.Int32
	procs   *proc.Pool
}

func newWorld(t testing.TB, changes ...func(*mcp.Options)) *world {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{TB: t, dir: dir, procs: proc.NewPool(t.TempDir())}
	network := loopbackOnly()
	w.options = mcp.Options{
		Processes: w, Files: disk.NewFiles(), StateDir: filepath.Join(t.TempDir(), "tokens"), Version: "1.0.0",
		Transport: func(func(string) string) http.RoundTripper { return network },
		Wait:      func() time.Duration { return time.Minute },
	}
	for _, change := range changes {
		change(&w.options)
	}
	w.Pool = mcp.NewPool(w.options)
	t.Cleanup(func() {
		w.Close()
		network.CloseIdleConnections()
		if w.procs.Busy() {
			t.Error("a process has outlived the pool")
		}
		w.procs.Close()
	})
	return w
}

func loopbackOnly() *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); host != "127.0.0.1" && host != "localhost" {
			return nil, fmt.Errorf("tests do not reach %s", host)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
}

func (w *world) Start(cmd tool.Command) (tool.Process, error) {
	w.starts.Add(1)
	return w.procs.For(proc.Owner{Session: "mcp"}).Start(cmd)
}

func define(t testing.TB, servers string) (defs []mcp.Definition) {
	t.Helper()
	node, err := configfile.Parse("/p/.mcp.json", []byte(servers))
	must(t, err)
	found := mcp.Parse("/p/.mcp.json", node, asset.Origin{})
	if len(found.Diagnostics) > 0 {
		t.Fatal(found.Diagnostics)
	}
	for _, a := range found.Assets {
		defs = append(defs, a.Definition.(mcp.Definition))
	}
	return defs
}

// fakes defines servers that are named after their quirks.
func fakes(t testing.TB, quirks ...string) []mcp.Definition {
	self, err := os.Executable()
	must(t, err)
	for i, quirk := range quirks {
		quirks[i] = fmt.Sprintf(`%q: {"command": %q, "args": ["serve", %[1]q]}`, quirk, self)
	}
	return define(t, "{"+strings.Join(quirks, ",")+"}")
}

type session struct {
	testing.TB
	hook.Session
	hook.Instance
	blobs blobs

	mu      sync.Mutex
	environ []string
	faults  []api.Diagnostic
	act     func(context.Context, api.ClientAction) api.ActionResult
}

func (w *world) session(defs []mcp.Definition, environ ...string) *session {
	s := &session{TB: w.TB, blobs: blobs{}, environ: append(environ, "PATH="+os.Getenv("PATH"), "GORACE="+quickExit)}
	s.Session = hook.Session{
		ID: fmt.Sprintf("%p", s), Dir: w.dir, Workspace: w.dir,
		Facts: func() hook.Facts {
			env := &tool.Env{Environ: s.environ}
			return hook.Facts{Environ: env.Environ, Getenv: env.Getenv, Umask: 0o022}
		},
		Report: func(d api.Diagnostic) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.faults = append(s.faults, d); d.Message == "" {
				s.faults = slices.DeleteFunc(s.faults, func(other api.Diagnostic) bool { return other.Source == d.Source })
			}
		},
		Act: func(ctx context.Context, _ string, a api.ClientAction) (api.ActionResult, error) {
			return s.act(ctx, a), nil
		},
	}
	s.Instance = w.Extension(defs)(s.Session)
	return s
}

func (s *session) reported() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := fmt.Sprint(s.faults)
	return all[1 : len(all)-1]
}

func (s *session) set() *tool.Set {
	set, err := tool.NewSet(s.Tools(s.Context())...)
	must(s, err)
	return set
}

func (s *session) prepare(name, input string) (tool.Call, error) {
	call, _, err := s.set().Prepare(&tool.Env{Blobs: s.blobs}, api.ToolCall{Tool: name, Input: json.RawMessage(input)})
	return call, err
}

func (s *session) try(ctx context.Context, name, input string) (tool.Result, error) {
	call, err := s.prepare(name, input)
	if err != nil {
		return tool.Result{}, err
	}
	return call.Run(ctx, io.Discard)
}

func (s *session) call(name, input string) string {
	s.Helper()
	result, err := s.try(s.Context(), name, input)
	must(s, err)
	return result.Text
}

func (s *session) fail(name, input string) string {
	s.Helper()
	result, err := s.try(s.Context(), name, input)
	if err == nil {
		s.Fatalf("%s succeeded: %s", name, result.Text)
	}
	return err.Error()
}

func (s *session) command(name, arguments string) (string, error) {
	for _, c := range s.Commands(s.Context()) {
		if c.Name == name {
			expansion, err := c.Run(s.Context(), s.Session, arguments)
			return expansion.Prompt, err
		}
	}
	return "", fmt.Errorf("no command %s", name)
}

type blobs map[string]*blob

type blob struct{ bytes.Buffer }

func (*blob) Close() error { return nil }

func (b blobs) Path(id string) string { return "/blobs/" + id }

func (b blobs) Create() (string, io.WriteCloser, error) {
	id := fmt.Sprint(len(b))
	b[id] = &blob{}
	return id, b[id], nil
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
		t.Fatalf("got  %.2000v\nwant %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Fatalf("%q is missing from %.2000s", part, fmt.Sprint(got))
		}
	}
}

func lacks(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(got), part) {
			t.Fatalf("%q is in %.2000s", part, fmt.Sprint(got))
		}
	}
}

// eventually waits for what gives no event, such as the end of a grandchild.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for poll, limit := time.Tick(5*time.Millisecond), time.After(30*time.Second); !done(); {
		select {
		case <-poll:
		case <-limit:
			t.Fatal("waited in vain until", what)
		}
	}
}
