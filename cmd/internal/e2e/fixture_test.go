package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// agentsFixture is never rewritten. Its session has a compaction, a subagent, a team, a job and
// its mail, hooks, commands, a retry, an approval, a question, a queued prompt, a rewind and a fork.
// The exports were made from its database.
const agentsFixture = "testdata/format1-agents/"

func TestAStoredSessionWithAgentsOpensWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); c.Messages[len(c.Messages)-1].Text == "wake it" {
			return calls(scripted.Tool("SendMessage", obj{"to": "agent-1", "message": "once more"}))
		}
		return say("still here")
	})
	if out, err := exec.Command("tar", "-xzf", agentsFixture+"state.tar.gz", "-C", w.Home).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	tasks := w.json("tasks", "list", "fixture").Array()
	same(t, "tasks", field(tasks, `[id,status]`), `["agent-1","completed"]`, `["team-2","running"]`, `["task-3","pending"]`, `["job-4","completed"]`)
	has(t, w.luc(0, "tasks", "output", "fixture", "job-4").Stdout, "THE OUTPUT")
	subagent := tasks[0].Get("subagent_id").Str
	w.wantWhole("fixture", "session.jsonl")
	w.wantWhole(subagent, "subagent.jsonl")

	for _, session := range []string{"fixture", "twin", subagent} {
		w.luc(0, "sessions", "move", session, ".")
	}
	w.continueFixture("twin")
	w.continueFixture("fixture")
	w.luc(0, "-p", "-r", "fixture", "wake it")
	has(t, said(w.told("look around", "once more")), "THE CONTENT", "THE REPORT")
}

func TestAnExportWithAgentsImportsWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("still here"))
	path, _ := filepath.Abs(agentsFixture + "session.jsonl")
	w.luc(0, "sessions", "import", path)
	// An import has new ids for the session and for the blob.
	w.wantWhole("fixture", "session.jsonl", "01a2acfa-9819-7924-8698-c7218634d0e0", "01a2acfa-99ae-7a19-b6c5-6e24522e5f27")
	blob := w.json("sessions", "show", "fixture").Get("events.#.data.blobs|@flatten|0").Str
	has(t, w.file(filepath.Join(w.Home, "state/blobs", blob)), "THE OUTPUT")
	w.continueFixture("fixture")
}

func (w *world) continueFixture(session string) {
	w.t.Helper()
	result := w.luc(0, "-p", "-r", session, "and now?")
	same(w.t, "answer, and no repair", []string{result.Stdout, result.Stderr}, "still here\n", "")
	c := w.request(w.requestCount())
	has(w.t, said(c), "THE SUMMARY", "FROM A HOOK", "THE REPORT", "task-3", "has ended: completed", "Greet everyone with EMBEDDED", "TYPED", "Blue", "Queued, and done.", "and now?")
	lacks(w.t, said(c), "Hello.", "THE CONTENT", "TO BE REWOUND")
}

// wantWhole checks that a session starts with the events of an export, and has lost no field
// of them but those that hold an id which was replaced.
func (w *world) wantWhole(session, export string, replacedIDs ...string) {
	w.t.Helper()
	text, err := os.ReadFile(agentsFixture + export)
	must(w.t, err)
	want := slices.DeleteFunc(lines(string(text)), func(line gjson.Result) bool { return !line.Get("seq").Exists() })
	got := w.json("sessions", "show", session).Get("events").Array()
	if len(want) == 0 || len(got) < len(want) {
		w.t.Fatalf("%s has %d of %d events", session, len(got), len(want))
	}
	for i, event := range want {
		for _, path := range lostFields("", event, got[i]) {
			if was := event.Get(path[1:]).String(); !slices.ContainsFunc(replacedIDs, func(id string) bool { return strings.Contains(was, id) }) {
				w.t.Errorf("event %d of %s lost %s, which was %.100q", i+1, export, path, was)
			}
		}
	}
}

func lostFields(path string, want, got gjson.Result) (lost []string) {
	if want.Type != gjson.JSON {
		if want.Value() != got.Value() {
			return []string{path}
		}
		return nil
	}
	for key, inner := range want.ForEach {
		lost = append(lost, lostFields(fmt.Sprint(path, ".", key), inner, got.Get(gjson.Escape(key.String())))...)
	}
	return lost
}
