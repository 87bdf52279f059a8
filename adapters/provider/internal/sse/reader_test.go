package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(source io.Reader, limit int) ([]Event, error) {
	var events []Event
	for r := NewReader(source, limit); ; {
		event, err := r.Next()
		if errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func TestFraming(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		stream string
		want   []Event
	}{
		"names":              {"event: a\ndata: 1\n\ndata: 2\n\n", []Event{{"a", "1"}, {"", "2"}}},
		"comments":           {": keep-alive\n\ndata: 1\n:x\nid: 4\nretry: 9\n\n", []Event{{"", "1"}}},
		"CRLF":               {"event: a\r\ndata: 1\r\ndata: 2\r\n\r\n", []Event{{"a", "1\n2"}}},
		"CR":                 {"data: 1\r\rdata: 2\r\r", []Event{{"", "1"}, {"", "2"}}},
		"no space":           {"event:a\ndata:{\"a\": 1}\n\n", []Event{{"a", `{"a": 1}`}}},
		"empty data":         {"event: a\ndata:\n\ndata\n\ndata: 1\n\n", []Event{{"", "1"}}},
		"BOM":                {"\ufeffdata: 1\n\n", []Event{{"", "1"}}},
		"runes":              {"data: é世🙂\n\n", []Event{{"", "é世🙂"}}},
		"no last blank line": {"data: 1\n\ndata: 2", []Event{{"", "1"}, {"", "2"}}},
		"a megabyte":         {"data: " + long + "\n\n", []Event{{"", long}}},
	} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader, iotest.HalfReader} {
			if got, err := readAll(wrap(strings.NewReader(c.stream)), 2<<20); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s: got %.80q, %v", name, got, err)
			}
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestLimit(t *testing.T) {
	for _, source := range []io.Reader{endless("x"), endless("data: x\n"), strings.NewReader("data: " + strings.Repeat("x", 200) + "\n\n")} {
		if _, err := readAll(source, 100); !errors.Is(err, ErrTooLong) {
			t.Errorf("%v: got %v", source, err)
		}
	}
}

func TestBrokenConnectionDropsTheUnfinishedEvent(t *testing.T) {
	got, err := readAll(io.MultiReader(strings.NewReader("data: 1\n\ndata: 2\n"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100)
	if len(got) != 1 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, err)
	}
}

// Where reads are cut must make no difference.
func FuzzReader(f *testing.F) {
	f.Add("\ufeffevent: a\r\ndata: 1\r\n\r\n: c\rdata:2\ndata\n\n{}")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, err1 := readAll(strings.NewReader(stream), 64)
		bytewise, err2 := readAll(iotest.OneByteReader(strings.NewReader(stream)), 64)
		if !slices.Equal(whole, bytewise) || !errors.Is(err1, err2) {
			t.Fatalf("%q, %v at once, but %q, %v byte by byte", whole, err1, bytewise, err2)
		}
	})
}
