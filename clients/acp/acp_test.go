package acp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

func TestDiffs(t *testing.T) {
	const head = "--- /a\n+++ /a\n"
	for diff, want := range map[string]string{
		head + "@@ -3,3 +3,3 @@\n c\n--- d\n+++ e\n f\n@@ -20 +20 @@\n-x\n+y\n":             `[4,["c\n-- d\nf\n","x\n"],["c\n++ e\nf\n","y\n"],[]]`,
		head + "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n":                        `[1,["a"],["a\n"],[]]`,
		head + "@@ -1 +1 @@\n-a\n+\u202eb\n\\ The diff is cut here: 2 bytes become 9 bytes": `[1,["a\n"],["\\u202eb\n"],["The diff is cut here: 2 bytes become 9 bytes"]]`,
		head + "\\ Binary content\n": `[[],[],["Binary content"]]`,
		"--- /dev/null\n+++ /a\n":    `[[null],[""],[]]`,
		head + "@@ -1 +1 @@\n?\n":    "[[],[],[\"```\\n--- /a\\n+++ /a\\n@@ -1 +1 @@\\n?\\n```\"]]",
	} {
		var fields toolCallFields
		fields.showDiff(diff)
		if got := gjson.GetBytes(encode(fields), "[locations.0.line,content.#.oldText,content.#.newText,content.#.content.text]").Raw; got != want {
			t.Errorf("%q: got %s, want %s", diff, got, want)
		}
	}
}

func TestADiffOfSeveralFiles(t *testing.T) {
	var fields toolCallFields
	fields.showDiff("--- /a\n+++ /b\n@@ -2 +2 @@\n-x\n+y\n--- /c\n+++ /dev/null\n@@ -1 +0,0 @@\n--- z\n")
	got := gjson.GetBytes(encode(fields), "[locations.#.path,content.#.path,content.#.oldText,content.#.content.text]").Raw
	want := `[["/b","/c"],["/b","/c"],["x\n","-- z\n"],` + "[\"```\\nMoved: /a → /b\\n```\",\"```\\nDeleted: /c\\n```\"]]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add("--- /dev/null\n+++ \"/a\\x1b\"\n@@ -0,0 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n\\ Cut\n")
	f.Fuzz(func(t *testing.T, diff string) {
		c, ok := parseDiff(diff)
		for _, h := range c.hunks {
			if ok && (h.firstChangedLine() < 0 || len(h.old) > len(diff) || len(h.new) > len(diff)) {
				t.Errorf("hunk %+v", h)
			}
		}
		var fields toolCallFields
		fields.showDiff(diff)
		if len(fields.Content) == 0 {
			t.Error("nothing is shown")
		}
	})
}

// However attempts begin again, what follows the last new start begins with the final reply.
func TestSentTextRepeatsNothingAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var d sentText
		var shown, attempt string
		add := func(text string) {
			fresh, differs := d.add(text)
			if differs {
				if strings.HasPrefix(shown, attempt) || strings.HasPrefix(attempt, shown) {
					t.Fatalf("%q was sent again after %q", attempt, shown)
				}
				shown = ""
			}
			shown += fresh
		}
		for range random.IntN(12) {
			text := []string{"a", "aa", "ab", ""}[random.IntN(4)]
			if attempt += text; text == "" {
				attempt = ""
				d.restart()
			}
			add(text)
		}
		attempt += "end"
		if add(d.remainder(attempt)); shown != attempt {
			t.Fatalf("shown %q of %q", shown, attempt)
		}
	}
}

func TestARewindCanBeUndone(t *testing.T) {
	var history []api.Event
	for i, to := range []uint64{0, 0, 0, 1, 0, 3, 0} {
		payload := api.Payload(api.Note{})
		if to != 0 {
			payload = api.SessionRewound{ToSeq: to}
		}
		event, _ := api.NewEvent("s", "", payload)
		event.Seq = uint64(i + 1)
		history = append(history, event)
	}
	var kept []uint64
	for _, event := range withoutRewound(history) {
		kept = append(kept, event.Seq)
	}
	if want := []uint64{1, 2, 3, 6, 7}; !slices.Equal(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
	}
}

func TestACommandEndsBesideAReply(t *testing.T) {
	c := newConn("luc")
	s := newThread(c, "s", "/")
	show := func(turnID string, p api.Payload) { s.show(api.Event{TurnID: turnID}, p, turnID == "own") }
	show("own", api.TurnStarted{})
	show("own", api.MessageDelta{Kind: api.DeltaText, Text: "One"})
	show("command", api.InputQueued{Immediate: true, Input: api.Input{Text: "/status"}})
	show("command", api.TurnEnded{Status: api.TurnCompleted, Text: "idle\n"})
	show("own", api.MessageDelta{Kind: api.DeltaText, Text: " two"})
	show("own", api.AssistantMessage{Text: "One two three"})
	show("own", api.TurnEnded{Status: api.TurnCompleted, Text: "One two three"})
	var out strings.Builder
	c.out.Close()
	_ = c.out.Drain(&out)
	const want = `["One","/status","idle","\n\n two"," three"]`
	if got := gjson.Get(out.String(), "..#.params.update.content.text").Raw; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryToolThatEditsShowsItsFile(t *testing.T) {
	s := newThread(newConn("luc"), "s", "/repo")
	for tool, field := range map[string]string{"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"} {
		described := encode(s.describeCall(api.ToolCall{Tool: tool, Input: encode(map[string]string{field: "a"})}, false))
		if got := gjson.GetBytes(described, "[kind,locations.0.path]").Raw; got != `["edit","/repo/a"]` {
			t.Errorf("%s is shown as %s", tool, got)
		}
	}
}

// served returns the answers to some input, where each request is parsed as a prompt.
func served(t *testing.T, in io.Reader) string {
	c, drained := newConn("luc"), make(chan error)
	var out bytes.Buffer
	go func() { drained <- c.out.Drain(&out) }()
	err := c.serve(in, func(r request) {
		var p params
		err := r.decode(&p)
		start, startErr := startParams(p.Prompt)
		if err == nil {
			err = startErr
		}
		r.replyIfError(err)
		if err == nil {
			r.reply(map[string]int{"bytes": len(start.Prompt)})
		}
	})
	if c.out.Close(); err != nil || <-drained != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestALongLineCostsOnlyItself(t *testing.T) {
	got := served(t, io.MultiReader(bytes.NewReader(bytes.Repeat([]byte("x"), maxMessageBytes+1)), strings.NewReader("\n"+`{"jsonrpc":"2.0","id":0,"method":"m"}`)))
	if codes := gjson.Get(got, "..#.[id,error.code]").Raw; codes != "[[null,-32600],[0]]" {
		t.Error(got)
	}
}

func FuzzServe(f *testing.F) {
	for _, b := range []string{`{"type":"text","text":"a"}`, `{"type":"resource","resource":{"uri":"file:///a#L1","text":""}}`, `{"type":"image","data":"AA=="}`} {
		f.Add(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"m","params":{"prompt":[%s,%[1]s]}}`+"\n"+`{"id":1,"result":null}`, b))
	}
	f.Fuzz(func(t *testing.T, in string) {
		for line := range strings.Lines(served(t, strings.NewReader(in))) {
			if !json.Valid([]byte(line)) {
				t.Errorf("sent %q", line)
			}
		}
	})
}
