package session

import (
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
)

// maxWakes bounds the turns that mail starts in a row, so that two agents cannot
// keep each other going for ever.
const maxWakes = 100

// Lead is the name of the user's own session as a sender of mail.
const Lead = "lead"

// Mailbox holds what tasks and other agents have sent a session. A running turn reads
// the mail at its next step, and an idle session is woken for it.
type Mailbox struct {
	recorder   *recorder
	runner     *runner
	contain    func(func()) (panicked bool)
	isSubagent bool

	// wakeWith is the request with which mail starts a turn. Without one, mail waits for a prompt.
	wakeWith *Request
	// urgent says that some unread mail should wake the session.
	urgent bool
	// waking is set while a turn is being planned for the mail, and closed after that.
	waking chan struct{}
	// wakeAgain says that wakeSoon was called while waking was set.
	wakeAgain bool
}

// Post puts a message in the mailbox. An idle session is woken with req if that is set,
// else as its own last turn ran. The result says whether the message will be read
// without a further prompt.
func (m *Mailbox) Post(from, text string, req *Request) (soon bool, err error) {
	rec := m.recorder
	var caller Caller
	if req != nil {
		caller = req.Caller
	}
	err = rec.changeWithPlans(caller, func(p *planner) error {
		if len(rec.state.mail) >= maxQueued {
			return api.Errorf(api.CodeOverLimit, "its mailbox holds %d unread messages, which is the limit", maxQueued)
		}
		if req != nil && rec.state.turn == nil {
			if _, err := p.plan(rec.state, "", req.Options); err != nil {
				return err
			}
			m.wakeWith = req
		}
		m.stage(from, text, true)
		rec.submit()
		soon = rec.state.turn != nil || m.wakeWith != nil && rec.state.wakes < maxWakes
		m.runner.startNext()
		return nil
	})
	if err != nil {
		return false, err
	}
	return soon, m.sync()
}

// sync returns once all that has happened is on disk, with any turn that mail is starting.
func (m *Mailbox) sync() error {
	for {
		var waking chan struct{}
		err := m.recorder.change(func() error {
			waking = m.waking
			return nil
		})
		if err != nil || waking == nil {
			return err
		}
		<-waking
	}
}

// The methods from here on need the recorder's lock held.

func (m *Mailbox) stage(from, text string, urgent bool) {
	m.recorder.stageInTurn(api.MailReceived{MailID: newID(), From: from, Text: text})
	m.urgent = m.urgent || urgent
}

// turnEnded keeps the caller and options of a turn that has completed, for the turns that mail starts.
func (m *Mailbox) turnEnded(plan Plan, t *Turn, end *End) {
	m.wakeWith = nil
	if plan.Wakes == nil || end.Status != api.TurnCompleted {
		return
	}
	options := t.Options
	options.OutputSchema = nil
	options.Verify = ""
	if options.PermissionMode != t.open.mode { // the user has changed it since
		options.PermissionMode = ""
	}
	m.wakeWith = &Request{Caller: plan.Wakes, Options: options}
}

// followSessionMode has the turns that mail starts use the session's permission mode.
func (m *Mailbox) followSessionMode() {
	if m.wakeWith != nil {
		m.wakeWith = &Request{Caller: m.wakeWith.Caller, Options: m.wakeWith.Options}
		m.wakeWith.Options.PermissionMode = ""
	}
}

// wakeSoon has a turn started for the first mail, if some is urgent. That takes a plan,
// so it happens off the lock, and sync waits for it.
func (m *Mailbox) wakeSoon() {
	rec := m.recorder
	m.urgent = m.urgent && len(rec.state.mail) > 0 && m.wakeWith != nil
	if !m.urgent || m.waking != nil {
		m.wakeAgain = m.urgent
		return
	}
	request := m.wakeWith
	done := make(chan struct{})
	m.waking = done
	release := rec.pin()
	go m.contain(func() {
		defer release()
		defer close(done)
		defer rec.withLock(func() { m.endWaking(request) })
		_ = rec.changeWithPlans(request.Caller, func(p *planner) error { // if it fails, the mail waits for a prompt
			if m.runner.canStart() && m.urgent && len(rec.state.mail) > 0 && m.wakeWith == request {
				m.wake(p)
			}
			return nil
		})
	})
}

// endWaking ends what wakeSoon began, and tries again if things changed meanwhile.
func (m *Mailbox) endWaking(tried *Request) {
	m.waking = nil
	if m.wakeWith != tried || m.wakeAgain {
		m.wakeAgain = false
		m.runner.startNext()
	}
}

func (m *Mailbox) wake(p *planner) {
	st := m.recorder.state
	plan, err := p.plan(st, "", m.wakeWith.Options)
	if p.behind() {
		return
	}
	m.urgent = false
	if st.wakes >= maxWakes {
		err = fmt.Errorf("mail has started %d turns in a row, which is the limit", maxWakes)
	}
	if err != nil {
		m.recorder.record("", api.Note{Text: "A message waits for the next prompt: " + err.Error()})
		return
	}
	var spent api.Spent
	if !m.isSubagent { // a subagent is held to the limits of the sessions above it
		spent = api.Spent{Requests: st.spentOnPrompt.Requests, CostUSD: st.spentOnPrompt.CostUSD}
	}
	plan.Notes = nil // an earlier turn has shown them
	input := api.InputQueued{
		InputID: st.mail[0].MailID,
		Input:   api.Input{Text: st.mail[0].Text, Origin: api.FromHarness},
		Options: m.wakeWith.Options,
		Route:   plan.Route,
	}
	m.runner.start(input, plan, lastTurn{}, spent)
}

func (st *state) applyMail(e api.Event, p api.Payload) {
	switch p := p.(type) {
	case api.MailReceived:
		st.mail = append(st.mail, p)
		if p.From == Lead {
			st.wakes = 0
		}
	case api.UserMessage:
		st.takeMail(p.InputID)
	case api.TurnStarted:
		if st.takeMail(e.TurnID) {
			st.wakes++
		} else if !p.Immediate {
			st.wakes = 0
			st.spentOnPrompt = p.Spent
		}
	case api.TurnEnded:
		st.spentOnPrompt.Requests += p.Requests
		st.spentOnPrompt.CostUSD += p.Known()
	case api.UsageAdded:
		if st.turn == nil {
			st.spentOnPrompt.CostUSD += p.Known()
		}
	case api.SessionCopied:
		st.mail = nil
	}
}

// takeMail removes a message from the unread ones, and reports whether it was there.
func (st *state) takeMail(id string) bool {
	unread := len(st.mail)
	st.mail = slices.DeleteFunc(st.mail, func(m api.MailReceived) bool { return m.MailID == id })
	return len(st.mail) < unread
}
