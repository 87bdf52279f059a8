package files

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
)

const (
	codeCell  = `{"cell_type":"code","execution_count":1,"id":"a","metadata":{},"outputs":[{"output_type":"stream","name":"stdout","text":"1"}],"source":["x = 1"]}`
	proseCell = `{"cell_type":"markdown","metadata":{},"source":["Hi"]}`
)

func notebookOf(cells ...string) string {
	return `{"cells":[` + strings.Join(cells, ",") + `],"metadata":{},"nbformat":4,"nbformat_minor":4}`
}

func notebookSession(t *testing.T, content string) *session {
	s := newSession(t)
	s.tools = append(s.tools, NotebookEdit(disk.NewFiles()))
	s.put("n.ipynb", content)
	return s
}

func replacing(cell, source string) input {
	return input{"notebook_path": "n.ipynb", "cell_id": cell, "new_source": source}
}

func TestNotebookEdits(t *testing.T) {
	s := notebookSession(t, notebookOf(codeCell, proseCell))
	s.fails("NotebookEdit", replacing("a", "y"), "Read it first")
	s.ok("Read", reading("n.ipynb"), `2→<cell id="a" type="code"`, "3→x = 1", `<cell id="cell-1" type="markdown">`)
	s.ok("NotebookEdit", replacing("a", "x = 1"), "already has")

	inserting := with(with(replacing("a", "z"), "edit_mode", "insert"), "cell_type", "raw")
	s.ok("NotebookEdit", inserting, "raw cell cell-1", "one higher")
	s.holds("n.ipynb", notebookOf(codeCell, `{"cell_type":"raw","metadata":{},"source":["z"]}`, proseCell))
	s.ok("NotebookEdit", input{"notebook_path": "n.ipynb", "cell_id": "1", "edit_mode": "delete"}, "one lower")
	s.ok("NotebookEdit", with(replacing("a", "y"), "cell_type", "markdown"), "now a markdown cell", "outputs were cleared")
	s.ok("NotebookEdit", with(inserting, "cell_id", ""), "cell-0")
	s.holds("n.ipynb", notebookOf(`{"cell_type":"raw","metadata":{},"source":["z"]}`, `{"cell_type":"markdown","id":"a","metadata":{},"source":["y"]}`, proseCell))
}

func TestARefusedNotebookEditLeavesTheFile(t *testing.T) {
	content := notebookOf(codeCell)
	s := notebookSession(t, content)
	s.ok("Read", reading("n.ipynb"))
	s.fails("NotebookEdit", replacing("b", "y"), "the cells are a")
	s.fails("NotebookEdit", replacing("", "y"), "cell_id is missing")
	s.fails("NotebookEdit", with(replacing("a", ""), "new_source", nil), "new_source is missing")
	s.fails("NotebookEdit", with(replacing("a", "y"), "edit_mode", "insert"), "cell_type is missing")
	s.fails("NotebookEdit", with(replacing("a", "y"), "notebook_path", "gone.ipynb"), "does not exist")
	s.fails("Edit", editing("n.ipynb", "x = 1", "x = 1\ny = 2"), "use NotebookEdit")
	s.fails("Edit", editing("n.ipynb", "<cell", "<"), "use NotebookEdit")
	s.fails("Write", writing("n.ipynb", "x = 2"), "use NotebookEdit")
	s.onOverwrite = func(string, []byte, []byte) error { return errors.New("disk full") }
	s.fails("NotebookEdit", replacing("a", "y"), "disk full")
	s.holds("n.ipynb", content)
	s.put("n.ipynb", content+"\n")
	s.fails("NotebookEdit", replacing("a", "y"), "has changed")
}

func TestABrokenNotebookCanBeReadAndRepaired(t *testing.T) {
	s := notebookSession(t, "<<<\n"+notebookOf(codeCell)+"\n>>>")
	s.ok("Read", reading("n.ipynb"), "line 1 is not JSON", "1→<<<")
	s.fails("NotebookEdit", replacing("a", "y"), "line 1 is not JSON")
	s.ok("Edit", editing("n.ipynb", "<<<", ""))
	s.ok("Edit", editing("n.ipynb", ">>>", ""))
	s.ok("NotebookEdit", replacing("a", "y"))
}

func TestAPageOfANotebookBringsItsOwnImages(t *testing.T) {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	plot := func(encoded string) string { // five lines, with the image on the third
		return `{"cell_type":"code","source":"","outputs":[{"output_type":"display_data","data":{"image/png":"` + encoded + `"}}]}`
	}
	good := plot(base64.StdEncoding.EncodeToString(data.Bytes()))
	s := notebookSession(t, notebookOf(strings.Repeat(good+",", 10)+plot("?")))
	for _, c := range []struct {
		offset, limit, images int
		want                  string
	}{{0, 0, 8, "offset=44.]"}, {44, 0, 2, "[The image at line 54 cannot be shown"}, {1, 3, 0, "offset=4.]"}, {4, 1, 1, "4→[image]"}} {
		result := s.ok("Read", input{"file_path": "n.ipynb", "offset": c.offset, "limit": c.limit}, c.want)
		if len(result.Images) != c.images {
			t.Errorf("%+v: got %d images", c, len(result.Images))
		}
	}
	s.fails("Read", with(reading("n.ipynb"), "offset", 99), "it has 57 lines")
}
