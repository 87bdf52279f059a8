package api

import "time"

// MaxTries bounds the sessions that one session/start makes.
const MaxTries = 32

// StartSessionParams are the parameters of session/start.
type StartSessionParams struct {
	Prompt         string       `json:"prompt,omitempty" doc:"As in turn/start, and so are data and attachments."`
	Data           string       `json:"data,omitempty"`
	Attachments    []Attachment `json:"attachments,omitempty"`
	Cwd            string       `json:"cwd,omitempty" doc:"In a git repository. Default: the client's."`
	Name           string       `json:"name,omitempty" doc:"Default: made from the prompt. With several tries, the sessions are NAME-1 to NAME-N."`
	Group          string       `json:"group,omitempty" doc:"Default: with several tries the name, else none."`
	Tries          int          `json:"tries,omitempty" doc:"How many sessions get the prompt. Default: one for each of models, or one. At most 32."`
	Models         []string     `json:"models,omitempty" doc:"The tries take these in turn, in place of model."`
	WithChanges    bool         `json:"with_changes,omitempty" doc:"Begin with the checkout's uncommitted changes."`
	Ref            string       `json:"ref,omitempty" doc:"The branch, tag or commit to begin at. Default: the checkout's HEAD."`
	IdempotencyKey string       `json:"idempotency_key,omitempty" doc:"A request that repeats a key returns the first one's sessions."`
	// CancelOnDisconnect is for a client whose work someone else takes over when it dies.
	CancelOnDisconnect bool `json:"cancel_on_disconnect,omitempty" doc:"Cancel the first turn when this connection closes."`
	TurnOptions
}

// GroupRef names a group of sessions.
type GroupRef struct {
	Group string `json:"group"`
}

// The methods about background sessions.
var (
	SessionStart = Method[StartSessionParams, SessionPage]{
		Name: "session/start",
		Doc: "Starts a prompt in the background, in one or more new sessions with a worktree each, and answers before those are checked out. " +
			"The options stay with the sessions. They wait out rate limits, and go on after a restart.",
	}
	GroupCompare = Method[GroupRef, SessionPage]{
		Name: "group/compare", Repeatable: true,
		Doc: "Lists a group's sessions, the best first: verified before completed before the rest, then by size of change and by cost.",
	}
)

// State sums a session up in a word.
type State string

// The states, from the one that most needs a person.
const (
	StateWaiting     State = "waiting"
	StateFailed      State = "failed"
	StateDenied      State = "denied"
	StateInterrupted State = "interrupted"
	StateVerified    State = "verified"
	StateDone        State = "done"
	StateRunning     State = "running"
	StatePaused      State = "paused"
	StateCancelled   State = "cancelled"
	StateNew         State = "new"
	StateApplied     State = "applied"
	StateDiscarded   State = "discarded"
)

// Values lists the states in that order.
func (State) Values() []string {
	return []string{
		"waiting", "failed", "denied", "interrupted", "verified", "done", "running", "paused", "cancelled", "new", "applied", "discarded",
	}
}

// State returns what the session is doing, or else how its work has ended.
func (s Session) State() State {
	switch {
	case s.Status == StatusWaiting || s.Waiting != nil:
		return StateWaiting
	case s.Status == StatusRunning && time.Now().Before(s.PausedUntil):
		return StatePaused
	case s.Status == StatusRunning || s.Subagents > 0:
		return StateRunning
	case s.Worktree != nil && s.Worktree.Applied:
		return StateApplied
	case s.Worktree.Discarded():
		return StateDiscarded
	}
	switch s.LastTurnStatus {
	case TurnFailed, TurnLimit:
		return StateFailed
	case TurnInterrupted:
		return StateInterrupted
	case TurnCancelled:
		return StateCancelled
	case TurnCompleted:
		return s.stateOfCompleted()
	}
	if s.TurnID != "" { // a release that stored no outcome ran its last turn
		return StateDone
	}
	return StateNew
}

func (s Session) stateOfCompleted() State {
	switch {
	case s.Verified != nil && *s.Verified:
		return StateVerified
	case s.LastTurnDenials > 0:
		return StateDenied
	}
	return StateDone
}

// Waiting is what a session, or a subagent of it, needs from a person.
type Waiting struct {
	Kind WaitKind `json:"kind"`
	ID   string   `json:"id" doc:"Of the approval, the question or the dialog."`
	What string   `json:"what" doc:"In a line."`
}

// WaitKind says which method answers what waits.
type WaitKind string

// The kinds, for approval/answer, question/answer and action/answer.
const (
	WaitApproval WaitKind = "approval"
	WaitQuestion WaitKind = "question"
	WaitDialog   WaitKind = "dialog"
)

// Values lists the kinds.
func (WaitKind) Values() []string { return []string{"approval", "question", "dialog"} }

// ChangeCount is the size of what a session has changed, and the data of files.counted.
type ChangeCount struct {
	Files   int `json:"files"`
	Added   int `json:"added" doc:"Lines."`
	Removed int `json:"removed"`
}

// TurnPaused is the data of turn.paused.
type TurnPaused struct {
	Until time.Time `json:"until"`
	Error string    `json:"error" doc:"What the provider said."`
}

func (ChangeCount) EventType() string { return "files.counted" }
func (TurnPaused) EventType() string  { return "turn.paused" }
