package lsp

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

const newErrors = "New errors after this edit, from fake:\n"

func TestAnEditShowsOnlyItsOwnErrors(t *testing.T) {
	for _, quirk := range []string{"pull", "push"} {
		t.Run(quirk, func(t *testing.T) {
			w := newWorld(t, quirk)
			u := w.user()
			equal(t, u.edit("a.fake", "old BAD\n"), "(no hook)")
			equal(t, w.starts.Load(), 0)
			w.user().hover("x")
			equal(t, u.edit("a.txt", "BAD\n"), "(no hook)")
			equal(t, u.edit("a.fake", "\n\nold BAD\nODD\n"), "")
			equal(t, u.edit("a.fake", "😀 BAD\n\n\nold BAD\n"), newErrors+"a.fake:1:3: bad at line 1")
			equal(t, u.edit("a.fake", "😀 BAD\nreworded BAD\n"), "")
			equal(t, u.edit("new.fake", "BAD"), newErrors+"new.fake:1:1: bad at line 1")
		})
	}
}

func TestEditsSideBySideReportAnErrorOnce(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	u.hoverIn("a.fake", "x")
	u.hoverIn("b.fake", "x")
	writeA, resultA := u.beginEdit("a.fake", "BAD")
	writeB, resultB := u.beginEdit("b.fake", "BAD")
	writeA()
	writeB()
	equal(t, resultA()+resultB(), newErrors+"a.fake:1:1: bad at line 1\nb.fake:1:1: bad at line 1")
}

func TestAnEditShowsNothingOfHiddenFiles(t *testing.T) {
	w := newWorld(t, "pull")
	known, stranger := w.user(), w.user()
	for u, want := range map[*user]string{known: "", stranger: newErrors + "1 in other files; the LSP tool lists a file's diagnostics"} {
		known.hoverIn("secret.fake", "x")
		write, result := u.beginEdit("a.fake", "fine")
		write()
		w.put("secret.fake", "BAD")
		equal(t, result(), want)
	}
}

func TestEditsAreCheckedWhereTheSessionIs(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	u.hover("x")
	u.env.Dir = tempDir(t)
	u.env.Workspace = u.env.Dir
	u.hover("x")
	equal(t, u.edit("a.fake", "BAD"), newErrors+"a.fake:1:1: bad at line 1")
	u.env.Dir, u.env.Workspace = w.dir, w.dir
	equal(t, u.edit("a.fake", " BAD"), newErrors+"a.fake:1:2: bad at line 1")
}

func TestAnEditDoesNotWaitForEver(t *testing.T) {
	w := newWorld(t, "push")
	u := w.user()
	u.hoverIn("a.fake", "x")
	write, result := u.beginEdit("a.fake", "MUTE BAD")
	write()
	w.pool.limits.edit = 10 * time.Millisecond
	has(t, result(), "was not checked", "no answer within 10ms")
}

// beginPatch shows the hooks a Write of each file, as parts of one call.
func (u *user) beginPatch(names ...string) (result func() string) {
	finished := api.ToolFinished{Status: api.ToolOK}
	for _, name := range names {
		call := api.ToolCall{CallID: "patch", Tool: "Write", Input: fmt.Appendf(nil, `{"file_path": %q}`, name)}
		u.hook(hook.Event{Point: hook.Preflight, Call: call})
		finished.Diff += fmt.Sprintf("--- %s\n+++ %[1]s\n", filepath.Join(u.env.Dir, name))
	}
	return func() string {
		return u.hook(hook.Event{Point: hook.Result, Call: api.ToolCall{CallID: "patch", Tool: "apply_patch"}, Finished: finished})
	}
}

func TestAPatchShowsTheNewErrorsOfEachFile(t *testing.T) {
	for _, quirk := range []string{"pull", "push"} {
		t.Run(quirk, func(t *testing.T) {
			w := newWorld(t, quirk)
			u := w.user()
			u.hoverIn("a.fake", "x")
			w.put("b.fake", "old BAD\n")
			result := u.beginPatch("a.fake", "b.fake", "c.fake")
			w.put("a.fake", "BAD\n")
			w.put("b.fake", "old BAD\nmore\n")
			w.put("c.fake", " BAD\n")
			equal(t, result(), newErrors+"a.fake:1:1: bad at line 1\n"+newErrors+"c.fake:1:2: bad at line 1")
		})
	}
}

func TestALargePatchSaysThatNotAllOfItWasChecked(t *testing.T) {
	u := newWorld(t, "pull").user()
	u.hover("x")
	var names []string
	for i := range maxCheckedFiles + 1 {
		names = append(names, fmt.Sprint(i, ".fake"))
	}
	has(t, u.beginPatch(names...)(), "only the first 10 files")
}
