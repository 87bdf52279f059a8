package pdf

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	scan    = "q 200 0 0 200 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /RGB /F /AHx ID ff0000> EI Q\n"
	logo    = "q 9 0 0 9 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /RGB /F /AHx ID ff0000> EI Q\n"
	missing = "missing"
)

func words(lines ...string) string {
	return "BT /F 4 Tf 5 TL 10 190 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET\n"
}

// build returns a PDF with a page for each content stream. trailer is added to its trailer.
func build(trailer string, contents ...string) string {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", ""}
	kids := ""
	for _, content := range contents {
		if content == missing {
			kids += "9999 0 R "
			continue
		}
		var packed bytes.Buffer
		w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
		_, _ = io.WriteString(w, content)
		_ = w.Close()
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents %d 0 R "+
				"/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>", len(objects)+2),
			fmt.Sprintf("<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", packed.Len(), &packed))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(contents), kids)
	file := "%PDF-1.4\n"
	table := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<< /Root 1 0 R /Size %d %s >>\nstartxref\n%d\n%%%%EOF\n",
		file, table, len(objects)+1, trailer, len(file))
}

func repeated(content string, n int) []string {
	return strings.Split(strings.Repeat("\x00"+content, n), "\x00")[1:]
}

func open(file string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(file), 0, int64(len(file)))
}

// The cases share PDFium's code, since compiling it takes seconds.
func TestShow(t *testing.T) {
	reader := NewReader()
	reader.timeLimit = time.Hour
	box, err := newSandbox(t.Context(), reader.code.Acquire(struct{}{}, wazero.NewCompilationCache))
	if err != nil {
		t.Fatal(err)
	}
	defer box.close()
	show := func(file, pages string, request Request) (tool.Result, error) {
		var err error
		request.Pages, err = ParsePages(pages)
		if err != nil {
			return tool.Result{}, err
		}
		if request.MaxBytes == 0 {
			request.MaxBytes = 32 << 10
		}
		result, err := showFile(t.Context(), box.pool, open(file), request)
		if len(result.Text) > request.MaxBytes {
			t.Errorf("%d bytes of text, over the limit of %d", len(result.Text), request.MaxBytes)
		}
		return result, err
	}
	three := build("", words("one a", "one b"), words("two")+logo, words("three"))
	prose := words(repeated("some words on a line", 30)...)
	password := fmt.Sprintf("/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%064d> /U <%064d> >>", 1, 2)

	for name, c := range map[string]struct {
		file, pages string
		request     Request
		want        string
		pictures    int
		fails       bool
	}{
		"text":       {file: three, want: "PDF of 3 pages.\n\n[Page 1]\none a\none b\n\n[Page 2]\ntwo\n\n[Page 3]\nthree\n"},
		"a list":     {file: three, pages: "3-9, 2", want: "pages.\n\n[Page 3]\nthree\n\n[Page 2]\ntwo\n"},
		"one page":   {file: three, pages: "2", want: "[Page 2, also shown as image 1]\ntwo\n", pictures: 1},
		"blank":      {file: build("", ""), want: "[Page 1]\n(no text)"},
		"a drawing":  {file: build("", prose+strings.Repeat("0 0 m 9 9 l S\n", 20)), want: "image 1]\nsome words", pictures: 1},
		"dashes":     {file: build("", prose+strings.Repeat("0 0 4 0.4 re f\n", 20)), want: "[Page 1]\n"},
		"scans":      {file: build("", repeated(scan, 7)...), want: "image 5]\n(no text)\n\n[Continue with pages=\"6-7\".]", pictures: 5},
		"figures":    {file: build("", repeated(scan+prose, 6)...), want: `[Page 6, which has figures; pages="6" shows them]`, pictures: 5},
		"many pages": {file: build("", repeated(words("x"), 25)...), want: `[Continue with pages="21-25".]`},
		"much text":  {file: build("", prose, prose, prose), request: Request{MaxBytes: 2000}, want: `[Continue with pages="3".]`},
		"a long page": {
			file: build("", prose, prose), request: Request{MaxBytes: 1000}, want: `Continue with pages="1-2" and offset=24.]`,
		},
		"its rest":       {file: three, pages: "1", request: Request{FirstLine: 2}, want: "[Page 1, from line 2 of 2]\none b\n"},
		"few lines":      {file: three, request: Request{MaxLines: 1}, want: "one a\n\n[The page goes on."},
		"past the end":   {file: three, pages: "4", want: "page 4 is past the end; the PDF has 3 pages", fails: true},
		"cut short":      {file: three[:40], want: "stops at byte 40", fails: true},
		"damaged":        {file: "%PDF-1.4\nnothing\n%%EOF\n", want: "list of objects or of pages is damaged", fails: true},
		"encrypted":      {file: build(password, prose), want: "needs a password", fails: true},
		"a bad page":     {file: build("", words("one"), missing, prose), want: "one\n\n[Stopped: page 2 is damaged"},
		"a bad page one": {file: build("", missing, prose), want: `go on with pages="2"`, fails: true},
	} {
		result, err := show(c.file, c.pages, c.request)
		got := result.Text
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || len(result.Images) != c.pictures || (err != nil) != c.fails {
			t.Errorf("%s: %d pictures, error %v, and %q; want %q", name, len(result.Images), err, result.Text, c.want)
		}
	}

	t.Run("a picture shows the page", func(t *testing.T) {
		result, err := show(build("", "q 0.5 0 0 1 0 0 cm "+scan+"Q"), "", Request{})
		if err != nil || len(result.Images) != 1 {
			t.Fatalf("%v, %q", err, result.Text)
		}
		picture, err := png.Decode(bytes.NewReader(result.Images[0].Data))
		if err != nil {
			t.Fatal(err)
		}
		left := color.RGBAModel.Convert(picture.At(100, 100))
		right := color.RGBAModel.Convert(picture.At(pictureSide-100, 100))
		if left != (color.RGBA{255, 0, 0, 255}) || right != (color.RGBA{255, 255, 255, 255}) {
			t.Errorf("the red half is %v and the white half %v", left, right)
		}
	})

	t.Run("memory is bounded", func(t *testing.T) {
		bomb := build("", strings.Repeat("q ", 4<<20))
		_, err := show(bomb, "", Request{})
		if err == nil || !strings.Contains(err.Error(), "page 1 is damaged, or takes over 256 MiB") {
			t.Errorf("got %v", err)
		}
	})

	// Filling this page takes many minutes.
	slow := build("", strings.Repeat("0 0 m 200 1 l 199 200 l 1 199 l f\n", 100_000))
	t.Run("time is bounded", func(t *testing.T) {
		reader.timeLimit = 300 * time.Millisecond
		defer func() { reader.timeLimit = time.Hour }()
		_, err := reader.Show(t.Context(), open(slow), Request{MaxBytes: 4096})
		if err == nil || !strings.Contains(err.Error(), "the limit of 300ms was reached") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("cancelling stops it, and the reader still works", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := reader.Show(ctx, open(slow), Request{MaxBytes: 4096})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		result, err := reader.Show(t.Context(), open(three), Request{MaxBytes: 4096})
		if err != nil || !strings.Contains(result.Text, "three") {
			t.Errorf("afterwards: %q, %v", result.Text, err)
		}
	})
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	_, err := NewReader().Show(t.Context(), io.NewSectionReader(nil, 0, maxSize+1), Request{})
	if err == nil || !strings.Contains(err.Error(), "over the limit of 1 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestBadPages(t *testing.T) {
	for _, list := range []string{"0", "-3", "5-2", "a", "1,,2", "1-2-3", strings.Repeat("1,", 30) + "1"} {
		_, err := ParsePages(list)
		if err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func FuzzParsePages(f *testing.F) {
	f.Add("1, 4 - 6,9-")
	f.Fuzz(func(t *testing.T, list string) {
		pages, err := ParsePages(list)
		if err != nil {
			return
		}
		again, err := ParsePages(pages.String())
		if err != nil || again.String() != pages.String() {
			t.Errorf("%q gives %q, which gives %q, %v", list, pages, again, err)
		}
	})
}
