package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/luc-harness/luc/api"
)

// frames returns the messages, with the code of each refusal in its place.
func frames(r *Reader) (got []string) {
	for {
		message, err := r.Next()
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			message = fmt.Append(nil, int(refusal.Code))
		} else if err != nil {
			return got
		}
		got = append(got, string(message))
	}
}

func TestReader(t *testing.T) {
	const limit = 40
	full, two := strings.Repeat("x", limit), "Content-Length: 2\r\n\r\n{}"
	for _, c := range []struct {
		in      string
		framing Framing
		want    string
	}{
		{"\ufeff{}\r\n\n \t\r\n [1] \nlast", Lines, "{}|[1]|last"},
		{full + "\r\n" + full + "x\n{}\n", Lines, full + "|-32004|{}"},
		{strings.Repeat("x", 50_000) + "\n{}", Lines, "-32004|{}"},
		{"{}\n" + two, Lines, "{}|Content-Length: 2|{}"},
		{"\ufeff\r\n" + two + two + "\r\n" + two, Headers, "{}|{}|{}"},
		{"content-type: x\nCONTENT-LENGTH:3\n\n{\n}", Headers, "{\n}"},
		{"Content-Length: 41\r\n\r\n" + full + "x" + two, Headers, "-32004|{}"},
		{"Content-Length: -1\r\n\r\nContent-Length: two\r\n\r\n" + two, Headers, "-32700|-32700|{}"},
		{"Content-Length: 1\r\n\r\n{}" + two, Headers, "{|{}"},
		{"Content-Length: 9\r\n\r\n{}", Headers, "-32700"},
	} {
		for _, in := range []io.Reader{strings.NewReader(c.in), iotest.OneByteReader(strings.NewReader(c.in))} {
			r := NewReader(in, Detect, limit)
			if got := strings.Join(frames(r), "|"); got != c.want || r.Framing() != c.framing {
				t.Errorf("%.60q gives %q in framing %d, want %q", c.in, got, r.Framing(), c.want)
			}
		}
	}
}

func TestALongLineIsRefusedBeforeItsEnd(t *testing.T) {
	for _, filler := range []string{"x", " ", "\r"} {
		in := strings.NewReader(strings.Repeat(filler, 1<<20))
		if _, err := NewReader(in, Lines, 100).Next(); api.CodeOf(err) != api.CodeOverLimit || in.Len() == 0 {
			t.Errorf("a line of %q: %v, with %d bytes unread", filler, err, in.Len())
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\ufeff{}\r\n\n[]"))
	f.Add([]byte("Content-Length: 2\r\n\r\n{}content-length: 99\n\n"))
	f.Fuzz(func(t *testing.T, in []byte) {
		got := frames(NewReader(bytes.NewReader(in), Detect, 32))
		if slow := frames(NewReader(iotest.OneByteReader(bytes.NewReader(in)), Detect, 32)); !slices.Equal(got, slow) {
			t.Fatalf("%q at once, %q byte by byte", got, slow)
		}
		if slices.ContainsFunc(got, func(m string) bool { return len(m) > 32 }) {
			t.Fatalf("over the limit: %q", got)
		}
		if back := frames(NewReader(bytes.NewReader(Headers.Frame(in)), Detect, len(in)+32)); !slices.Equal(back, []string{string(in)}) {
			t.Fatalf("framed and read back: %q", back)
		}
	})
}
