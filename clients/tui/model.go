package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// model is the whole interface, as Bubble Tea sees it. It connects the parts, passes
// messages and keys to them, and stacks what they draw.
type model struct {
	// These are what the other parts know about the world.
	conn    *ui.Connection
	term    *ui.Terminal
	session *sessionState
	catalog *catalog

	// These draw something.
	scrollback *scrollback
	transcript *transcript
	dialogs    *dialogs
	composer   *composer
	status     *statusLine
	neighbours *neighbours
	inspector  *inspector
	overlay    *overlay

	// These act on what the user or the daemon does.
	completer *completer
	pickers   *pickers
	submitter *submitter
	follower  *follower
	jobs      *jobs
	history   *historySearch
	undoer    *undoer

	job run.Job
	// fromBoard says that `luc board` has opened the session, and comes back when the interface ends.
	fromBoard bool
	// frameRows is the height of the last frame.
	frameRows int
	// escPressed says that the last key was an esc that found nothing to end.
	escPressed bool
	leaving    bool
	suspended  bool
	// failure is the error that ended the interface, if one did.
	failure error
}

func newModel(conn *ui.Connection, job run.Job, first api.Session, created bool) *model {
	term := ui.NewTerminal()
	session := &sessionState{Session: first, created: created}
	m := &model{conn: conn, term: term, session: session, job: job, scrollback: &scrollback{}, composer: &composer{}}
	m.catalog = &catalog{conn: conn, term: term, session: session, options: job.Options}
	m.transcript = &transcript{out: m.scrollback, term: term, lucCommand: conn.LucCommand}
	m.dialogs = &dialogs{term: term, transcript: m.transcript, composer: m.composer}
	m.overlay = &overlay{dialogs: m.dialogs}
	m.status = &statusLine{conn: conn, term: term, session: session, catalog: m.catalog, dialogs: m.dialogs}
	m.neighbours = &neighbours{conn: conn, session: session, known: map[string]api.Session{}, ended: map[string]bool{}}
	m.inspector = &inspector{conn: conn, term: term, session: session, catalog: m.catalog, tab: turnTab}
	m.completer = &completer{conn: conn, session: session, catalog: m.catalog, composer: m.composer}
	m.pickers = &pickers{
		conn: conn, term: term, session: session, catalog: m.catalog,
		transcript: m.transcript, dialogs: m.dialogs, status: m.status,
	}
	m.history = &historySearch{conn: conn, session: session, composer: m.composer, dialogs: m.dialogs}
	m.undoer = &undoer{conn: conn, session: session, transcript: m.transcript, dialogs: m.dialogs, composer: m.composer}
	m.submitter = &submitter{
		conn: conn, session: session, catalog: m.catalog,
		transcript: m.transcript, composer: m.composer, status: m.status, pickers: m.pickers, undoer: m.undoer,
		options: job.Options, quit: m.quit, openReview: m.openReview, openBoard: m.openBoard,
	}
	m.jobs = &jobs{conn: conn, session: session, transcript: m.transcript}
	m.follower = &follower{
		conn: conn, term: term, session: session,
		transcript: m.transcript, dialogs: m.dialogs, composer: m.composer, status: m.status, inspector: m.inspector,
		completer: m.completer, submitter: m.submitter, jobs: m.jobs, overlay: m.overlay, history: m.history,
		requests: &ui.Requests{
			Conn: conn, Add: m.dialogs.add, Push: m.dialogs.push,
			Dir: func() string { return m.transcript.dir }, SubagentName: m.transcript.subagentName,
		},
		fail: m.fail,
	}

	// A few parts call back into parts that are made after them.
	conn.OnError = m.transcript.printError
	m.status.onNoProvider = m.pickers.offerProviders
	m.pickers.submit = m.submitter.submit
	m.pickers.switchTo = m.follower.switchTo
	m.submitter.switchTo = m.follower.switchTo
	return m
}

func (m *model) Init() tea.Cmd {
	// The terminal gets a moment to name its background before anything is printed for good.
	const backgroundWait = 25 * time.Millisecond
	load := ui.Request(m.conn, api.RuntimeInspect, m.catalog.params(), func(runtime api.Runtime, err error) tea.Cmd {
		m.catalog.setRuntime(runtime)
		m.inspector.open = runtime.UI.InspectorOpen
		m.conn.ShowError(err)
		return ui.After(backgroundWait, m.start)
	})
	return tea.Batch(tea.RequestBackgroundColor, m.conn.RelayNotices(m.conn.Ctx, m.transcript.printNote), load)
}

func (m *model) start() tea.Cmd {
	return tea.Batch(m.follower.open(m.session.Session, m.session.created), m.checkTrust(), m.neighbours.watch())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd, taken := m.overlay.update(msg)
	if !taken {
		cmd = m.handle(msg)
	}
	m.composer.updateAttached(m.submitter.imageDir())
	switch {
	case m.leaving && m.scrollback.drained():
		return m, tea.Quit
	case m.leaving:
		return m, tea.Batch(cmd, m.scrollback.requestFlush())
	case m.overlay.isOpen():
		return m, cmd
	}
	present := m.dialogs.present(m.inspector.mainWidth()) // This may add to the scrollback.
	return m, tea.Batch(cmd, present, m.scrollback.requestFlush())
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	m.term.Observe(msg)
	switch msg := msg.(type) {
	case ui.Callback:
		return msg()
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.transcript.resize()
	case tea.ResumeMsg:
		m.suspended = false
	}
	return nil
}

// filter turns a flush into the printing of what fits. It runs just before the program
// acts on the message, when the frame's height is certain.
func (m *model) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	_, isFlush := msg.(flushMsg)
	switch {
	case !isFlush:
		return msg
	case m.overlay.isOpen(): // What is printed on a full screen would be lost.
		m.scrollback.flushRequested = false
		return nil
	}
	return m.scrollback.flush(m.term.Width, m.term.Height-m.frameRows)
}

// quit ends the interface once the scrollback is printed.
func (m *model) quit() tea.Cmd {
	m.overlay.close()
	m.transcript.closeReply()
	m.scrollback.release()
	m.leaving = true
	return nil
}

func (m *model) fail(err error) tea.Cmd {
	m.failure = err
	return m.quit()
}
