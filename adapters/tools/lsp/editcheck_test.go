package lsp

import (
	"testing"
	"time"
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
