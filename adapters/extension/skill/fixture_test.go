package skill

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// tree writes files, given as path and content, into a new folder.
func tree(t testing.TB, pairs ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(pairs[i+1]), 0o644))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	holds(t, err.Error(), parts...)
}

func names(found asset.Found) (names []string) {
	for _, a := range found.Assets {
		names = append(names, a.Name)
	}
	return names
}

func only(t testing.TB, found asset.Found) asset.Asset {
	t.Helper()
	if len(found.Assets) != 1 || len(found.Diagnostics) != 0 {
		t.Fatalf("found %v with %v, want one asset", names(found), found.Diagnostics)
	}
	return found.Assets[0]
}

func command(t testing.TB, content string, o Origin) asset.Asset {
	t.Helper()
	return only(t, LoadCommands(&disk.Tracker{}, tree(t, "do.md", content), o))
}

// session records what it is asked. Its tools answer with their input in angle
// brackets, unless answers has another result for it.
type session struct {
	hook.Session
	asked   []string
	answers map[string]api.ToolFinished
}

func newSession(dir string) *session {
	s := &session{}
	s.Session = hook.Session{
		ID: "s1", Dir: dir, Workspace: "/project",
		Facts:  func() hook.Facts { return hook.Facts{Getenv: func(string) string { return dir + "/home" }} },
		Grant:  func(_ string, rules []string) { s.asked = append(s.asked, "grant "+strings.Join(rules, " | ")) },
		Extend: func(key string, _ hook.Extension) { s.asked = append(s.asked, "extend "+key) },
		Invoke: func(_ context.Context, _, tool string, input json.RawMessage, unasked bool) (api.ToolFinished, error) {
			var fields map[string]string
			err := json.Unmarshal(input, &fields)
			value := fields[map[string]string{"Bash": "command", "Read": "file_path"}[tool]]
			if !unasked {
				tool = "asking " + tool
			}
			s.asked = append(s.asked, tool+" "+value)
			if answer, ok := s.answers[value]; ok {
				return answer, err
			}
			return api.ToolFinished{Status: api.ToolOK, Content: "<" + value + ">\n"}, err
		},
	}
	return s
}

func (s *session) expand(t testing.TB, skill *asset.Skill, arguments string) string {
	t.Helper()
	expansion, err := skill.Expand(t.Context(), s.Session, arguments)
	must(t, err)
	return expansion.Prompt
}
