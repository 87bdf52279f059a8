package shell

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var long = strings.Repeat("x", maxHeld+1)

var cleanings = [][2]string{
	{"plain\tté€😀\uFFFD\n\n", "plain\tté€😀\uFFFD\n\n"},
	{"a\x00\x00b\xff\xfe\x00c\xe2\x82", "a\uFFFDb\uFFFDc\uFFFD"},
	{"\xe2\x82a\xed\xa0\x80", "\uFFFDa\uFFFD"},
	{"a\a\x7f\x0e\u009b\u0085b", "ab"},
	{"\x1b[1;38;5;196mred\x1b[m\x1b[?25l\x1b(B\x1b7\x1b[2 q.", "red."},
	{"\x1b]0;tïtle\aa\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\x1bPq#0\x1b\\", "alink"},
	{"a\x1b]never ends\nb\x1b[12\nc\x1b\nd\x1bé\x1b", "a\nb\nc\ndé"},
	{"one\r\ntwo\r\r\n", "one\ntwo\n"},
	{"head\n\r 10%\r 50%\r100%\ntail", "head\n100%\ntail"},
	{"1\r\x1b[K2\r\x1b[K\ndone\r", "2\ndone"},
	{"|\x1b[1G/\x1b[G-\x1b[0Gok\x1b[11G!\n", "ok!\n"},
	{"N\bN_\bé\bA\n\b\bx", "NA\nx"},
	{long + "\b\rnext\rlast\n", long + "\nlast\n"},
}

func clean(t *testing.T, in string, chunk int) string {
	var c cleaner
	var out []byte
	for part := range slices.Chunk([]byte(in), chunk) {
		text := c.feed(part)
		if !utf8.Valid(text) {
			t.Fatalf("%q is not whole runes", text)
		}
		out = append(out, text...)
	}
	return string(append(out, c.finish()...))
}

func TestCleaner(t *testing.T) {
	for _, c := range cleanings {
		for _, chunk := range []int{1, 2, 3, 1 << 20} {
			if got := clean(t, c[0], chunk); got != c[1] {
				t.Errorf("%.60q in chunks of %d: got %.60q, want %.60q", c[0], chunk, got, c[1])
			}
		}
	}
}

func TestSlowProgressShowsItsFirstAndLastFrame(t *testing.T) {
	var c cleaner
	got := ""
	for _, frame := range []string{"1", "%", "\r2%", "\r3%", "\r4%\n", "next"} {
		got += string(c.feed([]byte(frame)))
		got += string(c.reveal())
	}
	if got != "1%\n4%\nnext" {
		t.Errorf("got %q", got)
	}
}

func TestCleanerMemoryIsBounded(t *testing.T) {
	for _, flood := range [][2]string{{"", "y\n"}, {"", "x"}, {"", "9%\r"}, {"", "\x00"}, {"\x1b]", "x"}, {"\x1b[", "1"}, {"", "\xe2"}} {
		var c cleaner
		c.feed([]byte(flood[0]))
		chunk := bytes.Repeat([]byte(flood[1]), 1000)
		for range 100 {
			c.feed(chunk)
		}
		if size := cap(c.buf) + cap(c.partial); size > 4*maxHeld {
			t.Errorf("%q: holds %d bytes", flood, size)
		}
	}
}

func FuzzCleaner(f *testing.F) {
	for _, c := range cleanings {
		f.Add(c[0], uint8(0))
	}
	f.Fuzz(func(t *testing.T, in string, chunk uint8) {
		whole := clean(t, in, len(in)+1)
		if got := clean(t, in, int(chunk)+1); got != whole {
			t.Errorf("in chunks: %q; whole: %q", got, whole)
		}
		if !utf8.ValidString(whole) || strings.ContainsFunc(whole, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%q is not clean", whole)
		}
		if strings.Count(whole, "\n") < strings.Count(in, "\n") {
			t.Errorf("%q lost a line", whole)
		}
		if again := clean(t, whole, len(whole)+1); again != whole {
			t.Errorf("clean text %q became %q", whole, again)
		}
	})
}

func BenchmarkStream(b *testing.B) {
	for name, unit := range map[string]string{"yes": "y\n", "colour": "\x1b[32mok\x1b[0m  some/package ✓\n", "zeros": "\x00"} {
		b.Run(name, func(b *testing.B) {
			chunk, s := bytes.Repeat([]byte(unit), 32<<10/len(unit)), newStream(io.Discard)
			defer s.Close()
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = s.Write(chunk)
			}
		})
	}
}
