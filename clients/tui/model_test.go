package tui

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// unconnected returns a screen whose commands are never run, so it needs no daemon.
func unconnected(t *testing.T) *model {
	return newModel(&ui.Connection{Ctx: t.Context()}, run.Job{}, api.Session{ID: "s"}, false)
}

func (m *model) hear(turnID string, payloads ...api.Payload) {
	for _, p := range payloads {
		m.Update(ui.Callback(func() tea.Cmd { return m.follower.observe(api.Event{TurnID: turnID}, p, time.Time{}) }))
	}
}

func TestTheFrameFitsAnyTerminal(t *testing.T) {
	for name, payloads := range map[string][]api.Payload{
		"thinking": {api.MessageDelta{Kind: api.DeltaThinking, Text: "Let me see what the test wants."}},
		"a reply":  {api.MessageDelta{Kind: api.DeltaText, Text: "# One\n\n- two\n\n```go\nthree"}},
		"a call": {
			api.ToolRequested{ToolCall: api.ToolCall{CallID: "c", Tool: "Bash", Input: []byte(`{"command":"make"}`)}},
			api.ToolStarted{CallID: "c", Tool: "Bash"}, api.ToolOutput{CallID: "c", Text: "one\ntwo\n"},
		},
		"an approval":           {api.ApprovalRequested{ApprovalID: "a", Tool: "Bash", Input: []byte(`{"command":"make"}`)}},
		"a dialog without text": {api.ActionRequested{ActionID: "d", Action: api.ClientAction{Kind: api.ActConfirm, Render: "markdown"}}},
		"the inspector":         {api.ActionRequested{Action: api.ClientAction{Kind: api.ActOpenView}}},
	} {
		t.Run(name, func(t *testing.T) {
			for width := 4; width <= 24; width++ {
				for height := 4; height <= 12; height++ {
					m := unconnected(t)
					m.Update(tea.WindowSizeMsg{Width: width, Height: height})
					m.hear("t", payloads...)
					frame := m.View().Content
					for i, line := range strings.Split(frame, "\n") {
						if i >= height || ansi.StringWidth(line) > width {
							t.Fatalf("%q does not fit %d columns and %d rows", frame, width, height)
						}
					}
				}
			}
		})
	}
}

func TestASubagentIsNamedInWhatWaitedBeforeTheAttach(t *testing.T) {
	m := unconnected(t)
	m.follower.attached(api.Attached{
		Session: m.session.Session,
		Approvals: []api.PendingApproval{
			{SessionID: "s", ApprovalRequested: api.ApprovalRequested{ApprovalID: "a", Tool: "Write"}},
			{SessionID: "child", ApprovalRequested: api.ApprovalRequested{ApprovalID: "b", Tool: "Bash"}},
		},
		Questions: []api.PendingQuestion{{SessionID: "child", QuestionAsked: api.QuestionAsked{QuestionID: "q"}}},
	}, false)
	var titles []string
	for _, a := range m.dialogs.queue {
		titles = append(titles, a.Title)
	}
	const want = "Write needs approval|A subagent: Bash needs approval|A subagent: The model asks"
	if got := strings.Join(titles, "|"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHandoffIsTriedOnce(t *testing.T) {
	m := unconnected(t)
	m.hear("first", api.TurnStarted{}, api.ActionRequested{ToSessionID: "gone", Action: api.ClientAction{Kind: api.ActHandoff, InitialInput: "go on"}}, api.TurnEnded{})
	if got := m.composer.take().text; got != "go on" {
		t.Fatalf("the draft is %q", got)
	}
	if m.hear("second", api.TurnStarted{}, api.TurnEnded{}); m.composer.Text != "" {
		t.Errorf("a later turn brought back the draft %q", m.composer.Text)
	}
}

// Prompts are sent in order, so an ordered call that is made up but never run blocks them all.
func TestAPromptCanBeSentAfterAHandoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := unconnected(t)
		m.hear("t", api.ActionRequested{ToSessionID: "next", Action: api.ClientAction{Kind: api.ActHandoff}})
		sent := false
		go m.conn.InOrder(func() tea.Msg {
			sent = true
			return nil
		})()
		synctest.Wait()
		if !sent {
			t.Error("the prompt waits for a call that is never made")
		}
	})
}
