package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func readLines(path string, offset, limit int) scripted.Call {
	return scripted.Tool("Read", obj{"file_path": path, "offset": offset, "limit": limit})
}

// oneByOne makes each call a reply of its own, and then ends the turn.
func oneByOne(each ...scripted.Call) []reply {
	var replies []reply
	for _, call := range each {
		replies = append(replies, calls(call))
	}
	return append(replies, say("done"))
}

// lastToolResult returns the newest result that the model was sent.
func (w *world) lastToolResult() string {
	w.t.Helper()
	results := w.texts(w.requestCount(), "tool")
	return results[len(results)-1]
}

func TestWriteReplacesOnlyWhatTheModelHasSeen(t *testing.T) {
	t.Parallel()
	const four = "a\nb\nc\nd\n"
	long := strings.Repeat("a line of some length\n", 3000)
	for name, c := range map[string]struct {
		file    string
		before  []scripted.Call
		refusal string
	}{
		"never read":             {four, nil, "have not read it"},
		"seen through cat":       {four, []scripted.Call{bash("cat f")}, "have not read it"},
		"one page":               {four, []scripted.Call{readLines("f", 1, 2)}, "offset=3"},
		"a gap between pages":    {four, []scripted.Call{readLines("f", 1, 1), readLines("f", 3, 2)}, "offset=2"},
		"a cut page":             {long, []scripted.Call{read("f")}, "have not seen lines"},
		"an over-long line":      {strings.Repeat("x", 40_000), []scripted.Call{read("f")}, "too long for Read"},
		"binary":                 {"\x00\x01\x02", []scripted.Call{read("f")}, "binary file"},
		"edited unread":          {four, []scripted.Call{edit("f", "b", "x")}, "have not seen lines 1-4"},
		"a page and an edit":     {four, []scripted.Call{readLines("f", 1, 2), edit("f", "a\n", "x\ny\nz\n")}, "lines 5-6"},
		"pages of two versions":  {four, []scripted.Call{readLines("f", 1, 2), bash("printf 'x\\ny\\nc\\nd\\n' >f"), readLines("f", 3, 2)}, "lines 1-2"},
		"changed since":          {four, []scripted.Call{read("f"), bash("echo e >>f")}, "has changed"},
		"all pages":              {four, []scripted.Call{readLines("f", 3, 2), readLines("f", 1, 2)}, ""},
		"pages around an edit":   {four, []scripted.Call{readLines("f", 1, 2), edit("f", "a\n", ""), readLines("f", 2, 2)}, ""},
		"a page after the whole": {four, []scripted.Call{read("f"), readLines("f", 2, 1)}, ""},
		"its own":                {"", []scripted.Call{write("f", long), edit("f", long, "x")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, oneByOne(append(c.before, write("f", "new"))...)...)
			w.put("f", c.file)
			w.auto("go")
			equal(t, "replaced", w.file("f") == "new", c.refusal == "")
			has(t, w.lastToolResult(), c.refusal)
		})
	}
}

func TestAReadCountsFromTheNextReplyAndAfterARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(read("f"), write("f", "blind"), readLines("g", 1, 1)), say("one"),
		calls(write("f", "first"), write("f", "second"), write("g", "blind")), say("two"))
	w.put("f", "old")
	w.put("g", "a\nb\n")
	w.auto("go")
	equal(t, "in the same reply", w.file("f"), "old")
	has(t, w.texts(2, "tool")[1], "before you had the result")
	w.kill()
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "again")
	equal(t, "read whole", w.file("f"), "second")
	equal(t, "read in part", w.file("g"), "a\nb\n")
}

func TestNotebookEditReplacesOnlyCellsThatTheModelHasSeen(t *testing.T) {
	t.Parallel()
	cell := func(id string) string {
		return fmt.Sprintf(`{"id":%q,"cell_type":"code","execution_count":9007199254740993,"source":"old %s"}`, id, id)
	}
	replace := func(id string) scripted.Call {
		return scripted.Tool("NotebookEdit", obj{"notebook_path": "n.ipynb", "cell_id": id, "new_source": "new\n" + id})
	}
	w := newWorld(t, oneByOne(readLines("n.ipynb", 1, 4), replace("a"), replace("b"), readLines("n.ipynb", 6, 3), replace("b"), replace("c"))...)
	w.put("n.ipynb", `{"nbformat":4,"cells":[`+cell("a")+","+cell("b")+","+cell("c")+"]}")
	w.auto("go")
	results := w.texts(7, "tool")
	has(t, results[0], "9007199254740993")
	has(t, results[2], "not seen all of the cell b", "offset=6")
	has(t, w.file("n.ipynb"), `"new\na"`, `"new\nb"`, cell("c"))
}

func TestAFileNeverGetsASecondEncoding(t *testing.T) {
	t.Parallel()
	const latin1 = "caf\xe9 old\n"
	multiEdit := scripted.Tool("MultiEdit", obj{"file_path": "f", "edits": []obj{{"old_string": "old", "new_string": "déjà"}}})
	w := newWorld(t, oneByOne(read("f"), edit("f", "old", "déjà"), multiEdit, write("f", "café new\n"), edit("f", "old", "new"))...)
	w.put("f", latin1)
	w.auto("go")
	for _, result := range w.texts(6, "tool")[1:4] {
		has(t, result, "is not UTF-8")
	}
	equal(t, "the file", w.file("f"), "caf\xe9 new\n")
}

func TestEveryToolResolvesANameAlike(t *testing.T) {
	t.Parallel()
	const (
		typed  = "été 1/café.md"
		onDisk = "e\u0301te\u0301\u202f1/cafe\u0301.md"
	)
	w := newWorld(t, oneByOne(read(typed), write(typed, "two"), edit(typed, "two", "three"), write("été 1/other", ""),
		scripted.Tool("Glob", obj{"pattern": "**/café.*"}),
		scripted.Tool("Grep", obj{"pattern": "three", "path": "été 1", "glob": "café.md"}))...)
	w.put(onDisk, "one")
	w.auto("go")
	equal(t, "the file", w.file(onDisk), "three")
	entries, err := os.ReadDir(w.path(filepath.Dir(onDisk)))
	must(t, err)
	equal(t, "files in the folder", len(entries), 2)
	same(t, "found", w.texts(7, "tool")[4:], onDisk, onDisk)
}

func TestARuleGuardsEverySpellingOfAName(t *testing.T) {
	t.Parallel()
	const typed, onDisk = "café 1.md", "cafe\u0301\u202f1.md"
	for _, rule := range []string{typed, onDisk} {
		w := newWorld(t, calls(read(typed), read(onDisk), edit(typed, "guarded", "x"), scripted.Tool("Grep", obj{"pattern": "guarded", "output_mode": "content"})), say("done"))
		w.configure(fmt.Sprintf("permission:\n  deny: ['Read(%s)', 'Edit(%s)']\n", rule, rule))
		w.put(onDisk, "guarded text")
		w.auto("go")
		lacks(t, strings.Join(w.texts(2, "tool"), "\n"), "guarded text")
		equal(t, "the file", w.file(onDisk), "guarded text")
	}
}

func TestWriteDoesNotMakeARenamedWorkspaceAgain(t *testing.T) {
	t.Parallel()
	hold := make(chan struct{})
	w := newWorld(t, reply{Calls: []scripted.Call{write("new/f", "x")}, Hold: hold}, say("done"))
	p := w.client("c").open("auto")
	turn := p.start("go")
	w.rawRequest(1)
	must(t, os.Rename(w.Repo, w.Repo+"-moved"))
	close(hold)
	p.wait(turn)
	_, err := os.Lstat(w.Repo)
	equal(t, "the old place is empty", os.IsNotExist(err), true)
	must(t, os.Rename(w.Repo+"-moved", w.Repo))
}
