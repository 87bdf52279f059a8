package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func (w *world) blobs() int {
	entries, _ := os.ReadDir(filepath.Join(w.Home, "state/blobs"))
	return len(entries)
}

func TestAForkAtAnyEventCanGoOn(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); c.Messages[len(c.Messages)-1].Text == "one" {
			return calls(bash("echo a >>runs"), bash("echo b >>runs"))
		}
		return say("ok")
	})
	p := w.client("c").open("default")
	p.start("one")
	first := p.event("approval.requested")
	queued := p.start("queued")
	p.allow(first)
	p.allow(p.event("approval.requested"))
	p.wait(queued)
	parent := p.call("session/get", on(nil))
	for seq := int64(1); seq <= parent.Get("last_seq").Int(); seq++ {
		fork := p.call("session/fork", on(obj{"at_seq": seq}))
		equal(t, "fork", fork.Get("[status,queued,origin,parent_id]").Raw, `["idle",0,"fork",`+parent.Get("id").Raw+`]`)
		id := fork.Get("id").Str
		turn := p.call("turn/start", obj{"session_id": id, "prompt": "other"}).Get("turn_id").Str
		equal(t, "its turn", p.call("turn/wait", obj{"session_id": id, "turn_id": turn}).Get("status").Str, "completed")
	}
	equal(t, "runs", w.file("runs"), "a\nb\n")
	equal(t, "the parent", p.call("session/get", on(nil)).Raw, parent.Raw)
	same(t, "the last fork", w.texts(w.requestCount(), "user"), "one", "queued", "other")
	has(t, w.luc(2, "sessions", "fork", "s", "--at", "999").Stderr, "no event 999")
}

func TestRewind(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"),
		calls(edit("f", "old", "new"), write("dir/made", "x"), edit("f", "new", "newer"), bash("touch by-command")), say("b"),
		say("c"), say("d"), say("e"))
	w.put("f", "old\n")
	w.auto("one")
	mark := w.stored("s", "turn.ended")[0].Get("seq").String()
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "two")
	end := w.stored("s", "turn.ended")[1].Get("seq").String()
	files := func() []string { return []string{w.file("f"), w.file("dir/made"), w.file("by-command")} }

	w.put("f", "newer\nthe user's line\n")
	has(t, w.luc(2, "sessions", "rewind", "s", mark, "--files").Stderr, "Nothing was changed", "Conflict: f:")
	same(t, "after a refusal", files(), "newer\nthe user's line\n", "x", "")
	equal(t, "rewinds", len(w.stored("s", "session.rewound")), 0)

	w.put("f", "newer\n")
	has(t, w.luc(0, "sessions", "rewind", "s", mark, "--files").Stdout, "Restored 3 files")
	same(t, "restored", files(), "old\n", "(none)", "(none)")
	w.luc(0, "-p", "-c", "three")
	same(t, "rewound", w.texts(4, "user"), "one", "three")

	w.luc(0, "sessions", "rewind", "s", end, "--files")
	same(t, "the rewind undone", files(), "newer\n", "x", "")
	w.luc(0, "daemon", "stop")
	w.luc(0, "-p", "-c", "four")
	same(t, "the rewind undone", w.texts(5, "user"), "one", "two", "four")

	w.luc(0, "sessions", "rewind", "s", w.stored("s", "tool.started")[1].Get("seq").String()) // between a call and its result
	same(t, "without --files", files(), "newer\n", "x", "")
	equal(t, "resumed", w.luc(0, "resume", "s").Stdout, "e\n")
}

func TestExportAndImport(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(edit("f", "f:", "```\nnew"), bash("seq 1 20000")), forever("half"))
	w.put("f", "f: PRIVATE OLD CONTENT")
	p := w.client("c").open("auto")
	p.start("one")
	p.event("message.delta")
	p.start("queued")
	exported := w.luc(0, "sessions", "export", "s").Stdout
	has(t, w.luc(0, "sessions", "export", "s", "--format", "markdown").Stdout, "# s", "## User\n\none", "````json", "20000")

	home := newWorld(t, calls(bash("touch ran")), say("done"))
	for name, text := range map[string]string{
		"cut":     exported[:len(exported)/2],
		"altered": strings.Replace(exported, `"text":"one"`, `"text":"two"`, 1),
		"foreign": `{"type":"user","message":{}}`,
		"empty":   "",
	} {
		home.put(name, text)
		has(t, home.luc(2, "sessions", "import", name).Stderr, "export")
	}
	equal(t, "sessions after refusals", home.json("sessions", "list", "--all").Get("#").Int(), 0)
	equal(t, "blobs after refusals", home.blobs(), 0)

	cmd := home.Command("sessions", "import", "-", "--json")
	cmd.Stdin = strings.NewReader("\ufeff" + strings.ReplaceAll(exported, "\n", "\r\n\r\n"))
	imported := lines(home.exits(0, rig.Start(cmd)).Stdout)
	same(t, "imported", field(imported, "[name,cwd,permission_mode,status,queued,origin]"), `["s","`+home.Repo+`","default","idle",0,"import"]`)
	blob := home.stored("s", "tool.finished")[1].Get("data.blobs.0").Str
	has(t, home.file(filepath.Join(home.Home, "state/blobs", blob)), "\n10000\n")
	equal(t, "blobs", home.blobs(), 1)
	equal(t, "requests", home.requestCount(), 0)

	home.luc(4, "resume", "s", "--approvals", "deny") // auto did not come along
	same(t, "history", home.texts(1, "user"), "one")
	home.luc(0, "sessions", "rewind", "s", "1", "--files")
	equal(t, "an import restores no file", w.file("f"), "```\nnew PRIVATE OLD CONTENT")
}

func TestSearchRenameAndList(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash(`echo "ÜBER"'all'`)), say("an answer"), say("b"), say("c"))
	w.auto(`find the "Needle"`)
	w.luc(0, "-p", "second")
	w.luc(0, "-p", "third")
	for query, want := range map[string]int64{`"needle"`: 1, "überall": 1, "AN ANSWER": 1, "echo": 1, "d": 3, "session_id": 0, "coding agent": 0} {
		equal(t, query, w.json("sessions", "search", query).Get("#").Int(), want)
	}
	p := w.client("c")
	for _, method := range []string{"session/list", "session/search"} {
		var titles []string
		for cursor := ""; len(titles) == 0 || cursor != ""; {
			page := p.call(method, obj{"limit": 2, "cursor": cursor, "query": "d"})
			titles, cursor = append(titles, field(page.Get("sessions").Array(), "title")...), page.Get("next_cursor").Str
		}
		same(t, method, titles, "third", "second", `find the "Needle"`)
	}
	w.luc(0, "sessions", "rename", "s", "renamed")
	has(t, w.luc(0, "sessions", "list").Stdout, "renamed", "third")
	w.luc(2, "sessions", "show", "s")
}

func TestAMovedProjectCanBeFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), calls(bash("pwd")), say("b"))
	w.auto("one")
	old := w.Repo
	w.Repo = filepath.Join(w.Dir, "moved")
	must(t, os.Rename(old, w.Repo))
	equal(t, "listed", w.json("sessions", "list", "--all").Get("0.cwd").Str, old)
	has(t, w.luc(2, "-p", "-r", "s", "two").Stderr, "luc sessions move")
	w.luc(0, "sessions", "move", "s", ".")
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "two")
	same(t, "directory", w.texts(3, "tool"), w.Repo+"\n")
	if _, err := os.Stat(old); err == nil {
		t.Error("the old directory was made again")
	}
}

func TestRemoveAndCollect(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("seq 1 20000")), say("small"), say(strings.Repeat("large ", 500_000)), say("fork"))
	w.auto("one")
	w.luc(0, "sessions", "fork", "s", "-n", "fork")
	w.luc(0, "-p", "-r", "s", "two")
	tail := rig.Start(w.Command("tail", "s"))
	p := w.socket().attach()
	equal(t, "without a retention setting", w.json("sessions", "gc").Get("sessions_removed").Int(), 0)
	size := func() int { return len(w.file(filepath.Join(w.Home, "state/luc.db"))) }
	before := size()

	eventually(t, "tail to attach", func() bool { return p.call("daemon/status", nil).Get("clients").Int() == 3 })
	w.luc(0, "sessions", "rm", "s")
	p.event("session.deleted")
	if result := tail(); !strings.Contains(result.Stdout+result.Stderr, "deleted") && !strings.Contains(result.Stderr, "no session") {
		t.Errorf("tail: %v", result)
	}
	w.configure("retention_days: 1")
	equal(t, "recent sessions stay", w.json("sessions", "gc").Get("sessions_removed").Int(), 0)
	if after := size(); after > before/10 {
		t.Errorf("the database went from %d to %d bytes", before, after)
	}
	equal(t, "the fork's blob", w.blobs(), 1)
	equal(t, "the fork", w.luc(0, "-p", "-r", "fork", "three").Stdout, "fork\n")
	w.luc(0, "sessions", "rm", "fork")
	equal(t, "blobs", w.blobs(), 0)
}

// The fixtures were written by the first release, and are never rewritten.
func TestWhatTheFirstFormatStoredStillOpens(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"database", "export"} {
		t.Run(source, func(t *testing.T) {
			w := newWorld(t, say("still here"))
			if source == "export" {
				path, _ := filepath.Abs("testdata/format1/session.jsonl")
				w.luc(0, "sessions", "import", path)
			} else {
				w.installFormat1()
				w.luc(0, "sessions", "move", "fixture", ".")
			}
			result := w.luc(0, "-p", "-r", "fixture", "and now?")
			same(t, "answer, and no repair", []string{result.Stdout, result.Stderr}, "still here\n", "")
			same(t, "prompts", w.texts(1, "user"), "fix it", "and now?")
			equal(t, "results", len(w.texts(1, "tool")), 3)
			has(t, string(w.rawRequest(1).Body), "Fixed.")
			// The signature is kept, though it is not sent under today's system prompt.
			has(t, w.stored("fixture", "message.assistant")[0].Raw, scripted.Signature)
			blob := w.stored("fixture", "tool.finished")[2].Get("data.blobs.0").Str
			has(t, w.file(filepath.Join(w.Home, "state/blobs", blob)), "\n500\n")
		})
	}
}

func (w *world) installFormat1() {
	w.t.Helper()
	if out, err := exec.Command("tar", "-xzf", "testdata/format1/state.tar.gz", "-C", w.Home).CombinedOutput(); err != nil {
		w.t.Fatal(fmt.Sprint(err, string(out)))
	}
}
