package tui

import (
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// model is the whole screen. Its parts draw themselves; it passes messages to them.
type model struct {
	link *link
	job  run.Job
	watched
	looks

	width, height int
	// frameRows is the height of the last frame.
	frameRows int
	focused   bool
	leaving   bool
	suspended bool
	failure   error

	scrollback scrollback
	transcript transcript
	composer   composer
	asks       asks
	inspector  inspector
	status     status
	runtime    api.Runtime
	commands   []api.Command
}

// looks is what the style is made from.
type looks struct {
	style   *paint.Style
	dark    bool
	profile colorprofile.Profile
}

func newModel(l *link, job run.Job, s api.Session, created bool) *model {
	m := &model{link: l, job: job, width: 80, height: 24, watched: watched{session: s, created: created}}
	background := os.Getenv("COLORFGBG")
	m.dark, m.profile = !strings.HasSuffix(background, ";15") && !strings.HasSuffix(background, ";7"), colorprofile.Env(os.Environ())
	m.transcript = transcript{out: &m.scrollback, command: l.command}
	m.restyle()
	return m
}

func (m *model) ref() api.SessionRef { return api.SessionRef{SessionID: m.session.ID} }

func (m *model) runtimeParams() api.RuntimeParams {
	return api.RuntimeParams{SessionID: m.session.ID, Trust: m.job.Options.Trust, Extras: m.job.Options.Extras}
}

// restyle applies the theme. What is in the scrollback keeps its colours.
func (m *model) restyle() {
	dark, colors := m.dark, map[string]string(nil)
	for _, theme := range m.runtime.Themes {
		if theme.Name == m.runtime.UI.Theme {
			dark, colors = theme.Inherits == "dark" || theme.Inherits == "auto" && dark, theme.Colors
		}
	}
	m.style = paint.NewStyle(colors, dark, m.profile)
	m.transcript.restyle(m.style, m.width)
}

func (m *model) Init() tea.Cmd {
	const patience = 25 * time.Millisecond // for the terminal to name its background, before anything is printed for good
	return tea.Batch(tea.RequestBackgroundColor, m.link.awaitNotice, request(m.link, api.RuntimeInspect, m.runtimeParams(), func(m *model, r api.Runtime, err error) tea.Cmd {
		m.runtime, m.inspector.open = r, r.UI.InspectorOpen
		m.restyle()
		m.complain(err)
		return after(patience, (*model).start)
	}))
}

func (m *model) start() tea.Cmd {
	return tea.Batch(m.open(m.session, m.created), m.checkTrust())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case step:
		cmd = msg(m)
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.width, m.height = max(msg.Width, 4), max(msg.Height, 4)
		m.transcript.restyle(m.style, m.width)
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
		m.restyle()
	case tea.ColorProfileMsg:
		m.profile = msg.Profile
		m.restyle()
	case tea.ResumeMsg:
		m.suspended = false
	case tea.FocusMsg, tea.BlurMsg:
		_, m.focused = msg.(tea.FocusMsg)
	}
	m.composer.findAttached(m.imageDir())
	if m.leaving && len(m.scrollback.lines) == 0 && !m.scrollback.waiting {
		return m, tea.Quit
	}
	return m, tea.Batch(cmd, m.presentAsk(), m.scrollback.cmd())
}

func (m *model) quit() tea.Cmd {
	m.transcript.settle()
	m.leaving = true
	return nil
}

func (m *model) fail(err error) tea.Cmd {
	m.failure = err
	return m.quit()
}

func (m *model) complain(err error) {
	if err != nil && m.link.ctx.Err() == nil {
		m.transcript.say(paint.Error, err.Error())
	}
}

// ring calls a user who may be looking elsewhere.
func (m *model) ring(news string) tea.Cmd {
	if m.focused {
		return nil
	}
	return tea.Raw("\x1b]9;luc: " + news + "\x1b\\\a")
}
