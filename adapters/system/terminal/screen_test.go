package terminal

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// watched is a screen with a reader who, like the model, sees each line of the log once.
type watched struct {
	*screen
	log strings.Builder
}

func newWatched(t testing.TB) *watched {
	w := &watched{}
	w.screen = newScreen(&w.log, func([]byte) {})
	t.Cleanup(w.close)
	return w
}

func (w *watched) prints(output string) string {
	w.write([]byte(strings.ReplaceAll(output, "\n", "\r\n")))
	rest := w.flush()
	news := w.log.String() + rest
	w.log.Reset()
	return news
}

func TestTheModelSeesEachLineOnce(t *testing.T) {
	full := strings.Repeat("=", defaultColumns)
	for name, steps := range map[string][][2]string{
		"a prompt":         {{"\x1b[1mhello\x1b[0m\n(Pdb) ", "hello\n(Pdb)"}, {"n\nnext\n(Pdb) ", "(Pdb) n\nnext\n(Pdb)"}, {"", "(Pdb)"}},
		"a redrawn line":   {{">>> p\x1b[5D>>> pr\x1b[6D>>> print\n", ">>> print\n"}},
		"a progress bar":   {{"10%\r50%\r100%\ndone\n", "100%\ndone\n"}},
		"a wrapped line":   {{full + "more\n" + full + "\nnext\n", full + "more\n" + full + "\nnext\n"}},
		"a menu":           {{"pick\n> a\n  b\n", "pick\n> a\n  b\n"}, {"\x1b[2A  a\n> b\n", "  a\n> b\n"}},
		"a clear":          {{"old\n", "old\n"}, {"unseen\n\x1b[H\x1b[2J\x1b[3Jnew\n", "unseen\nnew\n"}},
		"a huge count":     {{"a\x1b[2000000000b\x1b[2000000000I\n", "a\n"}},
		"a title and link": {{"\x1b]0;title\a\x1b]8;;http://x\x1b\\text\x1b]8;;\x1b\\\n", "text\n"}},
		"a full screen": {
			{"before\n", "before\n"},
			{"\x1b[?1049hone\n~\n~\n~\n~\n~\nfile\x1b[1;2H", "[The whole screen; the cursor is in row 1, column 2]\none\n~\n[4 more rows like that one]\nfile"},
			{"\x1b[?1049lafter\n", "after\n"},
		},
	} {
		w := newWatched(t)
		for _, step := range steps {
			if got := w.prints(step[0]); got != step[1] {
				t.Errorf("%s: after %q the model sees %q, want %q", name, step[0], got, step[1])
			}
		}
	}
}

func TestNoLineIsLostOrRepeated(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := newWatched(t)
		var want strings.Builder
		for i := range 300 {
			line := fmt.Sprint(i, strings.Repeat("x", r.IntN(3)*r.IntN(200)))
			want.WriteString(line + "\n")
			cut := r.IntN(len(line))
			w.write([]byte(line[:cut]))
			switch r.IntN(40) {
			case 0, 1, 2:
				w.flush()
			case 3:
				w.resize(20+r.IntN(200), 4+r.IntN(60))
			}
			w.write([]byte(line[cut:] + "\r\n"))
		}
		w.close()
		if got := w.log.String(); got != want.String() {
			t.Fatalf("seed %d: the log has %d bytes, want %d:\n%s", seed, len(got), want.Len(), got)
		}
	}
}

func TestWhatAPersonTypesIsHidden(t *testing.T) {
	w := newWatched(t)
	w.transcript.private.add([]byte("y\rhunteX\x7fr2\x1b[D\rhalf typed"))
	got := w.prints("sure? y\ntoken: hunter2\nthe token hunter2 is good\n> half typed")
	if want := "sure? y\ntoken: %[1]s\nthe token %[1]s is good\n> %[1]s"; got != fmt.Sprintf(want, typedMark) {
		t.Errorf("the model sees %q", got)
	}
}

func TestAFullScreenFloodKeepsMemoryBounded(t *testing.T) {
	w := newWatched(t)
	w.write([]byte("\x1b[?1049h"))
	for range 400 {
		w.write([]byte(strings.Repeat(strings.Repeat("x", 110)+"\r\n", 25)))
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if got := w.prints("end"); stats.HeapAlloc > 64<<20 || !strings.HasSuffix(got, "more rows like that one]\nend") {
		t.Errorf("%d MiB are in use, and the screen is %q", stats.HeapAlloc>>20, got)
	}
}

func FuzzScreen(f *testing.F) {
	f.Add("a\x1b[31mb\x1b]52;c;aGk=\a\r\n\x1b[6n\x1b[?1049h日本\x1b[5;5r\x1b[9S", 30, 5)
	f.Fuzz(func(t *testing.T, output string, columns, rows int) {
		w := newWatched(t)
		text := w.prints(output)
		w.resize(min(max(columns, 20), 500), min(max(rows, 4), 200))
		text += w.prints(output)
		for _, row := range w.render().Rows {
			if strings.Count(row, "\x1b") != strings.Count(row, "\x1b[") {
				t.Errorf("a row holds more than styles: %q", row)
			}
			text += ansi.Strip(row)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("a control code got through: %q", text)
		}
	})
}
