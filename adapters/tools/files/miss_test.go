package files

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const program = "package main\n\nfunc total(items []Item) int {\n\tsum := 0\n\tfor _, item := range items {\n" +
	"\t\tsum += item.Price * item.Count\n\t}\n\n\treturn sum\n}\n\nfunc greet() {\n\tprintln(\"hello, wor\u200bld\")\n}"

func TestAMissNamesItsCause(t *testing.T) {
	for name, c := range map[string]struct{ from, to, want string }{
		"a typo": {
			"sum += item.Prise * item.Count", "x",
			"Line 1 of old_string differs from line 6 of the file. The closest lines are:\n6→\t\tsum += item.Price * item.Count\n7→\t}",
		},
		"a later line":       {"\tsum := 0\n\tfor i, item := range items {\n", "x", "Line 2 of old_string differs from line 5 of the file."},
		"spaces for tabs":    {"    sum := 0\n    for _, item := range items {", "x", "the file has 1 tab, and old_string has 4 spaces"},
		"uneven indentation": {"for _, item := range items {\nsum += item.Price", "x", "the file has 2 tabs, and old_string has 0 spaces"},
		"spacing":            {"sum += item.Price*item.Count", "x", "line 6 of the file in its spacing"},
		"letter case":        {"func Total(items []item) int {", "x", "line 3 of the file in letter case"},
		"a blank line":       {"item.Count\n\t}\n\treturn sum\n}", "x", "leaves out the blank line 8"},
		"a line left out": {
			"func total(items []Item) int {\n\tfor _, item := range items {\n\t\tsum += item.Price * item.Count\n",
			"x", "leaves out line 4.",
		},
		"a line too many":  {"func total(items []Item) int {\n\t// add up\n\tsum := 0\n", "x", "Line 2 of old_string is not in the file"},
		"a line cut short": {"\tfor _, item := range items\n\t\tsum += item.Price * item.Count", "x", "line 5 of the file, which has more"},
		"invisible":        {`println("hello, world")`, "x", "only in invisible characters"},
		"the last break":   {"wor\u200bld\")\n}\n", "x", "the line break at its end"},
		"past the end":     {"wor\u200bld\")\n}\n\nfunc", "x", "The file ends at line 14"},
		"escapes":          {`sum := 0\n\tfor`, "x", "backslash escapes"},
		"numbered by cat":  {"     4\t\tsum := 0\n     5\t\tfor _, item := range items {", "x", "Leave out the line numbers"},
		"numbered, a typo": {"4→\tsum := 1\n5→\tfor _, item := range items {", "x", "differs from line 4"},
		"nothing like it":  {"SELECT name FROM people", "return sum", "made already: new_string is at line 9"},
		"another file":     {"SELECT name FROM people", "x", "Nothing in it comes close"},
		"applied":          {"sum += item.Price\n", "sum += item.Price * item.Count\n", "made already: new_string is at line 6"},
		"new is elsewhere": {"sum += item.Prise * item.Count", "func greet() {", "differs from line 6"},
		"new is in old":    {"\tsum := 0\n\tsun++\n", "\tsum := 0\n", "differs from line 5"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			t.Run(name, func(t *testing.T) {
				s := newSession(t)
				file := strings.ReplaceAll(program, "\n", ending)
				s.put("f", file)
				s.fails("Edit", editing("f", c.from, c.to), c.want)
				s.holds("f", file)
			})
		}
	}
}

func TestAMissInAChangedFileShowsTheNewLines(t *testing.T) {
	s := newSession(t)
	s.put("f", "const answer=42\n")
	s.ok("Read", reading("f"))
	s.put("f", "const answer = 42\n")
	s.fails("Edit", editing("f", "const answer=42", "x"), "has changed since")
	s.fails("Edit", editing("f", "const answer=42", "x"), "1→const answer = 42")
}

func TestAMissQuotesLittle(t *testing.T) {
	var file strings.Builder
	for i := range 500 {
		fmt.Fprintf(&file, "this is line number %d\n", i+1)
	}
	s := newSession(t)
	s.put("f", strings.Replace(file.String(), "302", strings.Repeat("x", 9000), 1))
	_, err := s.call("Edit", editing("f", strings.Replace(file.String(), "number 300", "300", 1), "x"))
	got := fmt.Sprint(err)
	if !strings.Contains(got, "\n300→this is") || !strings.Contains(got, "[Line 302 has 9020 bytes") || len(got) > 1500 {
		t.Errorf("got %.2000s", got)
	}
}

func TestAMissTellsNothingOfAFileThatMayNotBeRead(t *testing.T) {
	for _, readable := range []func(string) bool{nil, func(string) bool { return false }} {
		s := newSession(t)
		s.env.Readable = readable
		s.put("f", "PASSWORD=hunter2\n")
		for _, in := range []input{editing("f", "PASSWORD=hunter3", "x"), editing("f", "absent", "hunter2")} {
			_, err := s.call("Edit", in)
			equalText(t, fmt.Sprint(err), "old_string was not found in "+s.path("f")+". Read the file and copy the text exactly.")
		}
	}
}

func equalText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASlipWithOneMeaningIsCorrected(t *testing.T) {
	for name, c := range map[string]struct{ file, from, to, want, note string }{
		"too shallow":   {"k\n\tif a:\n\t\tb\n", "if a:\n\tb", "if c:\n\n\td\ne", "k\n\tif c:\n\n\t\td\n\te\n", "by 1 tab more"},
		"too deep":      {"a\n  b\nz\n", "    a\n      b\n", "    c\n", "c\nz\n", "by 4 spaces less"},
		"one line":      {"  a\n", "    a", "    a\n    b", "  a\n  b\n", "2 spaces less"},
		"CRLF and gaps": {"  a\r\n \r\n  b\r\n", "a\n\nb\n", "a\n\nc\n", "  a\r\n \r\n  c\r\n", "2 spaces more"},
		"from a break":  {"k\n  a\n  b\n", "\na\nb", ";\nc", "k;\n  c\n", "2 spaces more"},
		"a deletion":    {"  a\n  b\nz\n", "a\nb\n", "", "z\n", "2 spaces more"},
		"numbers":       {"a\n\tb\n", "1→a\n2→\tb", "1→a\n\tx\n2→\tc", "a\n\tx\n\tc\n", "line numbers"},
		"later numbers": {"k a\nb\n", "a\n2→b\n", "c\n", "k c\n", "line numbers"},
		"both":          {"  a\n  b\n", "1→a\n2→b", "c", "  c\n", "2 spaces more"},
		"real numbers":  {"1→a\na\n", "1→a", "2→b", "2→b\na\n", "at line 1."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.put("f", c.file)
			s.ok("Edit", editing("f", c.from, c.to), c.note)
			s.holds("f", c.want)
		})
	}
}

func TestADoubtfulSlipIsNotCorrected(t *testing.T) {
	for name, c := range map[string]struct{ file, from, to string }{
		"two places":               {"  a\n  b\n    a\n    b\n", "a\nb", "c"},
		"uneven":                   {"  a\n    b\n", "a\nb", "c"},
		"tabs for spaces":          {"\ta\n\tb\n", "  a\n  b", "c"},
		"mid-line":                 {"  k a\n  b\n", "a\nb", "c\nd"},
		"new cannot shift":         {"a\nb\n", "  a\n  b", "  c\nd"},
		"indented already":         {"    a\n    b\n", "  a\n  b", "    a\n    b"},
		"ends in indentation":      {"  k\n  a\n    b\n", "k\na\n  ", "k\na\n  c\n  "},
		"numbers that are no list": {"a\nb\n", "7→a\n3→b", "c"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			s.put("f", c.file)
			s.fails("Edit", editing("f", c.from, c.to), "not found")
			s.holds("f", c.file)
		})
	}
}

// An edit whose lines all lack the same indentation does what the exact edit does.
func TestShiftedEditsEqualExactOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	s := newSession(t)
	for range 300 {
		unit := []string{"\t", "  "}[random.IntN(2)]
		var file, flat []string
		for i := range 12 {
			line := fmt.Sprintf("%s<%d>\n", strings.Repeat(unit, random.IntN(3)), i)
			flat = append(flat, line)
			file = append(file, unit+line)
		}
		from := random.IntN(8)
		to := from + 2 + random.IntN(3)
		e := edit{env: s.env, old: []byte(strings.Join(flat[from:to], "")), new: []byte("x\n" + unit + "y\n")}
		got, err := e.plan([]byte(strings.Join(file, "")), seenState{})
		s.must(err)
		equalText(t, string(got.content), strings.Join(file[:from], "")+unit+"x\n"+unit+unit+"y\n"+strings.Join(file[to:], ""))
	}
}

func BenchmarkMiss(b *testing.B) {
	s := newSession(b)
	for name, c := range map[string]struct{ part, old string }{
		"code":       {program + "\r\n", "sum += item.Prise * item.Count"},
		"same lines": {" a\n", strings.Repeat("a\n", 5000) + "b"},
		"one line":   {"a b ", strings.Repeat("a b ", 5000) + "c"},
	} {
		file := []byte(strings.Repeat(c.part, 16<<20/len(c.part)))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := edit{env: s.env, old: []byte(c.old), new: []byte("x")}.plan(file, seenState{})
				if err == nil {
					b.Fatal("it matched")
				}
			}
		})
	}
}
