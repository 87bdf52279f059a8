package tui

import (
	"cmp"
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// maxResumes limits how often an interrupted turn is resumed without a reply in between.
const maxResumes = 5

// follower opens sessions, and brings the other parts up to date with each event.
// The events that it leaves out on purpose are listed in events_test.go.
type follower struct {
	conn       *ui.Connection
	term       *ui.Terminal
	session    *sessionState
	transcript *transcript
	dialogs    *dialogs
	composer   *composer
	status     *statusLine
	inspector  *inspector
	completer  *completer
	submitter  *submitter
	requests   *ui.Requests
	jobs       *jobs
	history    *historySearch
	overlay    *overlay
	// fail ends the interface with an error.
	fail func(error) tea.Cmd

	unfollow context.CancelFunc
}

// open shows a session, below whatever was shown before.
func (f *follower) open(session api.Session, created bool) tea.Cmd {
	var deletePrevious tea.Cmd
	if session.ID != f.session.ID {
		if f.session.unused() {
			deletePrevious = ui.Fetch(f.conn, api.SessionDelete, f.session.ref(), nil)
		}
		*f.session = sessionState{Session: session, created: created}
		f.overlay.close()
		f.transcript.reset()
		f.dialogs.reset()
		f.status.reset()
	}
	f.transcript.printHeader(session)
	return tea.Batch(f.follow(session), deletePrevious, f.completer.reloadCommands(), f.inspector.loadTab(), f.history.load(ui.DoNothing))
}

// switchTo opens another session. If a command asked for it and it is empty, it counts as
// created by this client.
func (f *follower) switchTo(id string, byCommand bool) tea.Cmd {
	return ui.Fetch(f.conn, api.SessionGet, api.SessionRef{SessionID: id}, func(session api.Session) tea.Cmd {
		if session.ID == f.session.ID {
			return nil
		}
		return f.open(session, byCommand && session.LastSeq == 1)
	})
}

// attached takes the state that comes before the first event.
func (f *follower) attached(state api.Attached, historyCut bool) tea.Cmd {
	f.session.Session = state.Session
	f.session.lastOldSeq = state.Session.LastSeq
	if historyCut {
		f.transcript.printNote("Earlier: " + f.conn.LucCommand + " sessions show " + state.Session.ID)
	}
	f.requests.AddPending(state)
	if state.Session.Status != api.StatusIdle {
		f.session.turn.id = state.Session.TurnID
	}
	return f.status.waitForTurn()
}

func (f *follower) disconnected() tea.Cmd {
	f.session.offline = true
	return f.status.waitFor("reconnecting")
}

func (f *follower) reconnected() tea.Cmd {
	f.session.offline = false
	return f.status.waitForTurn()
}

// observe shows an event. Unless the event is from before the session was opened, it also acts on it.
func (f *follower) observe(event api.Event, payload api.Payload, arrived time.Time) tea.Cmd {
	f.transcript.observe(event, payload)
	f.inspector.observe(payload, arrived)
	switch p := payload.(type) {
	case api.UserMessage:
		f.session.used = true
		if p.Origin == api.FromUser && event.Seq <= f.session.lastOldSeq {
			f.composer.history.remember(p.Text)
		}
	case api.FilesChanged:
		if p.SubagentID != "" && event.Seq <= f.session.lastOldSeq { // Newer changes are shown with the subagent's own events.
			f.transcript.printChanges(p, cmp.Or(f.transcript.subagentName(p.SubagentID), "a subagent"))
		}
	case api.TurnStarted:
		if event.TurnID == f.session.turn.id {
			f.session.turn.mode = p.Options.PermissionMode
		}
	}
	isOld := event.Seq != 0 && event.Seq <= f.session.lastOldSeq
	if isOld {
		return nil
	}
	return tea.Batch(f.updateSession(event, payload), f.updateDialogs(payload), f.overlay.observe(event, payload))
}

// observeSubagent shows an event of a subagent. What a subagent asks comes through the session's own events.
func (f *follower) observeSubagent(event api.Event, payload api.Payload, isOld bool) tea.Cmd {
	f.transcript.observeSubagent(event, payload, isOld)
	return f.overlay.observe(event, payload)
}

func (f *follower) updateSession(event api.Event, payload api.Payload) tea.Cmd {
	session := f.session
	switch p := payload.(type) {
	case api.TurnStarted:
		if !p.Immediate {
			session.turn = runningTurn{id: event.TurnID, mode: p.Options.PermissionMode}
			session.Model = p.Model
			return f.status.waitFor(string(api.PhaseConnecting))
		}
	case api.TurnPhase:
		session.turn.phase = p.Phase
		return f.status.waitForTurn()
	case api.AssistantMessage:
		session.Bill = session.Plus(p.Bill)
		session.resumes = 0
		f.status.tokens = int(p.Usage.PromptTokens() + p.Usage.OutputTokens)
	case api.UsageAdded:
		session.Bill = session.Plus(p.Bill)
	case api.ContextCompacted:
		f.status.tokens = p.TokensAfter
	case api.ModelSwitched:
		session.Model = p.Model
	case api.Presence:
		session.otherClients = p.Clients - 1
	case api.SessionUpdated:
		session.turn.mode = cmp.Or(p.PermissionMode, session.turn.mode)
		return f.refresh()
	case api.SessionRewound:
		return f.status.measureContext()
	case api.TaskUpdated:
		return tea.Batch(f.refresh(), f.inspector.loadTab(), f.jobs.observe(event, p.Task))
	case api.TurnEnded:
		if event.TurnID == session.turn.id {
			return f.turnEnded(p)
		}
	}
	return nil
}

// refresh asks the daemon for the session, which is simpler than deriving it from events.
func (f *follower) refresh() tea.Cmd {
	return f.conn.InOrder(ui.Request(f.conn, api.SessionGet, f.session.ref(), func(fresh api.Session, err error) tea.Cmd {
		if err != nil || fresh.ID != f.session.ID {
			return nil
		}
		if f.session.busy() { // During a turn, the bill that this client has added up is ahead of the daemon's.
			fresh.Bill = f.session.Bill
		}
		modelChanged := fresh.Model != f.session.Model
		f.session.Session = fresh
		f.transcript.dir = fresh.Cwd
		if modelChanged {
			return f.status.measureContext()
		}
		return nil
	}))
}

func (f *follower) turnEnded(ended api.TurnEnded) tea.Cmd {
	turnID := f.session.turn.id
	f.session.turn = runningTurn{}
	stopClock := f.status.waitFor("")
	if handoff := f.session.handoff; handoff != nil {
		f.session.handoff = nil // A handoff is tried once, even if the switch fails.
		f.composer.Set(cmp.Or(f.composer.Text, handoff.Action.InitialInput))
		return f.switchTo(handoff.ToSessionID, false)
	}
	cmds := []tea.Cmd{stopClock, f.refresh(), f.inspector.loadTab()}
	switch {
	case slices.Contains(f.session.ownTurns, turnID) && ended.Reason.Accident() && f.session.resumes < maxResumes:
		f.session.resumes++
		f.transcript.printNote("Resuming it.")
		params := api.ResumeParams{SessionRef: f.session.ref(), TurnID: turnID}
		cmds = append(cmds, ui.Fetch(f.conn, api.TurnResume, params, f.submitter.accepted))
	case ended.Requests == 0 && ended.Status == api.TurnCompleted: // The turn was a command, such as /reload.
		cmds = append(cmds, f.completer.reloadCommands())
	case ended.Status != api.TurnCancelled:
		cmds = append(cmds, f.term.Notify("the turn has ended"))
	}
	return tea.Batch(cmds...)
}

func (f *follower) updateDialogs(payload api.Payload) tea.Cmd {
	switch p := payload.(type) {
	case api.ApprovalRequested:
		f.dialogs.add(f.requests.Approval(p))
		return f.term.Notify("a call needs approval")
	case api.QuestionAsked:
		f.dialogs.add(f.requests.Question(p, nil))
		return f.term.Notify("a question needs an answer")
	case api.ActionRequested:
		return f.performAction(p)
	case api.ApprovalResolved:
		f.dialogs.remove(p.ApprovalID)
	case api.QuestionAnswered:
		f.dialogs.remove(p.QuestionID)
	case api.ActionResolved:
		f.dialogs.remove(p.ActionID)
	}
	return nil
}

// performAction does this client's part of an extension's action.
func (f *follower) performAction(requested api.ActionRequested) tea.Cmd {
	switch requested.Action.Kind {
	case api.ActModal, api.ActConfirm:
		f.dialogs.add(f.requests.ExtensionDialog(requested))
		return f.term.Notify("a dialog needs an answer")
	case api.ActOpenView:
		return f.inspector.openTab(viewTabPrefix + requested.Action.ViewID)
	case api.ActRefreshView:
		return f.inspector.loadTab()
	case api.ActHandoff:
		f.session.handoff = &requested
		if !f.session.busy() {
			return f.turnEnded(api.TurnEnded{})
		}
	}
	return nil
}

// follow passes a session's events to the follower, and stops following any other session.
func (f *follower) follow(session api.Session) tea.Cmd {
	if f.unfollow != nil {
		f.unfollow()
	}
	ctx, cancel := context.WithCancel(f.conn.Ctx)
	f.unfollow = cancel
	r := &relay{ctx: ctx, conn: f.conn, to: f}
	return func() tea.Msg {
		err := r.run(session)
		r.deliver(func() tea.Cmd { return f.fail(err) })
		return nil
	}
}
