package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// statusLine shows what is being waited for and for how long, the model, the mode, how
// full the context window is, and the cost.
type statusLine struct {
	conn    *ui.Connection
	term    *ui.Terminal
	session *sessionState
	catalog *catalog
	dialogs *dialogs
	// onNoProvider is called when measuring shows that no provider is set up.
	onNoProvider func(error) tea.Cmd

	wait wait
	// tokens is how many of the window's tokens are in use.
	tokens, window int
}

// A wait is something that the user is waiting for. Without a name there is no wait.
type wait struct {
	name  string
	since time.Time
	// number counts the waits, so that the clock of an earlier wait stops.
	number int
}

func (s *statusLine) reset() {
	s.wait = wait{}
	s.tokens = 0
	s.window = 0
}

// waitFor names what is being waited for, and starts its clock. With "", no clock runs.
func (s *statusLine) waitFor(name string) tea.Cmd {
	if name == s.wait.name {
		return nil
	}
	s.wait = wait{name: name, since: time.Now(), number: s.wait.number + 1}
	return s.tick(s.wait.number)
}

// waitForTurn shows what the running turn waits for, or nothing if no turn runs.
func (s *statusLine) waitForTurn() tea.Cmd { return s.waitFor(s.session.activity()) }

// tick has the frame drawn again at each full second of a wait.
func (s *statusLine) tick(number int) tea.Cmd {
	if s.wait.number != number || s.wait.name == "" {
		return nil
	}
	untilNextSecond := time.Second - time.Since(s.wait.since)%time.Second
	return ui.After(untilNextSecond, func() tea.Cmd { return s.tick(number) })
}

// measureContext asks how full the window is, which also shows whether there is a provider.
func (s *statusLine) measureContext() tea.Cmd {
	id := s.session.ID
	return ui.Request(s.conn, api.SessionContext, api.ContextParams{SessionID: id}, func(breakdown api.Breakdown, err error) tea.Cmd {
		if id != s.session.ID {
			return nil
		}
		if api.CodeOf(err) == api.CodeNoProvider && !s.session.busy() {
			return s.onNoProvider(err)
		}
		if err == nil {
			s.tokens = breakdown.Tokens
			s.window = breakdown.ContextWindow
			s.session.Model = cmp.Or(s.session.Model, breakdown.Model)
		}
		return nil
	})
}

// line leaves out the model's provider if the line would not fit otherwise.
func (s *statusLine) line(width int) string {
	name := render.Line(cmp.Or(s.session.Model, "no model"), 100)
	line := s.lineWithModel(name)
	_, withoutProvider, _ := strings.Cut(name, "/")
	if ansi.StringWidth(line) > width && withoutProvider != "" {
		return s.lineWithModel(withoutProvider)
	}
	return line
}

func (s *statusLine) lineWithModel(name string) string {
	muted := func(text string) string { return s.term.Style.Paint(paint.Muted, text) }
	var parts []string
	if s.wait.name != "" {
		parts = append(parts, s.waitPart())
	}
	parts = append(parts, muted(name), s.modePart(), muted(s.contextText()), muted(s.costText()))
	if s.session.Tasks > 0 {
		parts = append(parts, muted(ui.Plural(s.session.Tasks, "task")))
	}
	if s.session.otherClients > 0 {
		parts = append(parts, muted("+"+ui.Plural(s.session.otherClients, "client")))
	}
	return "  " + strings.Join(parts, s.term.Style.Paint(paint.Subtle, " · "))
}

func (s *statusLine) waitPart() string {
	name := s.wait.name
	phrases := s.catalog.runtime.UI.AgentStatuses
	if name == string(api.PhaseGenerating) && len(phrases) > 0 {
		name = phrases[s.wait.number%len(phrases)]
	}
	if !s.session.offline && s.dialogs.hasRequest() {
		name = string(api.PhaseApproval)
	}
	role := paint.Accent
	if s.session.offline || name == string(api.PhaseApproval) || name == string(api.PhaseRetrying) {
		role = paint.Warn
	}
	elapsed := time.Since(s.wait.since).Truncate(time.Second)
	return s.term.Style.Paint(role, render.Line(name, 40)+" "+elapsed.String())
}

func (s *statusLine) modePart() string {
	mode := s.session.mode()
	role := paint.Muted
	if mode == api.ModeAuto {
		role = paint.Warn
	}
	return s.term.Style.Paint(role, render.Safe(string(mode)))
}

func (s *statusLine) contextText() string {
	if s.window <= 0 && s.session.Usage != (api.Usage{}) {
		return "–% context"
	}
	return fmt.Sprintf("%d%% context", 100*s.tokens/max(s.window, 1))
}

func (s *statusLine) costText() string {
	if s.session.CostUSD == nil && s.session.Usage != (api.Usage{}) {
		return "$?"
	}
	return fmt.Sprintf("$%.2f", s.session.Known())
}
