package files

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/internal/heaptest"
	"github.com/luc-harness/luc/adapters/system/disk"
)

func TestCallsTakeNoMoreMemoryThanTheyDeclare(t *testing.T) {
	const size = 512 << 10
	fill := func(part string) string { return strings.Repeat(part, size/len(part)) }
	lines := fill("a “line” of text \r\n") + "the end\r\n"
	notebookOf := func(cells string) string {
		return `{"nbformat":4,"cells":[` + cells + `{"id":"z","cell_type":"raw","source":"the end"}]}`
	}
	tinyCells := notebookOf(fill(`{"cell_type":"raw","source":""},`))
	tinyLines := notebookOf(`{"cell_type":"code","source":[` + fill(`"\n",`) + `""]},`)
	tinyOutputs := notebookOf(`{"cell_type":"code","source":"","outputs":[` + fill(`{},`) + `{}]},`)
	newCell := input{"notebook_path": "f.ipynb", "edit_mode": "insert", "cell_type": "raw", "new_source": "x"}
	var deepPNG, photo bytes.Buffer
	_ = png.Encode(&deepPNG, image.NewNRGBA64(image.Rect(0, 0, 2500, 400)))
	_ = jpeg.Encode(&photo, image.NewYCbCr(image.Rect(0, 0, 2500, 400), image.YCbCrSubsampleRatio420), nil)

	for name, c := range map[string]struct {
		path, file, tool string
		in               input
	}{
		"a miss":                 {"f", lines, "Edit", editing("f", "absent\ntext", "x")},
		"a near miss":            {"f", lines, "Edit", editing("f", "a line of test\nthe end", "x")},
		"a shift":                {"f", lines, "Edit", editing("f", "  a \"line\" of text\n  the end", "  x")},
		"a loose match":          {"f", lines, "Edit", editing("f", "text\nthe end", "x")},
		"UTF-16":                 {"f", utf16(fill("字字字字 \r\n") + "the end"), "Edit", editing("f", "字\nthe end", "x")},
		"every line":             {"f", fill("a\r\n"), "Edit", with(editing("f", "a", "b"), "replace_all", true)},
		"growth":                 {"f", fill("a\n")[:size/16], "Edit", with(editing("f", "a", strings.Repeat("b\n", 16)), "replace_all", true)},
		"reading":                {"f", lines, "Read", reading("f")},
		"reading UTF-16":         {"f", utf16(fill("字\n")), "Read", reading("f")},
		"reading tiny cells":     {"f.ipynb", tinyCells, "Read", reading("f.ipynb")},
		"reading tiny outputs":   {"f.ipynb", tinyOutputs, "Read", reading("f.ipynb")},
		"a cell among tiny ones": {"f.ipynb", tinyCells, "NotebookEdit", newCell},
		"tiny lines":             {"f.ipynb", tinyLines, "Edit", editing("f.ipynb", "the end", "x")},
		"a deep PNG":             {"f", deepPNG.String(), "Read", reading("f")},
		"a photo":                {"f", photo.String(), "Read", reading("f")},
	} {
		s := newSession(t)
		s.tools = append(s.tools, NotebookEdit(disk.NewFiles()))
		s.put(c.path, c.file)
		if c.tool == "NotebookEdit" {
			s.ok("Read", reading(c.path))
		}
		call, err := s.prepare(c.tool, c.in)
		s.must(err)
		const undeclared = 256 << 10
		reset := func() { s.put(c.path, c.file) }
		peak := heaptest.Peak(call.Memory+undeclared, reset, func() { _, err = call.Run(t.Context(), io.Discard) })
		t.Logf("%s: %d KiB in the file, %d taken, %d declared", name, len(c.file)>>10, peak>>10, call.Memory>>10)
		if peak > call.Memory+undeclared || (err != nil) != strings.HasSuffix(name, " miss") {
			t.Errorf("%s took %d bytes and declared %d: %v", name, peak, call.Memory, err)
		}
	}
}
