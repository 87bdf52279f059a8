package board

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/screentest"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// screen is a board whose calls are never made, so it needs no daemon.
type screen struct {
	*Board
	t *testing.T
}

func newScreen(t *testing.T, sessions ...api.Session) screen {
	s := screen{New(&ui.Connection{Ctx: t.Context()}, ui.NewTerminal(), Options{}), t}
	s.roster.clear()
	s.hear([]sdk.SessionNews{{Sessions: sessions, Listed: true}}, nil)
	return s
}

func (s screen) receive(sessions ...api.Session) {
	s.hear([]sdk.SessionNews{{Sessions: sessions}}, nil)
}

func (s screen) keys(text string) {
	for _, key := range screentest.Keys(text) {
		s.Update(key)
	}
}

func (s screen) text() string {
	s.t.Helper()
	lines, _ := s.View()
	return strings.Join(screentest.Text(s.t, lines, s.term.Width, s.term.Height), "\n")
}

func (s screen) wantShown(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(s.text(), part) {
			s.t.Errorf("%q is not on the screen:\n%s", part, s.text())
		}
	}
}

func (s screen) names() (names []string) {
	for _, r := range s.roster.rows {
		names = append(names, r.Name)
	}
	return names
}

func ended(name string, status api.TurnStatus, age time.Duration) api.Session {
	at := time.Now().Add(-age)
	return api.Session{
		ID: name, Name: name, Workspace: "/p/shop", Status: api.StatusIdle, LastTurnStatus: status, CreatedAt: at, UpdatedAt: at,
	}
}

func running(name string, age time.Duration) api.Session {
	session := ended(name, "", age)
	session.Status = api.StatusRunning
	return session
}

func waiting(name string) api.Session {
	session := ended(name, "", 90*time.Hour)
	session.Status = api.StatusWaiting
	session.Waiting = &api.Waiting{Kind: api.WaitApproval, ID: "approval of " + name, What: "Bash make"}
	return session
}

func TestThoseThatNeedAPersonComeFirstAndNoneBuriesTheRunning(t *testing.T) {
	subagent := waiting("subagent")
	subagent.Origin = api.OriginSubagent
	sessions := []api.Session{
		running("runs", time.Minute), ended("done", api.TurnCompleted, time.Second), ended("failed", api.TurnFailed, 2*time.Second),
		waiting("waits"), subagent, ended("old failure", api.TurnFailed, 50*time.Hour),
	}
	s := newScreen(t, sessions...)
	if want := []string{"waits", "failed", "done", "runs", "old failure"}; !slices.Equal(s.names(), want) {
		t.Errorf("got %q, want %q", s.names(), want)
	}
	for i := range 500 {
		s.receive(ended(fmt.Sprint("finished ", i), api.TurnCompleted, time.Duration(i+1)*10*time.Minute))
	}
	s.wantShown("waits", "failed", "runs", "1 of 505")
}

func TestRunningSessionsKeepTheirPlacesAndTheSelectionItsSession(t *testing.T) {
	first, second := running("first", time.Hour), running("second", time.Minute)
	s := newScreen(t, first, second)
	s.keys("j")
	second.UpdatedAt = time.Now()
	s.receive(second, waiting("waits"))
	if !slices.Equal(s.names(), []string{"waits", "first", "second"}) || s.roster.selected().Name != "second" {
		t.Errorf("the rows are %q, with %s selected", s.names(), s.roster.selected().Name)
	}
	s.receive(api.Session{ID: "second", Deleted: true})
	s.wantShown("▌ ● running  first")
	s.keys("\t")
	s.wantShown("▌ ◆ waiting  waits")
}

func TestARowShowsWhatIsKnownOfItsSession(t *testing.T) {
	task := running("task", 5*time.Minute)
	task.Branch = "luc/task"
	task.Changes = &api.ChangeCount{Files: 2, Added: 12, Removed: 3}
	task.CostUSD = new(0.25)
	task.TurnCostUSD = 0.5
	task.PausedUntil = time.Now().Add(time.Hour)
	s := newScreen(t, task)
	s.term.Observe(tea.WindowSizeMsg{Width: 140, Height: 24})
	s.wantShown("○ paused", "until "+task.PausedUntil.Format(time.TimeOnly), "luc/task  +12 -3  $0.75   5m")
	if strings.Contains(s.text(), "PROJECT") {
		t.Errorf("one project is named:\n%s", s.text())
	}
	other := running("other", 0)
	other.Workspace = "/p/docs"
	s.receive(other)
	s.wantShown("task   shop", "other  docs")
}

func TestTheFilterNarrowsTheListAndTakesEveryLetter(t *testing.T) {
	s := newScreen(t, running("quix", 0), running("other", time.Hour))
	s.keys("/QUIX runn\n")
	if !slices.Equal(s.names(), []string{"quix"}) || s.exit != nil || s.panels.open != nil {
		t.Errorf("got %q", s.names())
	}
	s.keys("\x1b")
	s.wantShown("other", "▌ ● running  quix")
}

func TestEveryScreenIsSafeAndFitsAnyTerminal(t *testing.T) {
	const evil = "a\x1b]0;title\a\u202e\n\t你好\x9b2J"
	task := waiting(evil)
	task.Title = evil
	task.Group = evil
	task.Branch = evil
	task.Model = evil
	task.PermissionMode = evil
	task.Waiting.What = evil
	task.Worktree = &api.Worktree{From: "/" + evil, Branch: evil}
	file := api.RestoredFile{Path: evil, Why: evil}
	input, _ := api.Encode(map[string]string{"command": evil})
	approval := api.ApprovalRequested{Tool: evil, Host: evil, Reason: evil, Input: input}
	question := api.QuestionAsked{Questions: []api.Question{{Question: evil, Header: evil, Options: []api.Option{{Label: evil}}}}}
	for name, open := range map[string]func(s screen){
		"list":    func(s screen) { s.conn.OnError(evil) },
		"filter":  func(s screen) { s.keys("/a\x9b") },
		"help":    func(s screen) { s.keys("?") },
		"message": func(s screen) { s.keys("m\x9b") },
		"new":     func(s screen) { s.keys("n") },
		"discard": func(s screen) { s.keys("x") },
		"apply": func(s screen) {
			s.worktrees.askToApply(task, api.Applied{Checkout: evil, Conflicts: []api.RestoredFile{file}})
		},
		"undo": func(s screen) {
			s.worktrees.askToUndo(task, api.Restore{Checkout: evil, Files: []api.RestoredFile{file}})
		},
		"approval": func(s screen) {
			s.answers.showRequest(task, api.Pending{Approvals: []api.PendingApproval{{ApprovalRequested: approval}}})
		},
		"question": func(s screen) {
			s.answers.showRequest(task, api.Pending{Questions: []api.PendingQuestion{{QuestionAsked: question}}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScreen(t, task, running("other", 0))
			s.files.files = []api.FileDiff{{Path: evil}}
			open(s)
			for _, width := range []int{4, 5, 9, 20, 80, 200} {
				for _, height := range []int{4, 5, 6, 7, 9, 24, 50} {
					s.term.Observe(tea.WindowSizeMsg{Width: width, Height: height})
					s.text()
				}
			}
		})
	}
}

// asked is a board with an approval open, which notes the hotkeys that answer it.
type asked struct {
	screen
	answers []string
	// timer is the newest that the panel has started.
	timer tea.Cmd
}

func newAsked(t *testing.T, command string) *asked {
	session := waiting("task")
	a := &asked{screen: newScreen(t, session)}
	input, _ := api.Encode(map[string]string{"command": command})
	approval := api.ApprovalRequested{ApprovalID: session.Waiting.ID, Tool: "Bash", Input: input, SuggestedRules: []string{"Bash(make)"}}
	pending := api.Pending{Approvals: []api.PendingApproval{{SessionID: session.ID, ApprovalRequested: approval}}}
	a.timer = a.Board.answers.showRequest(session, pending)
	for key := range a.panels.open.Hotkeys {
		a.panels.open.Hotkeys[key] = func() tea.Cmd {
			a.answers = append(a.answers, key)
			return nil
		}
	}
	return a
}

// typeAndRest types quickly, and then lets the timers run out.
func (a *asked) typeAndRest(text string) {
	timers := []tea.Cmd{a.timer}
	for _, key := range screentest.Keys(text) {
		a.text()
		timers = append(timers, a.panels.update(key))
	}
	for _, timer := range timers {
		if timer != nil {
			timer().(ui.Callback)()
		}
	}
	a.timer = nil
}

func (a *asked) wantAnswers(want ...string) {
	a.t.Helper()
	if !slices.Equal(a.answers, want) {
		a.t.Fatalf("the answers are %q, want %q:\n%s", a.answers, want, a.text())
	}
}

func TestNoStrayKeyAnswersAnApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAsked(t, "make")
		for _, text := range []string{"y", "\n", "yes", "always", "okay"} { // The first comes before it could be seen.
			a.typeAndRest(text)
			a.wantAnswers()
		}
		a.receive(waiting("another"))
		a.typeAndRest("y")
		a.wantAnswers("y")
	})
}

func TestALongApprovalIsAllowedOnlyOnceItsEndWasShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAsked(t, "ls"+strings.Repeat("\n", 100)+"rm x")
		a.typeAndRest("")
		a.typeAndRest("y")
		a.wantAnswers()
		a.wantShown("Scroll to its end")
		a.typeAndRest("G")
		a.wantShown("rm x")
		a.typeAndRest("y")
		a.wantAnswers("y")
	})
}

func TestKeysForARequestThatWasAnsweredElsewhereGoNowhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAsked(t, "make")
		a.typeAndRest("")
		a.timer = a.panels.update(screentest.Keys("y")[0])
		a.receive(running("task", 0))
		a.typeAndRest("")
		a.keys("qcy\n")
		a.wantAnswers()
		a.wantShown("no longer waits")
		if a.exit != nil {
			t.Error("a key has reached the list")
		}
	})
}
