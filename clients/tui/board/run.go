package board

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// Run shows the board until the user leaves it. While open shows a session, that has the terminal.
func Run(ctx context.Context, options sdk.Options, group string, open func(sessionID string) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := ui.Dial(ctx, options)
	if err != nil {
		return err
	}
	defer conn.Client.Close()
	term := ui.NewTerminal()
	b := New(conn, term, Options{Group: group})
	for ctx.Err() == nil {
		p := &program{conn: conn, term: term, board: b}
		err := p.run(ctx)
		if err != nil || p.exit == nil || p.exit.SessionID == "" {
			return err
		}
		b.conn.ShowError(open(p.exit.SessionID))
	}
	return nil
}

// program is the board as Bubble Tea sees it.
type program struct {
	conn  *ui.Connection
	term  *ui.Terminal
	board *Board
	exit  *Exit
}

func (p *program) run(ctx context.Context) error {
	running := tea.NewProgram(p, tea.WithFPS(120), tea.WithoutSignalHandler())
	stopWatching := context.AfterFunc(ctx, running.Quit)
	defer stopWatching()
	_, err := running.Run()
	if p.board.stop != nil {
		p.board.Close()
	}
	return err
}

func (p *program) Init() tea.Cmd {
	// Without the theme, the board has the default colours.
	theme := ui.Request(p.conn, api.RuntimeInspect, api.RuntimeParams{}, func(runtime api.Runtime, _ error) tea.Cmd {
		p.term.UseTheme(runtime)
		return nil
	})
	open := p.board.Open()
	notices := p.conn.RelayNotices(p.board.watching, func(text string) { p.board.panels.say(paint.Muted, text) })
	return tea.Batch(open, tea.RequestBackgroundColor, theme, notices)
}

func (p *program) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	p.term.Observe(msg)
	switch msg := msg.(type) {
	case ui.Callback:
		return p, msg()
	case tea.KeyPressMsg:
		if msg.String() == "ctrl+z" {
			return p, tea.Suspend
		}
	case tea.PasteMsg, tea.MouseWheelMsg, tea.MouseClickMsg:
	default:
		return p, nil
	}
	if p.exit != nil {
		return p, nil
	}
	var cmd tea.Cmd
	cmd, p.exit = p.board.Update(msg)
	if p.exit != nil {
		return p, tea.Quit
	}
	return p, cmd
}

func (p *program) View() tea.View { return ui.FullScreen(p.board.View()) }
