package tui

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// watched is what is known of the session on the screen.
type watched struct {
	session api.Session
	// created says that this client made it, and used that something has been said in it.
	created, used bool
	// history is the last event from before it was opened.
	history uint64
	others  int
	// ownMode is one that the user has left with shift+tab, and can come round to again.
	ownMode api.PermissionMode
	offline bool
	turn    turn
	// mine are the turns that this client has started, and revivals how often it has resumed one.
	mine     []string
	revivals int
	// agents describes the subagents, by their sessions.
	agents  map[string]string
	handoff *api.ActionRequested
}

// turn is the running one, if it has an id.
type turn struct {
	id    string
	phase api.Phase
	// mode is set if it has one of its own.
	mode api.PermissionMode
}

func (t turn) phaseOrIdle() string {
	if t.id == "" {
		return ""
	}
	return string(cmp.Or(t.phase, "running"))
}

// open shows a session, after whatever was shown before.
func (m *model) open(s api.Session, created bool) tea.Cmd {
	var cleanUp tea.Cmd
	if s.ID != m.session.ID {
		if m.unused() {
			cleanUp = fetch(m.link, api.SessionDelete, m.ref(), nil)
		}
		m.transcript.settle()
		m.watched, m.asks, m.status, m.transcript = watched{session: s, created: created}, asks{}, status{}, transcript{out: &m.scrollback, command: m.link.command}
		m.restyle()
	}
	m.transcript.dir = s.Cwd
	m.scrollback.gap()
	m.scrollback.print(m.style.Bold("luc") + " " + m.style.Paint(paint.Muted, render.Line(cmp.Or(s.Name, s.Title)+" "+s.Cwd, 200)))
	return tea.Batch(m.link.follow(s), cleanUp, m.measure(), m.listCommands(), m.loadTab())
}

// switchTo takes an empty session that a command wishes for to be new.
func (m *model) switchTo(id string, wished bool) tea.Cmd {
	return fetch(m.link, api.SessionGet, api.SessionRef{SessionID: id}, func(m *model, s api.Session) tea.Cmd {
		if s.ID == m.session.ID {
			return nil
		}
		return m.open(s, wished && s.LastSeq == 1)
	})
}

func (m *model) listCommands() tea.Cmd {
	return fetch(m.link, api.CommandList, m.runtimeParams(), func(m *model, list api.Commands) tea.Cmd {
		m.commands = list.Commands
		return m.suggest()
	})
}

func (m *model) attached(a api.Attached, cut bool) tea.Cmd {
	if m.session, m.history = a.Session, a.Session.LastSeq; cut {
		m.transcript.note("Earlier: " + m.link.command + " sessions show " + a.Session.ID)
	}
	for _, p := range a.Approvals {
		if p.SessionID != a.Session.ID {
			p.SubagentID = p.SessionID
		}
		m.asks.add(m.approval(p.ApprovalRequested))
	}
	for _, p := range a.Questions {
		if p.SessionID != a.Session.ID {
			p.SubagentID = p.SessionID
		}
		m.asks.add(m.question(p.QuestionAsked, nil))
	}
	for _, p := range a.Actions {
		m.asks.add(m.dialog(p.ActionRequested))
	}
	if a.Session.Status != api.StatusIdle {
		m.turn.id = a.Session.TurnID
	}
	return m.waitFor(m.turn.phaseOrIdle())
}

// observe shows an event and, unless it is history, acts on it.
func (m *model) observe(e api.Event, p api.Payload, arrived time.Time) tea.Cmd {
	m.transcript.show(e, p)
	m.inspector.note(p, arrived)
	switch p := p.(type) {
	case api.UserMessage:
		if m.used = true; p.Origin == api.FromUser && e.Seq <= m.history {
			m.composer.remember(p.Text)
		}
	case api.TaskUpdated:
		if m.agents == nil {
			m.agents = map[string]string{}
		}
		m.agents[p.SubagentID] = "Subagent “" + render.Line(cmp.Or(p.Name, p.Description), 40) + "”"
	case api.TurnStarted:
		if e.TurnID == m.turn.id {
			m.turn.mode = p.Options.PermissionMode
		}
	}
	if e.Seq != 0 && e.Seq <= m.history {
		return nil
	}
	return tea.Batch(m.followTurn(e, p), m.followRequests(p))
}

func (m *model) followTurn(e api.Event, p api.Payload) tea.Cmd {
	switch p := p.(type) {
	case api.TurnStarted:
		if !p.Immediate {
			m.turn, m.session.Model = turn{id: e.TurnID, mode: p.Options.PermissionMode}, p.Model
			return m.waitFor(string(api.PhaseConnecting))
		}
	case api.TurnPhase:
		m.turn.phase = p.Phase
		return m.waitFor(m.turn.phaseOrIdle())
	case api.AssistantMessage:
		m.session.Bill, m.revivals = m.session.Plus(p.Bill), 0
		m.status.tokens = int(p.Usage.InputTokens + p.Usage.CacheReadTokens + p.Usage.CacheWriteTokens + p.Usage.OutputTokens)
	case api.UsageAdded:
		m.session.Bill = m.session.Plus(p.Bill)
	case api.ContextCompacted:
		m.status.tokens = p.TokensAfter
	case api.ModelSwitched:
		m.session.Model = p.Model
	case api.Presence:
		m.others = p.Clients - 1
	case api.SessionUpdated:
		m.turn.mode = cmp.Or(p.PermissionMode, m.turn.mode)
		return m.refresh()
	case api.SessionRewound:
		return m.measure()
	case api.TaskUpdated:
		return tea.Batch(m.refresh(), m.loadTab())
	case api.TurnEnded:
		if e.TurnID == m.turn.id {
			return m.turnEnded(p)
		}
	}
	return nil
}

// refresh asks for what is simpler to be told than to derive. During a turn, the
// bill that this client has added up is ahead of the session's.
func (m *model) refresh() tea.Cmd {
	return m.link.inOrder(request(m.link, api.SessionGet, m.ref(), func(m *model, s api.Session, err error) tea.Cmd {
		if err != nil || s.ID != m.session.ID {
			return nil
		}
		if m.turn.id != "" {
			s.Bill = m.session.Bill
		}
		m.transcript.dir = s.Cwd
		switched := s.Model != m.session.Model
		if m.session = s; switched {
			return m.measure()
		}
		return nil
	}))
}

func (m *model) turnEnded(ended api.TurnEnded) tea.Cmd {
	const maxRevivals = 5
	mine := slices.Contains(m.mine, m.turn.id)
	resume := api.ResumeParams{SessionRef: m.ref(), TurnID: m.turn.id}
	m.turn = turn{}
	cmds := []tea.Cmd{m.waitFor(""), m.refresh(), m.loadTab()}
	switch handoff := m.handoff; {
	case handoff != nil:
		m.handoff = nil // the switch may fail
		m.composer.set(cmp.Or(m.composer.text, handoff.Action.InitialInput))
		return m.switchTo(handoff.ToSessionID, false)
	case mine && ended.Reason.Accident() && m.revivals < maxRevivals:
		m.revivals++
		m.transcript.note("Resuming it.")
		cmds = append(cmds, fetch(m.link, api.TurnResume, resume, (*model).began))
	case ended.Requests == 0 && ended.Status == api.TurnCompleted: // a command, such as /reload
		cmds = append(cmds, m.listCommands())
	case ended.Status != api.TurnCancelled:
		cmds = append(cmds, m.ring("the turn has ended"))
	}
	return tea.Batch(cmds...)
}

func (m *model) followRequests(p api.Payload) tea.Cmd {
	switch p := p.(type) {
	case api.ApprovalRequested:
		m.asks.add(m.approval(p))
		return m.ring("a call needs approval")
	case api.QuestionAsked:
		m.asks.add(m.question(p, nil))
		return m.ring("a question needs an answer")
	case api.ApprovalResolved:
		m.asks.remove(p.ApprovalID)
	case api.QuestionAnswered:
		m.asks.remove(p.QuestionID)
	case api.ActionResolved:
		m.asks.remove(p.ActionID)
	case api.ActionRequested:
		return m.act(p)
	}
	return nil
}

// act does this client's part of an extension's action.
func (m *model) act(p api.ActionRequested) tea.Cmd {
	switch p.Action.Kind {
	case api.ActModal, api.ActConfirm:
		m.asks.add(m.dialog(p))
		return m.ring("a dialog needs an answer")
	case api.ActOpenView:
		m.inspector.open, m.inspector.tab, m.inspector.top = true, viewTab+p.Action.ViewID, 0
		return m.loadTab()
	case api.ActRefreshView:
		return m.loadTab()
	case api.ActHandoff:
		if m.handoff = &p; m.turn.id == "" {
			return m.turnEnded(api.TurnEnded{})
		}
	}
	return nil
}
