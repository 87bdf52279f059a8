package files

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
)

const applyPatch = "apply_patch"

func newPatchSession(t *testing.T) *session {
	s := newSession(t)
	s.tools = append(s.tools, ApplyPatch(disk.NewFiles()))
	return s
}

func patching(lines ...string) input {
	return input{"input": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"}
}

func (s *session) lacksFile(name string) {
	s.Helper()
	if _, err := os.Lstat(s.path(name)); !errors.Is(err, os.ErrNotExist) {
		s.Errorf("%s: %v", name, err)
	}
}

func TestPatchSpecIsSmall(t *testing.T) {
	spec := ApplyPatch(disk.NewFiles()).Spec
	if size := len(spec.Description) + len(spec.InputSchema); size >= 1100 {
		t.Errorf("the spec adds %d bytes to every request", size)
	}
}

func TestPatchAddsUpdatesMovesAndDeletes(t *testing.T) {
	s := newPatchSession(t)
	s.put("a", "one\ntwo\n")
	s.put("old", "gone\n")
	s.must(os.WriteFile(s.path("run"), []byte("x\n"), 0o700))
	s.ok("Read", reading("old"))
	in := patching("*** Update File: a", " one", "-two", "+2", "*** Add File: d/new", "+hello", "*** Delete File: old",
		"*** Update File: run", "*** Move to: bin/run", "-x", "+y")
	local := strings.NewReplacer(s.env.Dir+"/", "").Replace

	call, err := s.prepare(applyPatch, in)
	s.must(err)
	if got := local(fmt.Sprint(call.Effects.Writes, call.Effects.Reads)); got != "[a d/new old run bin/run] [run]" {
		t.Errorf("effects: %s", got)
	}
	var parts []string
	for _, part := range call.Parts {
		parts = append(parts, local(part.Tool+string(part.Input)))
	}
	if !slices.Equal(parts, []string{
		`Edit{"file_path":"a","new_string":"one\n2","old_string":"one\ntwo"}`,
		`Write{"content":"hello\n","file_path":"d/new"}`,
		`Write{"content":"","file_path":"old"}`,
		`Write{"content":"","file_path":"run"}`,
		`Edit{"file_path":"bin/run","new_string":"y","old_string":"x"}`,
	}) {
		t.Errorf("parts: %s", parts)
	}
	preview, err := call.Preview()
	s.must(err)
	s.holds("a", "one\ntwo\n")

	var saved []string
	s.onOverwrite = func(path string, before, after []byte) error {
		saved = append(saved, fmt.Sprint(local(path), " ", before != nil, after != nil))
		return nil
	}
	result := s.ok(applyPatch, in, "a at line 2.", "Created", "Deleted", "Moved")
	const diff = "--- a\n+++ a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n--- /dev/null\n+++ d/new\n@@ -0,0 +1 @@\n+hello\n" +
		"--- old\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n--- run\n+++ bin/run\n@@ -1 +1 @@\n-x\n+y\n"
	if local(result.Diff) != diff || preview != result.Diff {
		t.Errorf("diff:\n%s\npreview:\n%s", result.Diff, preview)
	}
	if !slices.Equal(saved, []string{"a true true", "d/new false true", "old true false", "run true false", "bin/run false true"}) {
		t.Errorf("saved: %q", saved)
	}
	s.holds("a", "one\n2\n")
	s.holds("bin/run", "y\n")
	s.lacksFile("old")
	s.lacksFile("run")
	info, err := os.Stat(s.path("bin/run"))
	s.must(err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the moved file has mode %v", info.Mode())
	}
	s.ok("Write", writing("d/new", "the model wrote all of it"))
	s.fails("Write", writing("a", "the model has not read it"), "you have not seen")
}

func TestPatchThatFailsChangesNothing(t *testing.T) {
	s := newPatchSession(t)
	const notebook = "{\n\"cells\": [],\n\"nbformat\": 4\n}\n"
	kept := map[string]string{
		"a": "a\n", "unread": "u\n", "stale": "s\n", "binary": "\x00\x01\n", "latin": "\xe9\nx\n", "n.ipynb": notebook,
	}
	s.put("stale", "older\n")
	s.ok("Read", reading("stale"))
	for name, content := range kept {
		s.put(name, content)
	}
	s.must(os.WriteFile(s.path("locked"), []byte("l\n"), 0o444))
	s.must(os.Symlink("a", s.path("link")))
	for section, want := range map[string]string{
		"*** Update File: unread\n-v":                  "unread, hunk 1 (line 8 of the patch): its lines were not found",
		"*** Update File: missing\n-v":                 "does not exist",
		"*** Delete File: missing":                     "does not exist",
		"*** Delete File: unread":                      "you have not seen all of it",
		"*** Delete File: stale":                       "you have not seen all of it",
		"*** Add File: unread\n+v":                     "you have not read it",
		"*** Update File: a\n*** Move to: unread":      "you have not seen all of it",
		"*** Update File: a\n*** Move to: ./a":         "moved to itself",
		"*** Update File: stale\n- s":                  "has changed since you last saw it",
		"*** Update File: binary\n+v":                  "is a binary file",
		"*** Update File: latin\n-x\n+é":               "is not UTF-8",
		"*** Update File: n.ipynb\n-}":                 "would no longer be a notebook",
		"*** Update File: locked\n-l":                  "is read-only",
		"*** Update File: locked\n*** Move to: other":  "is read-only",
		"*** Delete File: link":                        "is a symbolic link",
		"*** Update File: link\n*** Move to: other":    "is a symbolic link",
		"*** Add File: d/new/below\n+fails in writing": "no file was changed",
	} {
		s.fails(applyPatch, patching("*** Update File: a", "-a", "+b", "*** Add File: d/new", "+n", section), want)
		for name, content := range kept {
			s.holds(name, content)
		}
		s.lacksFile("d")
	}
	s.onOverwrite = func(path string, _, _ []byte) error {
		if path == s.path("new") {
			return errors.New("the store is full")
		}
		return nil
	}
	s.fails(applyPatch, patching("*** Update File: a", "-a", "*** Add File: new", "+n"), "the store is full")
	s.holds("a", "a\n")
}

func TestPatchKeepsEncodingsAndEndings(t *testing.T) {
	for _, encoding := range []text.Encoding{text.Plain, text.UTF8BOM, text.UTF16LE, text.UTF16BE} {
		s := newPatchSession(t)
		stored := func(content string) string { return string(encoding.Encode([]byte(content))) }
		s.put("f", stored("é\r\nb\r\n"))
		s.ok(applyPatch, patching("*** Update File: f", "-é", "+ü", "+c"))
		s.holds("f", stored("ü\r\nc\r\nb\r\n"))
		s.ok("Read", reading("f"))
		s.ok(applyPatch, patching("*** Delete File: f", "*** Add File: f", "+new"))
		s.holds("f", stored("new\r\n"))
	}
}

func TestPatchSectionsBuildOnEachOther(t *testing.T) {
	s := newPatchSession(t)
	s.must(os.Mkdir(s.path("sub"), 0o755))
	s.put("sub/a", "\x00binary")
	s.put("sub/b", "b\n")
	swap := patching("*** Update File: a", "*** Move to: t", "*** Update File: b", "*** Move to: a", "*** Update File: t", "*** Move to: b",
		"*** Update File: a", "-b", "+c")
	s.ok(applyPatch, with(swap, "workdir", "sub"))
	s.holds("sub/a", "c\n")
	s.holds("sub/b", "\x00binary")
	s.lacksFile("sub/t")
	s.fails(applyPatch, patching("*** Delete File: sub/b"), "you have not seen") // moving a file is not reading it
	s.fails(applyPatch, with(patching("*** Add File: a", "+a"), "workdir", "typo"), "not a directory")
}

func TestPatchTracksWhatTheModelHasSeen(t *testing.T) {
	s := newPatchSession(t)
	s.put("f", "1\n2\n3\n4\n5\n")
	s.ok("Read", with(reading("f"), "limit", 3))
	result := s.ok(applyPatch, patching("*** Update File: f", "-1", "+a", "+b", "+c"))
	if got := result.Seen[0].Unseen; !slices.Equal(got, []api.LineRange{{First: 6, Last: 7}}) {
		t.Errorf("unseen: %v", got)
	}
	s.put("f", "someone's\nwork\n")
	result = s.ok(applyPatch, patching("*** Update File: f", "-work", "+line"), "other changes since you last saw it")
	if len(result.Seen) > 0 {
		t.Errorf("seen: %v", result.Seen)
	}
}

func TestPatchQuotesOnlyWhatMayBeRead(t *testing.T) {
	s := newPatchSession(t)
	s.put("guarded", "KEY=sesame\n")
	s.fails(applyPatch, patching("*** Update File: guarded", "-KEY=guess"), "1→KEY=sesame")
	s.env.Readable = func(path string) bool { return path != s.path("guarded") }
	for _, sections := range []string{"*** Update File: guarded", "*** Update File: guarded\n*** Move to: open\n*** Update File: open"} {
		_, err := s.call(applyPatch, patching(sections, "-KEY=guess"))
		if err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v", err)
		}
	}
}
