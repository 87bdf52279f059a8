package tui

import (
	"fmt"
	"image/color"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// screen is a model in the middle of a turn. Its commands are never run, so it needs no daemon.
type screen struct{ *model }

func newScreen(t *testing.T, events ...api.Payload) screen {
	s := screen{newModel(&ui.Connection{Ctx: t.Context()}, run.Job{}, api.Session{ID: "s"}, false)}
	s.receive(api.TurnStarted{})
	s.receive(events...)
	return s
}

func (s screen) receive(events ...api.Payload) {
	for _, p := range events {
		s.Update(ui.Callback(func() tea.Cmd { return s.follower.observe(api.Event{TurnID: "t"}, p, time.Now()) }))
	}
}

func (s screen) frame() string { return ansi.Strip(s.View().Content) }

func shellApproval(command string) api.ApprovalRequested {
	input, _ := api.Encode(map[string]string{"command": command})
	return api.ApprovalRequested{ApprovalID: "p", Tool: "Bash", Input: input}
}

func TestEveryWaitIsNamedAndCanBeCancelled(t *testing.T) {
	waits := map[api.Phase]api.Payload{api.PhaseApproval: shellApproval("make")}
	for _, phase := range []api.Phase{api.PhaseConnecting, api.PhaseGenerating, api.PhaseRetrying, api.PhaseTool, api.PhaseHook, api.PhaseCompacting} {
		waits[phase] = api.TurnPhase{Phase: phase}
	}
	for phase, event := range waits {
		s := newScreen(t, event)
		s.dialogs.focused = true // as it is after a moment
		if line := ansi.Strip(s.status.line(80)); !strings.HasPrefix(line, "  "+string(phase)+" ") {
			t.Errorf("%s: the status is %q", phase, line)
		}
		if s.Update(tea.KeyPressMsg{Code: tea.KeyEscape}); s.status.wait.name != "cancelling" {
			t.Errorf("%s: after esc it waits for %q", phase, s.status.wait.name)
		}
	}
}

func TestAnApprovalHidesNothingOfAPaddedCommand(t *testing.T) {
	for _, padding := range []string{" ", strings.Repeat("\n", 200), strings.Repeat(" ", 500)} {
		s := newScreen(t, shellApproval("ls #\u202e\u200b"+padding+"\nrm x"))
		if frame := s.frame(); !strings.Contains(frame, "rm x") && !strings.Contains(frame, "lines in all") {
			t.Errorf("before it takes keys, the frame passes for the whole command: %q", frame)
		}
		s.Update(tea.KeyPressMsg{Code: tea.KeyTab})
		shown := ansi.Strip(strings.Join(s.scrollback.lines, "\n")) + s.frame()
		if !strings.Contains(shown, `ls #\u202e\u200b`) || !strings.Contains(shown, "rm x") || strings.ContainsAny(shown, "\u202e\u200b") {
			t.Errorf("with %d of %q: %q", len(padding), padding[0], shown)
		}
		if frame := s.frame(); !strings.Contains(frame, "rm x") && !strings.Contains(frame, "printed above") {
			t.Errorf("the frame passes for the whole command: %q", frame)
		}
	}
}

func TestACollapsedPasteCanBeExpandedAndEdited(t *testing.T) {
	s := newScreen(t)
	s.Update(tea.PasteMsg{Content: strings.Repeat("line\r\n", 20) + "last!"})
	if frame := s.frame(); !strings.Contains(frame, "[paste 1: 21 lines") || strings.Contains(frame, "last") {
		t.Errorf("collapsed: %q", frame)
	}
	s.Update(tea.KeyPressMsg{Code: 'x', Mod: tea.ModCtrl})
	s.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
	if frame, draft := s.frame(), s.composer.take().text; !strings.Contains(frame, "last") || draft != strings.Repeat("line\n", 20)+"last" {
		t.Errorf("expanded: %q, with the draft %q", frame, draft)
	}
}

func TestTheFrameDoesNotGrowWithTheHistory(t *testing.T) {
	s, first := newScreen(t), ""
	for i := range 100 {
		s.receive(api.MessageDelta{Kind: api.DeltaText, Text: "under way"})
		live := strings.Join(s.transcript.liveLines(), "\n")
		if i == 0 {
			first = live
		}
		if live != first || !strings.Contains(s.frame(), "under way") {
			t.Fatalf("reply %d is drawn as %q, and the first as %q", i, live, first)
		}
		s.receive(api.AssistantMessage{Text: fmt.Sprint("under way ", i)})
	}
}

func TestReasoningIsShownApartFromTheAnswer(t *testing.T) {
	s := newScreen(t, api.MessageDelta{Kind: api.DeltaThinking, Text: "pondering"})
	if frame := s.frame(); !strings.Contains(frame, "thinking: pondering") {
		t.Errorf("while it thinks: %q", frame)
	}
	s.receive(api.AssistantMessage{Thinking: "pondering", Text: "the answer"})
	if printed := strings.Join(s.scrollback.lines, "\n"); strings.Contains(printed, "pondering") || !strings.Contains(printed, "the answer") {
		t.Errorf("printed: %q", printed)
	}
	s.Update(tea.KeyPressMsg{Code: 'o', Mod: tea.ModCtrl})
	stored := api.AssistantMessage{Thinking: "pondering", Text: "the answer"}
	s.overlay.screen.(*pagerScreen).show([]storedEvent{{api.Event{SessionID: "s"}, stored}}, nil)
	if !strings.Contains(s.frame(), "pondering") {
		t.Errorf("after ctrl+o: %q", s.frame())
	}
}

func TestColoursFollowTheEnvironmentAndTheBackground(t *testing.T) {
	for name, value := range map[string]string{"TERM": "xterm-256color", "COLORTERM": "truecolor", "NO_COLOR": "", "COLORFGBG": ""} {
		t.Setenv(name, value)
	}
	accent := func(s screen) string { return s.term.Style.Paint(paint.Accent, "a") }
	s := newScreen(t)
	dark := accent(s)
	s.Update(tea.BackgroundColorMsg{Color: color.White})
	t.Setenv("COLORFGBG", "0;15")
	if light := accent(newScreen(t)); light == dark || light != accent(s) {
		t.Errorf("dark %q, light by COLORFGBG %q, and by the terminal's answer %q", dark, light, accent(s))
	}
	colour := regexp.MustCompile("\x1b\\[[0-9;]*[0-9]{2}")
	before := newScreen(t, shellApproval("make")).View().Content
	t.Setenv("NO_COLOR", "1")
	if after := newScreen(t, shellApproval("make")).View().Content; !colour.MatchString(before) || colour.MatchString(after) {
		t.Errorf("%q, and with NO_COLOR %q", before, after)
	}
}

func TestAHostApprovalWithoutATurnIsShownAndCancelsNothing(t *testing.T) {
	asked := shellApproval("npm install")
	asked.Host = "registry.example:443"
	s := newScreen(t, api.TurnEnded{}, asked)
	s.Update(tea.KeyPressMsg{Code: tea.KeyTab})
	frame := s.frame()
	for _, part := range []string{"wants to reach registry.example:443", "npm install", "y allow"} {
		if !strings.Contains(frame, part) || strings.Contains(frame, "cancel") {
			t.Errorf("want %q and no word of cancelling: %q", part, frame)
		}
	}
	s.Update(tea.KeyPressMsg{Code: tea.KeyEscape})
	if s.status.wait.name != "" || !s.dialogs.hasRequest() {
		t.Errorf("after esc: %q", s.frame())
	}
}

func TestTheStatusLineTellsOfOtherSessions(t *testing.T) {
	s := newScreen(t)
	task := api.Session{ID: "a", Name: "fix\x1b[2J", Origin: api.OriginBackground}
	step := func(status api.Status, last api.TurnStatus, want string) {
		t.Helper()
		task.Status = status
		task.LastTurnStatus = last
		s.neighbours.observe(task)
		if got := ansi.Strip(s.neighbours.notice(s.term.Style)); !strings.HasSuffix(got, want) || (want == "") != (got == "") {
			t.Errorf("%s after %q: got %q, want %q", status, last, got, want)
		}
	}
	step(api.StatusIdle, api.TurnCompleted, "") // It had ended before.
	step(api.StatusRunning, "", "")
	step(api.StatusWaiting, "", "[2J needs you · /board")
	step(api.StatusIdle, api.TurnFailed, "[2J: failed · /board")
	step(api.StatusIdle, api.TurnFailed, "[2J: failed · /board")
	s.neighbours.forgetEnded()
	step(api.StatusIdle, api.TurnFailed, "")
	task.ID = s.session.ID
	step(api.StatusWaiting, "", "")
}
