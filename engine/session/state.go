package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// state is everything that a session's log implies. Only apply changes it, in
// the same way live and after a restart. It is plain data, so that a snapshot can hold it.
type state struct {
	summary     api.Session
	options     api.TurnOptions // those that stay with a background session
	model       string          // chosen for the session; empty if each turn chooses
	turn        *openTurn
	last        lastTurn
	queue       []api.InputQueued
	undelivered []UndeliveredPrompt
	dialogs     []api.ActionRequested // those that wait
	connections []connectionApproval
	hosted      Hosted
	// subagentWaits is what the subagents need from a person.
	subagentWaits []api.Waiting
	// crashes counts those in a row that the last turn has met without getting anywhere.
	crashes int
	tasks   []api.Task
	mail    []api.MailReceived // unread
	// spentOnPrompt is what the last prompt has used, with the turns that mail has started since.
	spentOnPrompt api.Spent
	wakes         int // the turns in a row that mail has started

	keys       map[string]string               // idempotency key -> turn id
	ended      map[string]uint64               // turn id -> seq of its turn.ended
	answeredBy map[string]string               // approval or question id -> who
	decisions  map[string]api.ApprovalResolved // those about connections, by approval id
	callIDs    map[string]bool
	hookRuns   map[hookKey]*api.HookVerdict
	commands   map[string]bool // the idempotency keys of commands that began to change the session
	blobs      map[string]bool
	ledger     ledger.Ledger
	remembered []api.ApprovalResolved
	// ruleChanges counts the changes of mode and the remembered answers.
	ruleChanges int
	skillHooks  []string // the keys of the skills whose hooks hold
	rewinds     []span
	windows     map[string]int // model -> the window that its provider has named
	cache       window.Cache

	snapshots snapshotCounts

	conversation
	// rewound says that the conversation is out of date, until snapshots.mendConversation has run.
	rewound bool
}

// conversation is what the model knows. The events that a rewind hides do not reach it.
type conversation struct {
	window  *window.Window
	seen    map[string]tool.Seen // by path
	touched []string             // the paths seen since the last reply
}

// lastTurn is what turn/resume needs of the newest ended turn.
type lastTurn struct {
	id       string
	started  api.TurnStarted
	ended    api.TurnEnded
	progress progress
}

// spent is what the turn has used of its limits, with the turns that it has resumed.
func (t lastTurn) spent() api.Spent {
	before := t.started.Spent
	return api.Spent{
		Requests:  before.Requests + t.ended.Requests,
		ElapsedMS: before.ElapsedMS + int64(t.ended.Timing.TotalMS()),
		CostUSD:   before.CostUSD + t.ended.Known(),
	}
}

func newState(id string, blobs Blobs) *state {
	return &state{
		summary:      api.Session{ID: id, Status: api.StatusIdle},
		keys:         map[string]string{},
		ended:        map[string]uint64{},
		answeredBy:   map[string]string{},
		decisions:    map[string]api.ApprovalResolved{},
		callIDs:      map[string]bool{},
		hookRuns:     map[hookKey]*api.HookVerdict{},
		commands:     map[string]bool{},
		blobs:        map[string]bool{},
		windows:      map[string]int{},
		conversation: conversation{window: window.New(imageLoader(blobs)), seen: map[string]tool.Seen{}},
	}
}

func imageLoader(blobs Blobs) func(id string) ([]byte, error) {
	return func(id string) ([]byte, error) { return ReadBlob(blobs, id) }
}

// apply accepts any order of events, since a salvaged log has holes.
func (st *state) apply(e api.Event, p api.Payload) {
	if st.turn != nil {
		st.turn.apply(e, p)
	}
	st.applySettings(e, p)
	st.applyUndelivered(e, p)
	st.applyHookRuns(p)
	st.applyOutcome(e, p)
	st.applyTurns(e, p)
	st.applyLasting(e, p)
	st.applyDialogs(p)
	st.applyConnections(e, p)
	st.applyHosted(e, p)
	st.applyWorktree(p)
	st.applyTasks(p)
	st.applySubagentWaits(p)
	st.applyMail(e, p)
	if !st.rewound {
		st.conversation.apply(e.Seq, p)
	}
	st.snapshots.count(e)
	st.summary.LastSeq = e.Seq
	st.sumUp()
}

// applySettings moves UpdatedAt only for the events that change the summary
// anyway, which spares most commits the indexes.
func (st *state) applySettings(e api.Event, p api.Payload) {
	s := &st.summary
	switch p := p.(type) {
	case api.SessionCreated:
		st.applyCreation(e, p)
	case api.SessionCopied:
		st.applyCreation(e, p.SessionCreated)
		if p.Source != nil { // it keeps its place among the sessions, so that an import is not their latest use
			s.Title = titleOf(p.Source.Title)
			s.CreatedAt = p.Source.CreatedAt
			s.UpdatedAt = p.Source.UpdatedAt
			return
		}
	case api.SessionUpdated:
		if p.Name != nil {
			s.Name = *p.Name
		}
		st.model = cmp.Or(p.Model, st.model)
		s.Model = cmp.Or(p.Model, s.Model)
		if p.Cwd != "" {
			s.Cwd = p.Cwd
			s.Workspace = p.Workspace
			s.Worktree = p.Worktree
		}
		if p.PermissionMode != "" {
			s.PermissionMode = p.PermissionMode
			s.Approvals = p.Approvals
			s.Planning = false
			st.ruleChanges++
			st.last.started.Options.PermissionMode = "" // so that a resumed turn follows the change
		}
		s.Effort = cmp.Or(p.Effort, s.Effort)
		s.MaxTurns = cmp.Or(p.MaxTurns, s.MaxTurns)
		if p.Planning != nil {
			s.Planning = *p.Planning
		}
	case api.UserMessage:
		if s.Title == "" && p.Origin != api.FromHook && p.Pin == "" {
			s.Title = titleOf(p.Text)
		}
	case api.TurnStarted:
		s.TurnID = e.TurnID
		s.Model = cmp.Or(st.model, p.Model)
	case api.TurnEnded:
		s.Bill = s.Plus(p.Bill)
	case api.UsageAdded:
		if st.turn != nil { // which bills it when it ends
			return
		}
		s.Bill = s.Plus(p.Bill)
	case api.InputQueued, api.SessionRewound:
	default:
		return
	}
	s.UpdatedAt = e.Time
}

// applyCreation starts the session's own life. Of a copied history, nothing carries
// over that could run or grant anything.
func (st *state) applyCreation(e api.Event, p api.SessionCreated) {
	s := &st.summary
	s.Name = p.Name
	s.Cwd = p.Cwd
	s.Workspace = p.Workspace
	s.Model = p.Model
	s.PermissionMode = p.PermissionMode
	s.Approvals = p.Approvals
	s.Origin = p.Origin
	s.ParentID = p.ParentID
	s.CreatedAt = e.Time
	s.Subagent = p.Subagent
	s.Worktree = p.Worktree
	s.Group = p.Group
	s.Source = p.Source
	s.Planning = false
	s.Resumes = false
	st.options = api.TurnOptions{}
	if p.Options != nil {
		st.options = *p.Options
	}
	st.model = p.Model
	st.queue = nil
	st.turn = nil
	st.last.started = api.TurnStarted{}
	st.last.progress = progress{}
	clear(st.keys)
	clear(st.commands)
	clear(st.hookRuns)
	if p.Origin == api.OriginImport {
		st.remembered = nil
		s.Effort = ""
		s.MaxTurns = 0
		st.skillHooks = nil
		clear(st.windows)
	}
}

func (st *state) applyTurns(e api.Event, p api.Payload) {
	switch p := p.(type) {
	case api.InputQueued:
		st.queue = append(st.queue, p)
		st.keys[p.IdempotencyKey] = p.InputID
		if p.WhenBusy == api.BusySteer && st.turn != nil {
			st.keys[p.IdempotencyKey] = st.turn.id
		}
	case api.TurnStarted:
		st.dequeue(e.TurnID)
		st.keys[p.IdempotencyKey] = e.TurnID
		st.turn = newOpenTurn(e, p, st.last)
	case api.UserMessage:
		st.dequeue(p.InputID)
	case api.TurnEnded:
		st.dequeue(e.TurnID)
		st.ended[e.TurnID] = e.Seq
		if st.turn != nil && st.turn.id == e.TurnID {
			// A command that said nothing to the model leaves the turn before it to be resumed.
			commandIsOver := p.Status == api.TurnCompleted || p.Reason == api.ReasonCommand && len(p.Denials) == 0
			if st.turn.started.Input == nil || !commandIsOver {
				st.last = lastTurn{e.TurnID, st.turn.started, p, st.turn.progress}
				if st.turn.mode != st.turn.started.Options.PermissionMode { // the user has changed it since
					st.last.started.Options.PermissionMode = ""
				}
			}
			st.turn = nil
			for i := range st.queue { // steering that came too late gets a turn of its own
				st.queue[i].WhenBusy = api.BusyQueue
			}
		}
	case api.SessionRewound:
		st.last.ended = api.TurnEnded{Status: api.TurnCancelled} // there may now be something to go on with
	}
	delete(st.keys, "")
}

// turnID returns the id of the open turn, or "".
func (st *state) turnID() string {
	if st.turn == nil {
		return ""
	}
	return st.turn.id
}

// queueIndex returns the place of an input in the queue, or -1.
func (st *state) queueIndex(inputID string) int {
	return slices.IndexFunc(st.queue, func(in api.InputQueued) bool { return in.InputID == inputID })
}

func (st *state) dequeue(inputID string) {
	st.queue = slices.DeleteFunc(st.queue, func(in api.InputQueued) bool { return in.InputID == inputID })
}

// applyLasting keeps the facts that a rewind does not undo.
func (st *state) applyLasting(e api.Event, p api.Payload) {
	for _, id := range api.Blobs(p) {
		st.blobs[id] = true
	}
	st.cache.Apply(e.Time, p)
	st.ledger.Apply(e, p)
	st.summary.Restoring = st.ledger.Unfinished || st.ledger.Worktree.Unfinished != nil
	switch p := p.(type) {
	case api.AssistantMessage:
		for _, call := range p.ToolCalls {
			st.callIDs[call.CallID] = true
		}
	case api.ApprovalResolved:
		st.answeredBy[p.ApprovalID] = p.By + " (" + string(p.Decision) + ")"
		if len(p.Rules) > 0 {
			st.remembered = append(st.remembered, p)
			st.ruleChanges++
		}
	case api.QuestionAnswered:
		st.answeredBy[p.QuestionID] = p.By
	case api.Granted:
		if p.Hooks != "" && !slices.Contains(st.skillHooks, p.Hooks) {
			st.skillHooks = append(st.skillHooks, p.Hooks)
		}
	case api.CommandStarted:
		st.commands[p.IdempotencyKey] = true
	case api.WindowLearned:
		st.windows[p.Model] = p.Tokens
	case api.SessionRewound:
		st.rewinds = append(st.rewinds, span{p.ToSeq, e.Seq})
		st.rewound = true
	}
}

func (c *conversation) apply(seq uint64, p api.Payload) {
	c.window.Apply(seq, p)
	switch p := p.(type) {
	case api.AssistantMessage:
		for _, path := range c.touched {
			seen := c.seen[path]
			seen.Pending = false
			c.seen[path] = seen
		}
		c.touched = nil
	case api.ToolFinished:
		for _, file := range p.Seen {
			c.seen[file.Path] = c.seen[file.Path].After(file, p.Diff != "")
			c.touched = append(c.touched, file.Path)
		}
	}
}

func titleOf(prompt string) string {
	const maxRunes = 60
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	runes := []rune(strings.Join(strings.Fields(line[:min(len(line), 8*maxRunes)]), " "))
	if len(runes) > maxRunes {
		return string(runes[:maxRunes-1]) + "…"
	}
	return string(runes)
}
