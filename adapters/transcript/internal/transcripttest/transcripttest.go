// Package transcripttest checks the histories that transcripts become.
package transcripttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Secret is redacted by Check.
const Secret = "fake-secret-0123456789"

// Write writes a file of lines, and the folders above it.
func Write(t testing.TB, path string, lines ...string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Want fails unless a session's history is sound and reads as given.
func Want(t *testing.T, s transcript.Session, want ...string) {
	t.Helper()
	got := Check(t, s)
	if got != strings.Join(want, "\n") {
		t.Errorf("got:\n%s\n\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

// Check fails unless a session's history is sound, and returns a line for each event that says something.
func Check(t *testing.T, s transcript.Session) string {
	t.Helper()
	target := transcript.Target{
		Start:   time.Unix(0, 0),
		Secrets: tool.NewSecrets(Secret),
		PutBlob: func([]byte) (string, error) { return "blob", nil },
	}
	c := checker{t: t, open: map[string]bool{}}
	var last api.Event
	for event, err := range s.Events(t.Context(), target) {
		if err != nil {
			t.Fatal(err)
		}
		payload, err := event.Payload()
		if err != nil || !utf8.Valid(event.Data) || strings.Contains(string(event.Data), Secret) {
			t.Fatalf("%s: %v", event.Data, err)
		}
		if event.Seq != last.Seq+1 || event.Time.Before(last.Time) || event.Time.After(time.Now()) {
			t.Fatalf("event %d at %v follows event %d at %v", event.Seq, event.Time, last.Seq, last.Time)
		}
		last = event
		c.add(payload)
	}
	c.require(!c.inTurn, "the last turn has no end")
	return strings.Join(c.lines, "\n")
}

type checker struct {
	t      *testing.T
	lines  []string
	open   map[string]bool
	inTurn bool
	begun  bool
}

func (c *checker) require(holds bool, fault string) {
	if !holds {
		c.t.Fatalf("%s, after:\n%s", fault, strings.Join(c.lines, "\n"))
	}
}

func (c *checker) say(format string, args ...any) {
	c.lines = append(c.lines, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (c *checker) add(payload api.Payload) {
	switch p := payload.(type) {
	case api.ToolFinished:
		c.require(c.open[p.CallID] && p.Content != "", "a result is empty or has no call")
		delete(c.open, p.CallID)
		c.say("%s %s %d: %s%s", p.Tool, p.Status, p.ExitCode, p.Content, strings.Repeat(" [image]", len(p.Images)))
		return
	case api.Note:
		c.say("note: %s", p.Text)
		return
	}
	c.require(len(c.open) == 0, "a call has no result")
	switch p := payload.(type) {
	case api.TurnStarted:
		c.require(!c.inTurn, "a turn starts inside another")
		c.inTurn = true
	case api.TurnEnded:
		c.require(c.inTurn, "a turn ends twice")
		c.inTurn = false
		c.say("end %s", p.Status)
	case api.UserMessage:
		c.begun = true
		c.say("%s: %s%s", p.Origin, p.Text, strings.Repeat(" [image]", len(p.Images)))
	case api.ContextCompacted:
		c.begun = true
		c.say("summary up to %d but %v: %s", p.FirstKeptSeq, p.Verbatim, p.Summary)
	case api.AssistantMessage:
		c.addReply(p)
	}
}

func (c *checker) addReply(p api.AssistantMessage) {
	c.require(c.begun && c.inTurn, "a reply comes first, or outside a turn")
	length := 0
	for _, block := range p.Blocks {
		c.require(block.Native == "", "a block is signed")
		length += block.Length
	}
	c.require(len(p.Blocks) > 0 && length == len(p.Text)+len(p.Thinking), "the blocks do not cover the reply")
	line := "reply:"
	if p.Thinking != "" {
		line += " (" + p.Thinking + ")"
	}
	line = strings.TrimSpace(line + " " + p.Text)
	for _, call := range p.ToolCalls {
		c.require(!c.open[call.CallID] && strings.HasPrefix(string(call.Input), "{"), "a call repeats an id, or its input is no object")
		c.open[call.CallID] = true
		line += " " + call.Tool + string(call.Input)
	}
	c.say("%s", line)
}
