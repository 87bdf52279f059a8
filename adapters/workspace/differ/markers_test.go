package differ

import (
	"bytes"
	"strings"
	"testing"
)

func TestMergeMarked(t *testing.T) {
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"clean":         {"a,b,c,", "A,b,c,", "a,b,C,", "A,b,C,"},
		"one of two":    {"a,b,c,d,", "A,b,c,1,", "a,b,c,2,", "A,b,c,<,1,=,2,>,"},
		"theirs first":  {"a,b,c,", "a,1,c,", "2,c,", "<,a,1,=,2,>,c,"},
		"both added":    {"", "a,1,z,", "a,2,z,", "a,<,1,=,2,>,z,"},
		"parts of line": {"", "a1z,", "a2z,", "<,a1z,=,a2z,>,"},
		"deleted":       {"a,b,c,", "a,c,", "a,2,c,", "a,<,=,2,>,c,"},
		"no last end":   {"a,b", "a,1", "a,2", "a,<,1,=,2,>,"},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			text := strings.NewReplacer(",", end, "<", "<<<<<<< my side", "=", "=======", ">", ">>>>>>> yours").Replace
			got, isText := Differ{}.MergeMarked([]byte(text(c.base)), []byte(text(c.ours)), []byte(text(c.theirs)), "my\nside", "yours")
			if !isText || string(got) != text(c.want) {
				t.Errorf("%s: got %q, want %q", name, got, text(c.want))
			}
		}
	}
	_, isText := Differ{}.MergeMarked(nil, []byte("\x00"), []byte("a"), "", "")
	if isText {
		t.Error("a binary file was merged")
	}
}

func FuzzMergeMarked(f *testing.F) {
	f.Add([]byte("a\nb\nc\n"), []byte("A\nb\nc\n"), []byte("a\nb\nC"))
	f.Add([]byte("a\na\n"), []byte("a\nb\n"), []byte("c\r\na\n"))
	f.Fuzz(func(t *testing.T, base, ours, theirs []byte) {
		merged, clean := Differ{}.Merge(base, ours, theirs)
		marked, isText := Differ{}.MergeMarked(base, ours, theirs, "ours", "theirs")
		if clean && !bytes.Equal(merged, marked) || !clean && isText && !bytes.Contains(marked, []byte("<<<<<<< ours")) {
			t.Errorf("Merge gave %q, %v, and MergeMarked %q", merged, clean, marked)
		}
	})
}
