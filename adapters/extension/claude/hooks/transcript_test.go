package hooks

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

func (w *world) transcript() []string {
	w.Helper()
	t := transcriptOf(w.session)
	if err := t.sync(); err != nil {
		w.Fatal(err)
	}
	return slices.Collect(strings.Lines(string(must(os.ReadFile(t.path)))))
}

func TestAScriptFindsTheLastReply(t *testing.T) {
	w := newWorld(t)
	w.record(api.SessionCreated{}, api.UserMessage{Text: "hi", Origin: api.FromHarness},
		api.AssistantMessage{ToolCalls: []api.ToolCall{{CallID: "c1", Tool: "Bash", Input: json.RawMessage("{\n\"command\": \"a && b\"}")}}},
		api.ToolFinished{CallID: "c1", Status: api.ToolError, Content: "bad"},
		api.AssistantMessage{Text: "<promise>DONE</promise>", Thinking: "hm"},
		api.UserMessage{Text: `"role":"assistant"`, Origin: "hook"})
	lastReply := func(key string) fields {
		return sh(`grep '"role":"assistant"' "$(sed 's/.*"` + key + `":"\([^"]*\)".*/\1/')" | tail -n 1 >&2; exit 2`)
	}
	has(t, w.fire(w.start("Stop", "", lastReply("transcript_path")), hook.Event{Point: hook.Stop}).Reason,
		`"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"<promise>DONE</promise>"}]`)
	all := w.transcript()
	same(t, len(all), 5)
	has(t, all[0], `{"type":"user","uuid":"`, `"parentUuid":null,"sessionId":"s1"`, `"message":{"role":"user","content":"hi"}`)
	has(t, all[1], `[{"type":"tool_use","id":"c1","name":"Bash","input":{"command":"a && b"}}]`)
	has(t, all[2], `"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"bad","is_error":true}]`)

	stopped := hook.Event{Point: hook.SubagentStop, Agent: hook.Agent{ID: "../a", Type: "Plan"}, Reply: "the plan"}
	has(t, w.fire(w.start("SubagentStop", "", lastReply("agent_transcript_path")), stopped).Reason, `"text":"the plan"`)
	same(t, w.transcript(), all)
}

func TestTheTranscriptReadsOnlyWhatIsNew(t *testing.T) {
	w := newWorld(t)
	for range 100 {
		w.record(api.UserMessage{Text: "old"})
	}
	w.record(api.SessionRewound{ToSeq: 50})
	w.transcript()
	for i := range 2 {
		w.record(api.UserMessage{Text: "new"})
		w.read = 0
		same(t, len(w.transcript()), 51+i)
		same(t, w.read, 2)
		w.restart()
	}
}

func TestTheTranscriptFollowsAnyHistory(t *testing.T) {
	w := newWorld(t)
	random := rand.New(rand.NewPCG(1, 2))
	visible := [][]string{nil} // the messages that count after each seq
	for step := range 600 {
		now := visible[len(w.log)]
		switch roll := random.IntN(12); {
		case roll == 0:
			to := random.IntN(len(w.log) + 1)
			w.record(api.SessionRewound{ToSeq: uint64(to)})
			visible = append(visible, visible[to])
		case roll == 1: // a crash loses the last event
			w.log = w.log[:max(0, len(w.log)-1)]
			visible = visible[:len(w.log)+1]
			w.restart()
		case roll == 2:
			w.write(transcriptOf(w.session).path, "spoiled")
		case roll < 9:
			w.record(api.UserMessage{Text: strconv.Itoa(step)})
			visible = append(visible, append(slices.Clone(now), strconv.Itoa(step)))
		default:
			var got []string
			parent := ""
			for _, line := range w.transcript() {
				same(t, gjson.Get(line, "parentUuid").Str, parent)
				got, parent = append(got, gjson.Get(line, "message.content").Str), gjson.Get(line, "uuid").Str
			}
			if !slices.Equal(got, now) {
				t.Fatalf("step %d: got %v, want %v", step, got, now)
			}
		}
	}
}

func TestAGuardRunsWithoutATranscript(t *testing.T) {
	w := newWorld(t)
	w.write(w.session.StateDir, "no folder")
	same(t, w.fire(w.start("PreToolUse", "", sh("exit 2")), bashCall()).Block, true)
	has(t, next(t, w.reports).Message, "transcript")
}
