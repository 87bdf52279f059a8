package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/engine/tool"
)

type input = map[string]any

// tree is a workspace to search.
type tree struct {
	testing.TB
	env *tool.Env
	// indexes is nil for searches that read everything from the disk.
	indexes *indexpool.Pool
}

func newTree(t testing.TB, files map[string]string) tree {
	tr := tree{TB: t}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	tr.must(err)
	tr.env = &tool.Env{Dir: dir, Workspace: dir, Environ: []string{"HOME=" + dir}, OutputLimit: 32 << 10}
	tr.env.Readable = func(string) bool { return true }
	for name, content := range files {
		tr.put(name, content)
	}
	return tr
}

func (tr tree) must(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

func (tr tree) path(name string) string { return filepath.Join(tr.env.Workspace, name) }

func (tr tree) put(name, content string) {
	tr.must(os.MkdirAll(filepath.Dir(tr.path(name)), 0o755))
	tr.must(os.WriteFile(tr.path(name), []byte(content), 0o644))
}

func (tr tree) prepare(name string, in input) (tool.Call, error) {
	raw, err := json.Marshal(in)
	tr.must(err)
	tools := Tools(tr.indexes)
	return tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == name })].Prepare(tr.env, raw)
}

func (tr tree) call(name string, in input) (string, error) {
	call, err := tr.prepare(name, in)
	if err != nil {
		return "", err
	}
	result, err := call.Run(tr.Context(), io.Discard)
	return result.Text, err
}

func (tr tree) gives(name string, in input, want ...string) {
	tr.Helper()
	if got, err := tr.call(name, in); err != nil || got != strings.Join(want, "\n") {
		tr.Errorf("%s %v: %v\n got %.900q\nwant %.900q", name, in, err, got, strings.Join(want, "\n"))
	}
}

// says checks for a phrase in the result, or after "error: " in the error.
func (tr tree) says(name string, in input, want string) {
	tr.Helper()
	got, err := tr.call(name, in)
	want, wantErr := strings.CutPrefix(want, "error: ")
	if err != nil {
		got = err.Error()
	}
	if (err != nil) != wantErr || !strings.Contains(got, want) {
		tr.Errorf("%s %v: got %.600q, want %q (as an error: %v)", name, in, got, want, wantErr)
	}
}

// everything holds, for each tool, an input that lists every file with some text.
func everything() map[string]input {
	return map[string]input{"Glob": {"pattern": "**"}, "Grep": {"pattern": "^"}}
}

func TestWalkSkipsWhatItShould(t *testing.T) {
	outside := newTree(t, map[string]string{"secret": "x"})
	tr := newTree(t, map[string]string{".git/config": "x", ".hidden/a": "x", "binary": "x\x00", "d/.git": "x", "d/b": "x", "two\nlines": "x"})
	tr.must(unix.Mkfifo(tr.path("fifo"), 0o644))
	tr.must(unix.Mkfifo(tr.path("d/.gitignore"), 0o644))
	tr.must(os.Symlink("..", tr.path("d/loop")))
	tr.must(os.Symlink(outside.path("."), tr.path("out")))
	tr.must(os.Symlink(outside.path("secret"), tr.path("secret")))
	tr.says("Grep", input{"pattern": "x"}, "[Not read in full: "+tr.path("d/.gitignore"))
	tr.must(os.Remove(tr.path("d/.gitignore")))
	tr.gives("Glob", input{"pattern": "**"}, ".hidden/a", "binary", "d/b", "d/loop", "out", "secret", `"two\nlines"`,
		"[Passed over 2 links (d/loop, out); give a link as path to follow it.]")
	tr.gives("Grep", input{"pattern": "x"}, ".hidden/a", "d/b", `"two\nlines"`,
		"[Passed over 3 links (d/loop, out, secret); give a link as path to follow it.]",
		"[Passed over 1 binary file (binary); grep -a in a shell searches those.]")
}

func TestUnreadableDirectoryIsReported(t *testing.T) {
	tr := newTree(t, map[string]string{"a": "x"})
	// A path longer than the system allows is unreadable for root as well.
	root, err := os.OpenRoot(tr.path("."))
	tr.must(err)
	defer root.Close()
	tr.must(root.MkdirAll(strings.Repeat(strings.Repeat("d", 250)+"/", 20), 0o755))
	for name, in := range everything() {
		tr.says(name, in, "a\n[Not read in full: ")
	}
}

func TestTruncationIsFlaggedAndRepeatable(t *testing.T) {
	tr := newTree(t, nil)
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("d%02d/f%d", i/10, i%10))
		tr.put(names[i], "x")
	}
	for name, in := range everything() {
		tr.env.OutputLimit = 32 << 10
		tr.gives(name, in, names...)
		tr.env.OutputLimit = 2 * 700
		total := map[string]string{"Glob": "300 paths", "Grep": "300 files"}[name]
		note := "[Truncated at the output limit: found " + total + ". Narrow the search, or continue with offset=100.]"
		tr.gives(name, in, append(names[:100:100], note)...)
		in["offset"] = 200
		tr.gives(name, in, names[200:]...)
		in["offset"] = 300
		tr.gives(name, in, "offset 300 is past the end: found "+total+".")
	}
}

func TestCancel(t *testing.T) {
	tr := newTree(t, map[string]string{"d/a": "x"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, in := range everything() {
		call, err := tr.prepare(name, in)
		tr.must(err)
		if _, err := call.Run(ctx, io.Discard); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}

	tr.put("d/b", "x")
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	w, seen := newWalker(newReport(tr.env, paging{}), func(entry) bool { return true }), 0
	for range w.files(ctx, "", tr.path(".")) {
		seen++
		cancel()
	}
	e, err := compile("b", false, false)
	tr.must(err)
	if seen != 1 || e.matchesLine(ctx, []byte(strings.Repeat("a", longInput)+"b")) {
		t.Errorf("the walk went on for %d files, or a long line was searched to its end", seen)
	}
}
