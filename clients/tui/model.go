package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

// model is the whole interface, as Bubble Tea sees it. It connects the parts, passes
// messages and keys to them, and stacks what they draw.
type model struct {
	// These are what the other parts know about the world.
	conn    *connection
	term    *terminal
	session *sessionState
	catalog *catalog

	// These draw something.
	scrollback *scrollback
	transcript *transcript
	dialogs    *dialogs
	composer   *composer
	status     *statusLine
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
	// frameRows is the height of the last frame.
	frameRows int
	// escPressed says that the last key was an esc that found nothing to end.
	escPressed bool
	leaving    bool
	suspended  bool
	// failure is the error that ended the interface, if one did.
	failure error
}

func newModel(conn *connection, job run.Job, first api.Session, created bool) *model {
	term := newTerminal()
	session := &sessionState{Session: first, created: created}
	m := &model{conn: conn, term: term, session: session, job: job, scrollback: &scrollback{}, composer: &composer{}}
	m.catalog = &catalog{conn: conn, term: term, session: session, options: job.Options}
	m.transcript = &transcript{out: m.scrollback, term: term, lucCommand: conn.lucCommand}
	m.dialogs = &dialogs{term: term, transcript: m.transcript, composer: m.composer}
	m.overlay = &overlay{dialogs: m.dialogs}
	m.status = &statusLine{conn: conn, term: term, session: session, catalog: m.catalog, dialogs: m.dialogs}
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
		options: job.Options, quit: m.quit, openReview: m.openReview,
	}
	m.jobs = &jobs{conn: conn, session: session, transcript: m.transcript}
	m.follower = &follower{
		conn: conn, term: term, session: session,
		transcript: m.transcript, dialogs: m.dialogs, composer: m.composer, status: m.status, inspector: m.inspector,
		completer: m.completer, submitter: m.submitter, jobs: m.jobs, overlay: m.overlay, history: m.history,
		requests: &requests{conn: conn, transcript: m.transcript, dialogs: m.dialogs},
		fail:     m.fail,
	}

	// A few parts call back into parts that are made after them.
	conn.onError = m.transcript.printError
	m.status.onNoProvider = m.pickers.offerProviders
	m.pickers.submit = m.submitter.submit
	m.pickers.switchTo = m.follower.switchTo
	m.submitter.switchTo = m.follower.switchTo
	return m
}

func (m *model) Init() tea.Cmd {
	// The terminal gets a moment to name its background before anything is printed for good.
	const backgroundWait = 25 * time.Millisecond
	load := request(m.conn, api.RuntimeInspect, m.catalog.params(), func(runtime api.Runtime, err error) tea.Cmd {
		m.catalog.setRuntime(runtime)
		m.inspector.open = runtime.UI.InspectorOpen
		m.conn.showError(err)
		return after(backgroundWait, m.start)
	})
	return tea.Batch(tea.RequestBackgroundColor, m.conn.relayNotices(m.transcript.printNote), load)
}

func (m *model) start() tea.Cmd {
	return tea.Batch(m.follower.open(m.session.Session, m.session.created), m.checkTrust())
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
	switch msg := msg.(type) {
	case callback:
		return msg()
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.term.resize(msg.Width, msg.Height)
		m.transcript.resize()
	case tea.BackgroundColorMsg:
		m.term.dark = msg.IsDark()
		m.term.restyle()
	case tea.ColorProfileMsg:
		m.term.profile = msg.Profile
		m.term.restyle()
	case tea.ResumeMsg:
		m.suspended = false
	case tea.FocusMsg:
		m.term.focused = true
	case tea.BlurMsg:
		m.term.focused = false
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
	return m.scrollback.flush(m.term.width, m.term.height-m.frameRows)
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
