package api

import (
	"slices"
	"strings"
	"time"
)

// Session describes a session as of its last stored event.
type Session struct {
	ID             string         `json:"id"`
	Name           string         `json:"name" doc:"Given by the user; empty if none."`
	Title          string         `json:"title" doc:"The start of the first prompt."`
	Cwd            string         `json:"cwd"`
	Workspace      string         `json:"workspace" doc:"The git root above cwd, else cwd."`
	Model          string         `json:"model" doc:"provider/model: the one chosen for the session, else that of its last turn."`
	PermissionMode PermissionMode `json:"permission_mode"`
	Approvals      ApprovalPolicy `json:"approvals,omitempty" doc:"For turns that name no policy. Set by the mode dontAsk."`
	Effort         Effort         `json:"effort,omitempty" doc:"For turns that name none."`
	MaxTurns       int            `json:"max_turns,omitempty" doc:"Likewise."`
	Status         Status         `json:"status"`
	TurnID         string         `json:"turn_id,omitempty" doc:"The running turn, else the last one."`
	Queued         int            `json:"queued" doc:"Prompts that wait for their turn."`
	NextTurnID     string         `json:"next_turn_id,omitempty" doc:"The first of them."`
	LastSeq        uint64         `json:"last_seq"`
	Origin         SessionOrigin  `json:"origin"`
	ParentID       string         `json:"parent_id,omitempty"`
	Subagent       *Subagent      `json:"subagent,omitempty" doc:"Set if the parent has started it."`
	Worktree       *Worktree      `json:"worktree,omitempty" doc:"Set while it works in one that luc made."`
	Planning       bool           `json:"planning,omitempty" doc:"The model has entered plan mode, which holds in place of permission_mode until its plan is approved."`
	Restoring      bool           `json:"restoring,omitempty" doc:"An undo is changing files."`
	Tasks          int            `json:"tasks,omitempty" doc:"Jobs and subagents that are running."`
	Subagents      int            `json:"subagents,omitempty" doc:"The subagents among them."`
	Bill                          // the sum over ended turns
	CreatedAt      time.Time      `json:"created_at"`
	UpdatedAt      time.Time      `json:"updated_at"`

	Group   string       `json:"group,omitempty"`
	Branch  string       `json:"branch,omitempty" doc:"Of its worktree, unless that is discarded."`
	Changes *ChangeCount `json:"changes,omitempty" doc:"The size of session/diff, as of the last turn's end or undo. A background session counts after each round."`
	Waiting *Waiting     `json:"waiting,omitempty" doc:"The first of what waits for a person."`
	// PausedUntil outlasts a restart, so that the turn which goes on waits too.
	PausedUntil     time.Time  `json:"paused_until,omitzero" doc:"The turn waits for a rate limit to end."`
	TurnCostUSD     float64    `json:"turn_cost_usd,omitempty" doc:"What the running turn of a background session has cost so far."`
	LastTurnStatus  TurnStatus `json:"last_turn_status,omitempty" doc:"How the last turn ended. Slash commands that need no model do not count."`
	LastTurnDenials int        `json:"last_turn_denials,omitempty" doc:"Its calls that were denied, by a person, by a rule or for want of a person."`
	Verified        *bool      `json:"verified,omitempty" doc:"Whether the command of verify passed in it. Absent if it had none."`
	LastLine        string     `json:"last_line,omitempty" doc:"The start of its last reply, or why it did not complete. While a background session runs: what it last said or did."`
	Resumes         bool       `json:"resumes,omitempty" doc:"A background session whose turn ended with the daemon. It goes on once a client with its provider connects."`
	Hosts           int        `json:"hosts,omitempty" doc:"How many sets of tools and hooks clients have registered for it."`
	Deleted         bool       `json:"deleted,omitempty" doc:"Only in the notification session: it is gone."`

	Source *SessionSource `json:"source,omitempty" doc:"Set if it was imported from another program."`
}

// SessionSource is a session of another program, as it was when luc imported it.
type SessionSource struct {
	Program   string    `json:"program" doc:"claude-code or codex."`
	ID        string    `json:"id" doc:"That program's id for it."`
	Revision  string    `json:"revision" doc:"Changes when the conversation does."`
	Title     string    `json:"title"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Mode returns the permission mode of a turn that names none.
func (s Session) Mode() PermissionMode {
	if s.Planning {
		return ModePlan
	}
	return s.PermissionMode
}

// Home returns the workspace whose settings hold for the session, and under which it is listed.
func (s Session) Home() string {
	if s.Worktree != nil {
		return s.Worktree.From
	}
	return s.Workspace
}

// Family returns the id of the user's session that the session is, or is below.
func (s Session) Family() string {
	if s.Subagent != nil && len(s.Subagent.Above) > 0 {
		return s.Subagent.Above[0]
	}
	return s.ID
}

// Status says what a session is doing.
type Status string

// A session is waiting while an approval or a question is open.
const (
	StatusIdle    Status = "idle"
	StatusRunning Status = "running"
	StatusWaiting Status = "waiting"
)

// Values lists the statuses.
func (Status) Values() []string { return []string{"idle", "running", "waiting"} }

// SessionOrigin says how a session came to be.
type SessionOrigin string

// The origins of a session.
const (
	OriginUser     SessionOrigin = "user"
	OriginFork     SessionOrigin = "fork"
	OriginImport   SessionOrigin = "import"
	OriginSubagent SessionOrigin = "subagent"
	OriginSchedule SessionOrigin = "schedule"
	// OriginBackground is that of session/start.
	OriginBackground SessionOrigin = "background"
)

// OriginCopying marks, in the store, a fork or an import that is not whole yet. No
// client meets it, so it is not among the protocol's origins.
const OriginCopying = "copying"

// Hidden reports whether listings leave such a session out unless asked.
func (o SessionOrigin) Hidden() bool { return o == OriginSubagent || o == OriginSchedule }

// Values lists the origins.
func (SessionOrigin) Values() []string {
	return []string{"user", "fork", "import", "subagent", "schedule", "background"}
}

// SessionRef names a session.
type SessionRef struct {
	SessionID string `json:"session_id" doc:"An id, a unique prefix of one, or a name."`
}

// CreateParams are the parameters of session/create.
type CreateParams struct {
	ID             string         `json:"id,omitempty" doc:"A UUID that no session has had. Default: a new one."`
	Cwd            string         `json:"cwd,omitempty" doc:"Default: the client's, from initialize, which a relative path starts from."`
	Name           string         `json:"name,omitempty"`
	Model          string         `json:"model,omitempty" doc:"provider/model. Default: chosen for each turn from the settings and the client's environment."`
	PermissionMode PermissionMode `json:"permission_mode,omitempty" doc:"Default: the setting permission.mode."`
	Trust          bool           `json:"trust,omitempty" doc:"Take that setting from the project even if it is not trusted."`
	Worktree       *string        `json:"worktree,omitempty" doc:"Work in a git worktree of this name, which is made if need be. An empty one gets a name."`
	Extras                        // only as far as they bear on that setting
	IdempotencyKey string         `json:"idempotency_key,omitempty" doc:"A request that repeats a key returns the first one's session."`
}

// UpdateParams are the parameters of session/update.
type UpdateParams struct {
	SessionRef
	Name           *string        `json:"name,omitempty" doc:"An empty string removes the name."`
	Cwd            string         `json:"cwd,omitempty" doc:"Points an idle session at another directory, as after moving a project."`
	Model          string         `json:"model,omitempty" doc:"Holds from the next turn."`
	PermissionMode PermissionMode `json:"permission_mode,omitempty" doc:"Holds from the next call, in a running turn too. Approvals that wait go on waiting."`
	Effort         Effort         `json:"effort,omitempty" doc:"Holds from the next turn."`
	MaxTurns       int            `json:"max_turns,omitempty" doc:"Likewise."`
}

// ForkParams are the parameters of session/fork.
type ForkParams struct {
	SessionRef
	AtSeq uint64 `json:"at_seq,omitempty" doc:"The last event to copy. Default: the newest."`
	Name  string `json:"name,omitempty"`
	ID    string `json:"id,omitempty" doc:"Of the copy, as in session/create."`
}

// RewindParams are the parameters of session/rewind.
type RewindParams struct {
	SessionRef
	ToSeq      uint64     `json:"to_seq" doc:"The last event to keep."`
	Files      bool       `json:"files,omitempty" doc:"Also take back what the session changed in the workspace after it. On a conflict it fails, and changes nothing."`
	OnConflict OnConflict `json:"on_conflict,omitempty" doc:"As in session/undo."`
}

// ListParams are the parameters of session/list.
type ListParams struct {
	Cwd    string `json:"cwd,omitempty" doc:"Only sessions of the workspace that holds this directory."`
	Limit  int    `json:"limit,omitempty" doc:"Default 50, at most 1000."`
	Cursor string `json:"cursor,omitempty" doc:"The next_cursor of the page before."`
	Hidden bool   `json:"hidden,omitempty" doc:"Also those of subagents and schedules."`
	Group  string `json:"group,omitempty" doc:"Only this group's."`
	// Status is text, not a list, so that ListParams stays comparable.
	Status     string `json:"status,omitempty" doc:"Only those in one of these states, with commas between: a status, a last_turn_status, or done, verified, denied, paused, new, applied or discarded."`
	Foreground bool   `json:"foreground,omitempty" doc:"Leave out those of session/start."`
}

// SearchParams are the parameters of session/search.
type SearchParams struct {
	Query string `json:"query" doc:"Text to find in names, prompts, replies, tool calls and results, in any letter case."`
	ListParams
}

// SessionPage is one page of sessions, newest first.
type SessionPage struct {
	Sessions   []Session `json:"sessions"`
	NextCursor string    `json:"next_cursor,omitempty"`
}

// AttachParams are the parameters of session/attach.
type AttachParams struct {
	SessionRef
	AfterSeq uint64 `json:"after_seq,omitempty" doc:"Default 0: the whole history."`
}

// Attached is the result of session/attach.
type Attached struct {
	Session   Session           `json:"session"`
	Approvals []PendingApproval `json:"approvals"`
	Questions []PendingQuestion `json:"questions"`
	Actions   []PendingAction   `json:"actions,omitempty"`
}

// EventsParams are the parameters of session/events.
type EventsParams struct {
	SessionRef
	AfterSeq uint64 `json:"after_seq,omitempty"`
	Limit    int    `json:"limit,omitempty" doc:"Default 1000. A page also ends at about 1 MiB."`
}

// EventPage is one page of a session's log.
type EventPage struct {
	Events  []Event `json:"events"`
	HasMore bool    `json:"has_more"`
}

// FileRef names a file on the daemon's machine.
type FileRef struct {
	Path string `json:"path" doc:"Absolute."`
}

// ImportParams are the parameters of session/import.
type ImportParams struct {
	FileRef
	Cwd string `json:"cwd,omitempty" doc:"The new session's directory. Default: the client's."`
}

// Collected is the result of session/gc.
type Collected struct {
	SessionsRemoved    int    `json:"sessions_removed"`
	BlobsRemoved       int    `json:"blobs_removed"`
	BytesBefore        int64  `json:"bytes_before" doc:"Disk space that the database took."`
	BytesAfter         int64  `json:"bytes_after"`
	CheckpointsFreed   int64  `json:"checkpoint_bytes_freed"`
	CheckpointsKept    int64  `json:"checkpoint_bytes" doc:"Disk space that the copies for undo still take."`
	CheckpointsDropped int    `json:"checkpoints_dropped,omitempty" doc:"Sessions whose copies went, to keep under checkpoints.max_bytes."`
	WorktreesRemoved   int    `json:"worktrees_removed,omitempty" doc:"Those that held nothing."`
	WorktreesKept      string `json:"worktrees_kept,omitempty" doc:"A line for each worktree that holds work, which says what."`
}

// SessionCreated is the data of session.created.
type SessionCreated struct {
	Name           string         `json:"name,omitempty"`
	Cwd            string         `json:"cwd"`
	Workspace      string         `json:"workspace"`
	Model          string         `json:"model,omitempty"`
	PermissionMode PermissionMode `json:"permission_mode"`
	Approvals      ApprovalPolicy `json:"approvals,omitempty"`
	Origin         SessionOrigin  `json:"origin"`
	ParentID       string         `json:"parent_id,omitempty"`
	Subagent       *Subagent      `json:"subagent,omitempty"`
	Worktree       *Worktree      `json:"worktree,omitempty"`
	Group          string         `json:"group,omitempty"`
	Options        *TurnOptions   `json:"options,omitempty" doc:"Those of session/start. They complete the options of each turn."`
	IdempotencyKey string         `json:"idempotency_key,omitempty"`
	Source         *SessionSource `json:"source,omitempty" doc:"The session takes its title and times from this."`
}

// SessionUpdated is the data of session.updated.
type SessionUpdated struct {
	Name           *string        `json:"name,omitempty"`
	Cwd            string         `json:"cwd,omitempty"`
	Workspace      string         `json:"workspace,omitempty"`
	Model          string         `json:"model,omitempty"`
	PermissionMode PermissionMode `json:"permission_mode,omitempty"`
	Approvals      ApprovalPolicy `json:"approvals,omitempty" doc:"Goes with permission_mode."`
	Effort         Effort         `json:"effort,omitempty"`
	MaxTurns       int            `json:"max_turns,omitempty"`
	Worktree       *Worktree      `json:"worktree,omitempty" doc:"Goes with cwd."`
	Planning       *bool          `json:"planning,omitempty" doc:"A new permission_mode ends it too."`
}

// SessionCopied is the data of session.copied. Its settings replace all
// earlier ones, and input that was queued before it is dropped.
type SessionCopied struct {
	SessionCreated
}

// SessionRewound is the data of session.rewound.
type SessionRewound struct {
	ToSeq    uint64       `json:"to_seq"`
	Restored []FileChange `json:"restored,omitempty" doc:"The files that were put back. Only releases before checkpoints stored this; see files.restoring."`
}

// SessionDeleted is the data of session.deleted.
type SessionDeleted struct{}

// Note is the data of note.
type Note struct {
	Text   string `json:"text"`
	Title  string `json:"title,omitempty"`
	Render string `json:"render,omitempty" doc:"markdown, else plain."`
}

// StreamLagged is the data of stream.lagged.
type StreamLagged struct {
	LastSeq uint64 `json:"last_seq" doc:"The last stored event that this client was sent."`
}

func (SessionCreated) EventType() string { return "session.created" }
func (SessionUpdated) EventType() string { return "session.updated" }
func (SessionCopied) EventType() string  { return "session.copied" }
func (SessionRewound) EventType() string { return "session.rewound" }
func (SessionDeleted) EventType() string { return "session.deleted" }
func (Note) EventType() string           { return "note" }
func (StreamLagged) EventType() string   { return "stream.lagged" }

// Admits reports whether a session passes the filters group, status and foreground.
func (p ListParams) Admits(s Session) bool {
	if p.Group != "" && p.Group != s.Group || p.Foreground && s.Origin == OriginBackground {
		return false
	}
	if p.Status == "" {
		return true
	}
	words := []string{string(s.Status), string(s.State())}
	if s.Status == StatusIdle {
		words = append(words, string(s.LastTurnStatus))
	}
	return slices.ContainsFunc(strings.Split(p.Status, ","), func(word string) bool { return word != "" && slices.Contains(words, word) })
}

// ListStatuses returns the words that ListParams.Status takes.
func ListStatuses() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(Status("").Values(), State("").Values(), TurnStatus("").Values()))))
}
