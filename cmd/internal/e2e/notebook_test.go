package e2e

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestANotebookIsReadEditedWithAPreviewAndRewound(t *testing.T) {
	t.Parallel()
	const (
		pixel   = "R0lGODlhAQABAIAAAP///wAAACwAAAAAAQABAAACAkQBADs="
		outputs = `[{"output_type": "display_data", "metadata": {}, "data": {"image/gif": "` + pixel + `"}}]`
		before  = "\ufeff{\r\n \"nbformat\": 4, \"nbformat_minor\": 5, \"metadata\": {\"n\": 1.50},\r\n \"cells\": [{\"id\": \"plot\", \"cell_type\": \"code\", \"metadata\": {},\r\n" +
			"  \"execution_count\": 3, \"outputs\": " + outputs + ",\r\n  \"source\": \"draw(1)\"}]\r\n}"
	)
	replace := calls(scripted.Tool("NotebookEdit", obj{"notebook_path": "n.ipynb", "cell_id": "plot", "new_source": "draw(2)"}))
	w := newWorld(t, say("a"), replace, calls(read("n.ipynb")), replace, say("b"))
	w.put("n.ipynb", before)
	p := w.client("c").open("default")
	p.wait(p.start("one"))
	mark := p.events("turn.ended")[0]

	turn := p.start("two")
	request := p.event("approval.requested")
	has(t, request.Raw, `+  \"source\": \"draw(2)\"`)
	equal(t, "before the approval", w.file("n.ipynb"), before)
	p.allow(request)
	p.wait(turn)
	results := w.texts(5, "tool")
	has(t, results[0], "Read it first")
	has(t, results[1], `<cell id="plot" type="code"`, "→draw(1)")
	lacks(t, results[1], pixel)
	has(t, results[2], "outputs were cleared")
	shown := w.request(4).Messages
	equal(t, "images", shown[len(shown)-1].Images, 1)
	equal(t, "edited", w.file("n.ipynb"), strings.NewReplacer("draw(1)", "draw(2)", outputs, "[]", ": 3", ": null").Replace(before))

	w.luc(0, "sessions", "rewind", mark.Get("session_id").Str, mark.Get("seq").String(), "--files")
	equal(t, "rewound", w.file("n.ipynb"), before)
}
