package files

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

func TestWriteCreatesAndReplaces(t *testing.T) {
	s := newSession(t)
	s.ok("Write", writing("new/dir/f", ""), "Created")
	s.holds("new/dir/f", "")
	s.put("unseen", "a\nb\nc")
	s.fails("Write", reading("unseen"), "content is missing")
	s.fails("Write", with(reading("unseen"), "content", nil), "content is missing")
	s.fails("Write", writing("unseen", "x\n"), "have not read it")
	s.ok("Read", reading("unseen"))
	s.ok("Write", writing("unseen", "x\n"), "replaced a file of 3 lines")
	s.ok("Write", writing("unseen", "y\n"))
	s.holds("unseen", "y\n")
	s.fails("Write", writing("folder/", "x"), "names a directory")
	s.fails("Write", writing("new", "x"), "a directory")
}

func TestWriteKeepsTheFilesStyle(t *testing.T) {
	for name, c := range map[string]struct{ file, content, want, says string }{
		"CRLF":        {"a\r\nb", "x\ny\n", "x\r\ny\r\n", "Kept its CRLF"},
		"BOM":         {"\uFEFFa\n", "x\n", "\uFEFFx\n", "Kept its byte order mark"},
		"UTF-16":      {utf16("a\r\n"), "é\n", utf16("é\r\n"), "CRLF line endings and UTF-16"},
		"its own BOM": {"\uFEFFa\n", "\uFEFFx\n", "\uFEFFx\n", ""},
		"its own CR":  {"a\r\n", "x\r\ny\n", "x\r\ny\n", ""},
		"mixed":       {"a\r\nb\nc\r\n", "a\nx\nb\nc\n", "a\r\nx\nb\nc\r\n", "Kept its mixed"},
		"script":      {"\uFEFF#!/bin/sh\r\n", "#!/bin/sh\n", "#!/bin/sh\n", ""},
		"binary":      {"a log\x00\r\n", "x\n", "x\n", ""},
		"emptied":     {"\uFEFFa\r\n", "", "", ""},
		"unchanged":   {"a\r\n", "a\n", "a\r\n", "already has"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.put("f", c.file)
			s.ok("Read", reading("f"))
			s.ok("Write", writing("f", c.content), c.says)
			s.holds("f", c.want)
			if s.seen[s.path("f")].SHA256 != tool.Digest([]byte(c.want)) {
				t.Error("what was written is not what was reported as seen")
			}
		})
	}
	s := newSession(t)
	s.put("latin1", "caf\xe9\n")
	s.ok("Read", reading("latin1"))
	s.fails("Write", writing("latin1", "caf\uFFFD\nmore\n"), "would destroy")
	s.holds("latin1", "caf\xe9\n")
}

func TestWriteComparesContentNotTime(t *testing.T) {
	s := newSession(t)
	s.put("f", "aaa")
	s.ok("Read", reading("f"))
	info, err := os.Stat(s.path("f"))
	s.must(err)
	s.put("f", "bbb")
	s.must(os.Chtimes(s.path("f"), info.ModTime(), info.ModTime()))
	s.fails("Write", writing("f", "ccc"), "Read it again")
	s.holds("f", "bbb")

	s.put("f", "aaa")
	s.ok("Write", writing("f", "ccc"))
	s.must(os.Remove(s.path("f")))
	s.ok("Write", writing("f", "ddd"), "Created")
}

func eachChange(t *testing.T, test func(s *session, name string, in input)) {
	for name, in := range map[string]input{"Write": writing("f", "new\n"), "Edit": editing("f", "old", "new")} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.put("f", "old\n")
			s.ok("Read", reading("f"))
			test(s, name, in)
		})
	}
}

func TestChangeIsRecordedFirst(t *testing.T) {
	eachChange(t, func(s *session, name string, in input) {
		s.onOverwrite = func(path string, before, after []byte) error {
			s.holds("f", "old\n")
			if path != s.path("f") || string(before) != "old\n" || string(after) != "new\n" {
				s.Errorf("saved %s: %q to %q", path, before, after)
			}
			return errors.New("the log is full")
		}
		s.fails(name, in, "the log is full")
		s.holds("f", "old\n")
	})
	s := newSession(t)
	saves := 0
	s.onOverwrite = func(_ string, before, after []byte) error {
		if saves++; before != nil || !disk.Same(after, []byte{}) {
			t.Errorf("saved %#v to %#v", before, after)
		}
		return nil
	}
	s.ok("Write", writing("f", ""))
	s.ok("Write", writing("f", ""))
	if saves != 1 {
		t.Errorf("%d saves for one change", saves)
	}
}

func TestPreviewShowsWhatRunWillDo(t *testing.T) {
	eachChange(t, func(s *session, name string, in input) {
		call, err := s.prepare(name, in)
		s.must(err)
		first, err := call.Preview()
		s.must(err)
		s.holds("f", "old\n")
		s.put("f", "old\nadded while the approval waited\n")
		s.ok("Read", reading("f"))
		second, err := call.Preview()
		s.must(err)
		result, err := call.Run(s.Context(), io.Discard)
		s.must(err)
		if !strings.HasSuffix(first, "@@ -1 +1 @@\n-old\n+new\n") || second == first || result.Diff != second {
			s.Errorf("first %q, second %q, done %q", first, second, result.Diff)
		}
	})
}

func TestReadOnlyFileFailsBeforeAnyoneIsAsked(t *testing.T) {
	eachChange(t, func(s *session, name string, in input) {
		s.must(os.Chmod(s.path("f"), 0o444))
		s.onOverwrite = func(string, []byte, []byte) error { return errors.New("recorded") }
		call, err := s.prepare(name, in)
		s.must(err)
		if _, err := call.Preview(); err == nil {
			s.Error("the preview succeeded")
		}
		s.fails(name, in, "read-only")
	})
}

func TestCancelledChangeWritesNothing(t *testing.T) {
	eachChange(t, func(s *session, name string, in input) {
		call, err := s.prepare(name, in)
		s.must(err)
		ctx, cancel := context.WithCancel(s.Context())
		cancel()
		if _, err := call.Run(ctx, io.Discard); !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
		s.holds("f", "old\n")
	})
}
