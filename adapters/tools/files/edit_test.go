package files

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

func utf16(s string) string { return string(text.UTF16LE.Encode([]byte(s))) }

func TestEditKeepsEverythingElse(t *testing.T) {
	for name, c := range map[string]struct{ file, from, to, want string }{
		"CRLF":                {"a\r\nb\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\n"},
		"CRLF, one line":      {"a\r\nb\r\n", "b", "x\ny", "a\r\nx\r\ny\r\n"},
		"CRLF, last line":     {"a\r\nb", "b", "x\ny", "a\r\nx\r\ny"},
		"CRLF, from a break":  {"a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n"},
		"CRLF, delete a line": {"a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"},
		"CRLF given":          {"a\r\nb\r\n", "a\r\nb", "x\r\ny", "x\r\ny\r\n"},
		"CRLF given for LF":   {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"CR removed":          {"a\r\nb\n", "a\r\n", "a\n", "a\nb\n"},
		"mixed, outside":      {"a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"},
		"mixed, inside":       {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nnew\nb\nc\nd", "a\r\nnew\nb\nc\r\nd\n"},
		"BOM":                 {"\uFEFFa\nb", "a", "x", "\uFEFFx\nb"},
		"Latin-1":             {"a\r\ncaf\xe9\r\n", "a\n", "x\n", "x\r\ncaf\xe9\r\n"},
		"UTF-16":              {utf16("é😀\r\nb\r\n"), "😀\nb", "\nü", utf16("é\r\nü\r\n")},
		"tabs":                {"all:\n\tcc a\n", "\tcc a", "\tcc a\n\tcc b", "all:\n\tcc a\n\tcc b\n"},
		"curly quotes":        {"‘k’ é \nsay “hi” — ok\n“z”  \n", `say "hi" - ok`, "say “yo”  ", "‘k’ é \nsay “yo”  \n“z”  \n"},
		"trailing blanks":     {"k \na \t\r\nb  \r\n", "a\nb", "c \nd", "k \nc \r\nd  \r\n"},
		"repeated quotes":     {"say “hi”\u00a0— 1 “x”  \n", "say \"hi\" - 1 \"x\"\n", "say \"hi\" - 2 \"x\"\n", "say “hi”\u00a0— 2 “x”  \n"},
		"repeated lines":      {"a  \r\n‘b’\r\nc\r\n", "a\n'b'\nc", "new\na\n'b'\nd", "new\r\na  \r\n‘b’\r\nd\r\n"},
		"after an accent":     {"r\xe9sum\xe9 \n", "sum", "x", "r\xe9x\xe9 \n"},
		"blanks before":       {"k  \n“a”\n", "\n\"a\"", "\nb", "k  \nb\n"},
		"exact wins":          {"“a” \"a\"", `"a"`, "b", "“a” b"},
		"no expansion":        {"a", "a", `$1 \n $&`, `$1 \n $&`},
		"emptied":             {"a", "a", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.put("f", c.file)
			s.ok("Edit", editing("f", c.from, c.to), "1 replacement")
			s.holds("f", c.want)
		})
	}
}

func TestEditErrorsAreDistinctAndChangeNothing(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{"a\n", "zz", "y", "not found"},
		{"x\n\tif a {\n\t\tb\n", "  if a {\n    b", "y", "line 2 of the file in its indentation"},
		{"a\n", "1\ta", "y", "line numbers"},
		{"caf\xe9\n", "caf\uFFFD", "y", "not UTF-8"},
		{"a\nb\na\n", "a", "y", "more than once"},
		{"a b\r\nc\na b\nc\n", "b\nc", "y", "at lines 1, 3;"},
		{"aaa", "aa", "y", "more than once"},
		{"“a”\n„a”\n", `"a"`, "y", "at lines 1, 2;"},
		{"a\n", " \n", "y", "not found"},
		{"a\n", "", "y", "is empty"},
		{"a\n", "a", "a", "are the same"},
		{"“a”", `"a"`, "“a”", "already has"},
		{"caf\xe9 old\n", "old", "déjà", "not UTF-8"},
		{"\x95\\ a\n", `\`, "/", "second half of a character"},
		{"a\x00", "a", "y", "binary"},
		{utf16("a") + "\x00\xd8", "a", "y", "damaged UTF-16"},
	} {
		s := newSession(t)
		s.put("f", c.file)
		s.fails("Edit", editing("f", c.from, c.to), c.want)
		s.holds("f", c.file)
	}
	s := newSession(t)
	s.fails("Edit", editing("f", "a", "b"), "does not exist")
	s.fails("Edit", input{"file_path": "f", "old_string": "a"}, "new_string is missing")
}

func TestAnEmptyOldStringCreatesAFile(t *testing.T) {
	s := newSession(t)
	s.ok("Edit", with(editing("new/f", "", "a\n"), "replace_all", true), "Created")
	s.fails("Edit", editing("new/f", "", "b\n"), "is empty")
	s.holds("new/f", "a\n")
}

func TestReplaceAll(t *testing.T) {
	s := newSession(t)
	s.put("f", "a a\r\nb\na\n")
	s.ok("Edit", with(editing("f", "a", "a\na"), "replace_all", true), "3 replacements at lines 1, 3")
	s.holds("f", "a\r\na a\r\na\r\nb\na\na\n")

	many := strings.Repeat("a", 100_000)
	s.put("g", many)
	s.fails("Edit", with(editing("g", "a", many), "replace_all", true), "16 MiB")
	s.holds("g", many)
}

func TestEditOfAFileThatChanged(t *testing.T) {
	s := newSession(t)
	s.put("f", "one\n")
	s.ok("Read", reading("f"))
	s.put("f", "one\n“two”\nx x\n")
	s.fails("Edit", editing("f", `"two"`, "2"), "has changed")
	s.fails("Edit", with(editing("f", "x", "y"), "replace_all", true), "has changed")
	s.ok("Edit", editing("f", "one", "1"), "other changes")
	s.fails("Write", writing("f", "1\n"), "has changed")
	s.holds("f", "1\n“two”\nx x\n")

	s.ok("Read", reading("f"))
	s.ok("Edit", editing("f", `"two"`, "2"), "matched only")
	s.ok("Write", writing("f", "fresh\n"))
}

func TestEditsFromManySessionsAllLand(t *testing.T) {
	s := newSession(t)
	var before, after string
	for i := range 20 {
		before, after = before+fmt.Sprintf("<%d>\n", i), after+fmt.Sprintf("[%d]\n", i)
	}
	s.put("f", before)
	var wg sync.WaitGroup
	for i := range 20 {
		other := join(t, s.env.Dir, s.tools)
		other.ok("Read", reading("f"))
		wg.Go(func() {
			if _, err := other.call("Edit", editing("f", fmt.Sprintf("<%d>", i), fmt.Sprintf("[%d]", i))); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	s.holds("f", after)
}

// An edit of a CRLF file gives what the same edit of its LF twin gives, in CRLF.
func FuzzEdit(f *testing.F) {
	f.Add("a “b” \nc\n", "\"b\"\nc", "x\n", false)
	f.Add("a\na\na", "\na", "\nb\n", true)
	f.Add("\ta\n\t\tb\n", "1→a\n2→\tb", "c\n", false)
	f.Add("some words\n\nmore words\n", "some words\nmore", "c", false)
	env := newSession(f).env
	f.Fuzz(func(t *testing.T, file, from, to string, all bool) {
		e := edit{env: env, old: []byte(from), new: []byte(to), all: all}
		got, err := e.plan(append([]byte{}, file...), seenState{})
		if strings.ContainsAny(file+from+to, "\r\x00") || text.Detect([]byte(file)) != text.Plain || !strings.Contains(file, "\n") {
			return
		}
		if want := strings.ReplaceAll(file, from, to); err == nil && strings.Contains(file, from) && string(got.content) != want {
			t.Fatalf("got %q, want %q", got.content, want)
		}
		crlf := strings.NewReplacer("\n", "\r\n").Replace
		twin, twinErr := e.plan([]byte(crlf(file)), seenState{})
		if (err == nil) != (twinErr == nil) || string(twin.content) != crlf(string(got.content)) {
			t.Fatalf("LF: %q, %v\nCRLF: %q, %v", got.content, err, twin.content, twinErr)
		}
	})
}
