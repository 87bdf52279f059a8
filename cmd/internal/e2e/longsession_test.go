package e2e

import (
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func (w *world) derivedFiles(pattern string) []string {
	w.t.Helper()
	found, err := filepath.Glob(filepath.Join(w.Home, "state/derived/*", pattern))
	must(w.t, err)
	return found
}

func TestWhatIsDerivedFromALongLogOnlySavesTime(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		if rest, isWork := strings.CutPrefix(c.Messages[len(c.Messages)-1].Text, "work "); isWork {
			n, _, _ := strings.Cut(rest, ".")
			return calls(bash("seq "+n+"0000 "+n+"4000; echo Größe-"+n+"-ENDE"), bash("echo "+n+" >file"+n), read("dot.png"))
		}
		return say("done")
	}).with("LUC_CONTEXT_WINDOW=10000000")
	var picture strings.Builder
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.put("dot.png", picture.String())
	w.auto("begin")
	for n := range 12 {
		w.luc(0, "-p", "-r", "s", "--permission-mode", "auto", fmt.Sprintf("work %d.", n+1))
	}
	w.luc(0, "undo", "s")
	eventually(t, "the search index", func() bool { return len(w.derivedFiles("search-*")) > 0 })
	w.luc(0, "daemon", "stop")
	equal(t, "there is a snapshot", len(w.derivedFiles("state-*")) > 0, true)

	observe := func(fork string) string {
		found := ""
		for _, text := range []string{"GRÖßE-7-ende", "73999\n74000", "ße", "Größe-77"} {
			found += w.json("sessions", "search", text).Get(`#(name=="s").name`).Str + ","
		}
		equal(t, "what searches find", found, "s,s,s,,")
		w.luc(0, "sessions", "fork", "s", "--name", fork)
		w.luc(0, "-p", "-r", fork, "next")
		defer w.luc(0, "daemon", "stop")
		messages := gjson.GetBytes(w.rawRequest(w.requestCount()).Body, "messages").Raw
		return messages + w.luc(0, "diff", fork).Stdout
	}
	fromSnapshot := observe("first")
	has(t, fromSnapshot, "Größe-11-ENDE", `"media_type":"image/png"`, "+11")
	lacks(t, fromSnapshot, "Größe-12-ENDE")
	for _, path := range w.derivedFiles("*") {
		must(t, os.Truncate(path, 100))
	}
	equal(t, "the same from the log alone", observe("second") == fromSnapshot, true)
	w.luc(0, "sessions", "rm", "s", "first", "second")
	same(t, "what is left", w.derivedFiles("*"))
}

// The fixture is never rewritten. Its session "source" was forked after its first turn, went on, and was
// deleted. The fork "fork" was forked again, as "twig".
func TestAStoreWithSharedLogsOpensWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("still here"))
	if out, err := exec.Command("tar", "-xzf", "testdata/format2/state.tar.gz", "-C", w.Home).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	same(t, "sessions", field(w.json("sessions", "list", "--all").Array(), "name"), "twig", "fork")
	w.luc(0, "sessions", "rm", "fork")
	w.luc(0, "sessions", "gc")
	w.luc(0, "sessions", "move", "twig", ".")
	w.luc(0, "-p", "-r", "twig", "next")
	same(t, "the conversation", w.texts(1, "user"), "in the source", "in the fork", "in the twig", "next")
	has(t, w.luc(0, "diff", "twig").Stdout, "+made in the source")
}
