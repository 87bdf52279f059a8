package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

func TestReadShowsLines(t *testing.T) {
	s := newSession(t)
	for content, want := range map[string]string{
		"all:\n\tcc x.c\n\n":        "1→all:\n2→\tcc x.c\n3→\n",
		"\uFEFFa\r\nb":              "1→a\n2→b\n",
		"\xff\xfea\x00\r\x00\n\x00": "1→a\n",
		"caf\xe9\n":                 "1→caf\uFFFD\n",
		"GIF89a is a format":        "1→GIF89a is a format\n",
		"<svg/>":                    "1→<svg/>\n",
		"":                          "The file is empty.",
		"\uFEFF":                    "The file is empty.",
	} {
		s.put("f.png", content)
		if got := s.ok("Read", reading("f.png")).Text; got != want {
			t.Errorf("%q reads as %q, want %q", content, got, want)
		}
		if s.seen[s.path("f.png")].SHA256 != tool.Digest([]byte(content)) {
			t.Errorf("%q was not reported as seen", content)
		}
	}
	s.put("f", "a\nb\nc\nd\n")
	s.ok("Read", input{"file_path": "f", "offset": 2, "limit": 2}, "2→b\n3→c\n[Lines 2-3 of 4. Continue with offset=4.]")
	s.fails("Read", with(reading("f"), "offset", 5), "offset 5 is past the end; the file has 4 lines")
	s.fails("Read", with(reading("f"), "limit", -1), "negative")
}

func TestReadRefusesAtOnce(t *testing.T) {
	s := newSession(t)
	s.must(unix.Mkfifo(s.path("fifo"), 0o644))
	s.must(os.Symlink("fifo", s.path("link")))
	s.put("binary", "\x7fELF\x00")
	s.put("broken.png", "\x89PNG\r\n\x1a\n\x00\x00")
	s.put("huge.png", "\x89PNG\r\n\x1a\n")
	s.must(os.Truncate(s.path("huge.png"), 2<<30))
	for path, want := range map[string]string{
		"fifo": "named pipe", "link": "named pipe", "/dev/zero": "a device", "missing": "does not exist",
		"binary": "binary file of 5 bytes", "broken.png": "corrupt", "huge.png": "64 MiB", "": "empty",
	} {
		s.fails("Read", reading(path), want)
	}
}

func TestReadPagesAHugeLog(t *testing.T) {
	s := newSession(t)
	s.put("log", strings.Repeat("an entry\n", 100_000))
	s.must(os.Truncate(s.path("log"), 2<<30))
	if result := s.ok("Read", reading("log"), "1→an entry\n", "Continue with offset="); result.Seen != nil {
		t.Errorf("seen: %v", result.Seen)
	}
	s.ok("Read", input{"file_path": "log", "offset": 90_000, "limit": 1}, "90000→an entry\n[Lines 90000-90000. Continue with offset=90001.]")
	s.fails("Edit", editing("log", "an", "the"), "16 MiB")
	s.fails("Write", writing("log", ""), "16 MiB")

	call, err := s.prepare("Read", with(reading("log"), "offset", 1<<40))
	s.must(err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := call.Run(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestPageReadsNoFurtherThanItShows(t *testing.T) {
	r := io.MultiReader(strings.NewReader(strings.Repeat("x", 1<<20)), iotest.ErrReader(errors.New("read too far")))
	if got, err := (page{first: 1, maxBytes: 1000}).stream(t.Context(), r); err != nil || !strings.Contains(got, "is cut") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadCutsOnlyALineThatFillsThePage(t *testing.T) {
	s := newSession(t)
	paragraph := strings.Repeat("word ", 2000)
	s.put("f", paragraph+"\n"+strings.Repeat("é", 5<<19)+"\nlast\n")
	s.ok("Read", reading("f"), paragraph+"\n[", "offset=2")
	got := s.ok("Read", with(reading("f"), "offset", 2), "Line 2 is cut", "cut -b", "offset=3").Text
	if len(got) > s.env.OutputLimit || !utf8.ValidString(got) {
		t.Errorf("%d bytes, valid: %v", len(got), utf8.ValidString(got))
	}
}

func TestPagesFitAndAddUp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	more := regexp.MustCompile(`\[Lines .* offset=(\d+)\.\]$`)
	for range 30 {
		var content, want, got strings.Builder
		lines := 1 + rng.IntN(60)
		for n := 1; n <= lines; n++ {
			line := strings.Repeat([]string{"x", "é", "\xe9 ", "\t"}[rng.IntN(4)], rng.IntN(40))
			content.WriteString(line + []string{"\n", "\r\n"}[rng.IntN(2)])
			fmt.Fprintf(&want, "%d→%s\n", n, text.Valid([]byte(line)))
		}
		p := page{first: 1, maxLines: rng.IntN(3) * 9, maxBytes: 500 + rng.IntN(500)}
		for {
			out, _, err := p.slice([]byte(content.String()))
			streamed, streamErr := p.stream(t.Context(), iotest.OneByteReader(strings.NewReader(content.String())))
			if err != nil || streamErr != nil || len(out) > p.maxBytes || streamed != strings.Replace(out, fmt.Sprintf(" of %d", lines), "", 1) {
				t.Fatalf("%+v: %q, %v\nstreamed: %q, %v", p, out, err, streamed, streamErr)
			}
			got.WriteString(more.ReplaceAllString(out, ""))
			next := more.FindStringSubmatch(out)
			if next == nil {
				break
			}
			p.first, _ = strconv.Atoi(next[1])
		}
		if got.String() != want.String() {
			t.Fatalf("got %q, want %q", &got, &want)
		}
		p.first = lines + 1
		if _, err := p.stream(t.Context(), strings.NewReader(content.String())); err == nil || err.Error() != p.errPastEnd(lines).Error() {
			t.Fatalf("past the end: %v", err)
		}
	}
}

func TestReadTakesAnImagesTypeFromItsBytes(t *testing.T) {
	s := newSession(t)
	var photo bytes.Buffer
	s.must(jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 4, 4)), nil))
	s.put("photo.png", photo.String())
	if images := s.ok("Read", reading("photo.png")).Images; len(images) != 1 || images[0].MediaType != "image/jpeg" || !bytes.Equal(images[0].Data, photo.Bytes()) {
		t.Errorf("got %v", images)
	}
}

func TestNamesThatLookAlike(t *testing.T) {
	s := newSession(t)
	for stored, typed := range map[string]string{
		"Screenshot at 9.41.00\u202fAM.txt": "Screenshot at 9.41.00 AM.txt",
		"Capture d’e\u0301cran.txt":         "Capture d'écran.txt",
	} {
		s.put(stored, "found")
		s.ok("Read", reading(typed), "found")
		s.ok("Edit", editing(typed, "found", "edited"))
		s.holds(stored, "edited")
	}
	s.put("a\u202fb", "")
	s.put("a\u00a0b", "")
	s.fails("Read", reading("a b"), "2 names")
	s.fails("Write", writing("a b", ""), "2 names")
}

func BenchmarkReadSmallFile(b *testing.B) {
	s := newSession(b)
	s.put("main.go", strings.Repeat("\tfmt.Println(\"a line of ordinary length\")\n", 50))
	raw := []byte(`{"file_path":"main.go"}`)
	b.ReportAllocs()
	for b.Loop() {
		call, err := s.tools[0].Prepare(s.env, raw)
		if err == nil {
			_, err = call.Run(b.Context(), io.Discard)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func TestReadSaysHowAnImageWasScaled(t *testing.T) {
	s := newSession(t)
	for width, want := range map[int]string{
		2000: "2000×100 pixels).",
		5000: "5000×100 pixels). It is shown scaled down to 2000×40, so multiply positions by 2.5.",
	} {
		var picture bytes.Buffer
		s.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, 100))))
		s.put("f.png", picture.String())
		result := s.ok("Read", reading("f.png"), want)
		if strings.Contains(result.Text, "scaled") != (width > 2000) {
			t.Errorf("got %q", result.Text)
		}
	}
}

func TestAMissingFileGetsTheNearName(t *testing.T) {
	s := newSession(t)
	s.put("main.go", "a")
	s.fails("Read", reading("mian.go"), "Did you mean main.go?")
	s.fails("Edit", editing("src/main.go", "a", "b"), "Did you mean main.go?")
}

func TestAPDFIsReadByPagesAndNotOverwritten(t *testing.T) {
	s := newSession(t)
	s.put("f", "%PDF-1.4\n")
	s.fails("Read", with(reading("f"), "offset", 3), "give pages")
	s.fails("Read", with(reading("f"), "pages", "first"), `give "3", "1-5"`)
	s.fails("Write", writing("f", "x"), "is a PDF")
}
