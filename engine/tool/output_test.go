package tool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// capture is where an Output's blob and live text go.
type capture struct {
	bytes.Buffer
	live   []string
	closed bool
	err    error
}

func (c *capture) Close() error          { c.closed = true; return nil }
func (c *capture) Path(id string) string { return "/blobs/" + id }
func (c *capture) Create() (string, io.WriteCloser, error) {
	if c.err != nil {
		return "", nil, c.err
	}
	return "b", c, nil
}

const (
	limit, spillLimit = 2048, 10_000
	headRoom          = (limit - noticeRoom) / 5
	tailRoom          = limit - noticeRoom - headRoom
)

// print writes text in pieces of a size.
func (c *capture) print(text string, size int, secrets ...string) *Output {
	o := &Output{Limit: limit, SpillLimit: spillLimit, Blobs: c, Secrets: NewSecrets(secrets...), Live: func(s string) { c.live = append(c.live, s) }}
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = o.Write(piece)
	}
	return o
}

func TestShortOutputIsWhole(t *testing.T) {
	for text, want := range map[string]string{
		"": "end\nerror", "a\n": "a\nend\nerror", "a\xff\xe2": "a\ufffd\nend\nerror",
		strings.Repeat("x", limit-10): strings.Repeat("x", limit-10) + "\nend\nerror",
	} {
		var c capture
		o := c.print(text, 7)
		got, blobs := o.Finish("end", "", "error")
		if _, _ = o.Write([]byte("late")); got != want || blobs != nil || strings.Join(c.live, "") != text {
			t.Errorf("%.20q gives %.40q, %v; live: %.20q", text, got, blobs, c.live)
		}
	}
}

func TestLongOutputKeepsHeadAndTail(t *testing.T) {
	var numbers strings.Builder
	for i := range 50_000 {
		fmt.Fprintln(&numbers, i)
	}
	for total, where := range map[int]string{
		limit + 1: "them: the whole output is", spillLimit: "them: the whole output is", 200_000: "the first 10000 bytes, which are",
	} {
		for _, size := range []int{3, limit, total} {
			var c capture
			text := numbers.String()[:total]
			o := c.print(text, size)
			if held := cap(o.head) + cap(o.tail); held > 2*limit {
				t.Errorf("%d bytes in memory", held)
			}
			got, blobs := o.Finish()
			head := text[:strings.LastIndexByte(text[:headRoom], '\n')+1]
			_, tail, _ := strings.Cut(text[total-tailRoom:], "\n")
			lastLeftOut := strings.Count(text[:total-len(tail)], "\n")
			want := fmt.Sprintf("%s[Lines %d to %d are left out here, %d of %d bytes. Read or Grep can show %s saved in /blobs/b]\n%s",
				head, strings.Count(head, "\n")+1, lastLeftOut, total-len(head)-len(tail), total, where, tail)
			if got != want || len(got) > limit || !slices.Equal(blobs, []string{"b"}) || !c.closed || c.String() != text[:min(total, spillLimit)] {
				t.Errorf("%d bytes by %d: %d saved, %q", total, size, c.Len(), got)
			}
			if total > liveFactor*limit {
				text = text[:liveFactor*limit] + "\n[further output is not streamed]\n"
			}
			if live := strings.Join(c.live, ""); live != text {
				t.Errorf("%d bytes by %d: %d streamed", total, size, len(live))
			}
		}
	}
	full := capture{err: errors.New("disk full")}
	if got, blobs := full.print(numbers.String(), 999).Finish(); !strings.Contains(got, "could not be saved: disk full") || blobs != nil {
		t.Errorf("%q, %v", got, blobs)
	}
}

func TestRunesStayWhole(t *testing.T) {
	for _, pad := range []string{"", "a", "aa", "aaa"} {
		var c capture
		got, _ := c.print(pad+strings.Repeat("😀", 5000)+pad, 7).Finish()
		if strings.Contains(got, "\ufffd") || slices.ContainsFunc(c.live, func(s string) bool { return !utf8.ValidString(s) }) {
			t.Errorf("a rune was cut after %q", pad)
		}
	}
}

func TestSecretsAreRemovedHoweverTheyAreSplit(t *testing.T) {
	const key, longer = "sk-0123456789s", "user:sk-0123456789s:password"
	text := strings.Repeat("ollama "+key+key+" sk-01 "+longer+"\n", 50) + "sk-0"
	want := strings.Repeat("ollama [redacted][redacted] sk-01 [redacted]\n", 50) + "sk-0"
	for size := 1; size < 40; size++ {
		var c capture
		got, _ := c.print(text, size, "ollama", key, longer).Finish(key)
		if strings.Join(c.live, "") != want || c.String() != want+"\n[redacted]" || !strings.HasSuffix(got, want[len(want)-99:]+"\n[redacted]") {
			t.Fatalf("in pieces of %d: %.100q", size, c.String())
		}
	}
	s := NewSecrets(key)
	if !s.WouldOverwrite([]byte("a="+key), []byte(s.Redact("a="+key))) || s.WouldOverwrite([]byte(key), nil) || s.WouldOverwrite([]byte(key), []byte(key+Redacted)) {
		t.Error("only a secret replaced by its mark is erased")
	}
}
