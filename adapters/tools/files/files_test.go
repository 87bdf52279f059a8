package files

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type input = map[string]any

// session stands in for the engine: it runs calls and remembers what they saw.
type session struct {
	testing.TB
	env         *tool.Env
	tools       []tool.Tool
	seen        map[string]tool.Seen
	onOverwrite func(path string, before, after []byte) error
}

func newSession(t testing.TB) *session {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return join(t, dir, Tools(disk.NewFiles()))
}

func join(t testing.TB, dir string, tools []tool.Tool) *session {
	s := &session{TB: t, tools: tools, seen: map[string]tool.Seen{}}
	s.env = &tool.Env{Dir: dir, Workspace: dir, Environ: []string{"HOME=" + dir}, OutputLimit: 32 << 10, Session: s}
	s.env.Readable = func(string) bool { return true }
	return s
}

func (s *session) Seen(path string) tool.Seen { return s.seen[path] }

func (s *session) CheckOverwrite(path string, before, after []byte) error {
	if s.onOverwrite == nil {
		return nil
	}
	return s.onOverwrite(path, before, after)
}

func (s *session) Ask(context.Context, []api.Question) ([]string, error) {
	return nil, errors.ErrUnsupported
}

func (s *session) prepare(name string, in input) (tool.Call, error) {
	raw, err := json.Marshal(in)
	s.must(err)
	return s.tools[slices.IndexFunc(s.tools, func(t tool.Tool) bool { return t.Spec.Name == name })].Prepare(s.env, raw)
}

func (s *session) call(name string, in input) (tool.Result, error) {
	call, err := s.prepare(name, in)
	if err != nil {
		return tool.Result{}, err
	}
	result, err := call.Run(s.Context(), io.Discard)
	for _, v := range result.Seen {
		seen := s.seen[v.Path].After(v, result.Diff != "")
		seen.Pending = false // each call is a reply of its own
		s.seen[v.Path] = seen
	}
	return result, err
}

// ok runs a call that must succeed and say each of want.
func (s *session) ok(name string, in input, want ...string) tool.Result {
	s.Helper()
	result, err := s.call(name, in)
	s.must(err)
	for _, w := range want {
		if !strings.Contains(result.Text, w) {
			s.Errorf("%s: %q is not in %.300q", name, w, result.Text)
		}
	}
	return result
}

func (s *session) fails(name string, in input, want string) {
	s.Helper()
	if _, err := s.call(name, in); err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("%s %.100v: got %v, want %q", name, in, err, want)
	}
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) path(name string) string { return filepath.Join(s.env.Dir, name) }

func (s *session) put(name, content string) {
	s.Helper()
	s.must(os.WriteFile(s.path(name), []byte(content), 0o644))
}

func (s *session) holds(name, want string) {
	s.Helper()
	if got, err := os.ReadFile(s.path(name)); err != nil || string(got) != want {
		s.Errorf("%s holds %.200q, %v; want %.200q", name, got, err, want)
	}
}

func reading(name string) input { return input{"file_path": name} }

func writing(name, content string) input { return input{"file_path": name, "content": content} }

func editing(name, from, to string) input {
	return input{"file_path": name, "old_string": from, "new_string": to}
}

func with(in input, key string, value any) input {
	in[key] = value
	return in
}

func TestSpecs(t *testing.T) {
	size := 0
	for _, each := range slices.Concat(Tools(disk.NewFiles()), search.Tools(nil)) {
		if !json.Valid(each.Spec.InputSchema) {
			t.Errorf("%s has no valid schema", each.Spec.Name)
		}
		size += len(each.Spec.Description) + len(each.Spec.InputSchema)
	}
	t.Log(size)
	if size >= 3600 {
		t.Errorf("the tools for files and searches add %d bytes to every request", size)
	}
}

func TestOnlyTheDeclaredPathIsOpened(t *testing.T) {
	for name, in := range map[string]input{"Read": reading("~/link/f"), "Write": writing("link/f", "b"), "Edit": editing("link/f", "a", "b")} {
		s := newSession(t)
		for _, dir := range []string{"real", "other"} {
			s.must(os.Mkdir(s.path(dir), 0o755))
			s.put(dir+"/f", "a")
		}
		s.must(os.Symlink("real", s.path("link")))
		call, err := s.prepare(name, in)
		s.must(err)
		if e := call.Effects; !slices.Equal(slices.Concat(e.Reads, e.Writes), []string{s.path("real/f")}) || e.Harmless() != (name == "Read") {
			t.Errorf("%s declares %+v", name, e)
		}
		s.must(os.RemoveAll(s.path("real")))
		s.must(os.Symlink("other", s.path("real")))
		if _, err := call.Run(t.Context(), io.Discard); !errors.Is(err, disk.ErrRelinked) {
			t.Errorf("%s: %v", name, err)
		}
		s.holds("other/f", "a")
	}
}

func (*session) Authorize(context.Context, tool.Effects) error { return nil }
