package session

import (
	"context"
	"io"
	"io/fs"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Log is where sessions are stored. Events pass through it encoded, as clients
// receive them.
type Log interface {
	// Append adds events, all or none, without waiting. summary describes the
	// session after them. It calls done from another goroutine, in the order of
	// the appends, and refuses events that would leave a gap.
	Append(summary api.Session, events [][]byte, refs []string, done func(error))
	// Flush says that someone waits for what was appended. Until then the log may
	// hold it back for a moment, to share a sync.
	Flush()
	// Read returns some of the events after a seq, and none only at the end.
	Read(id string, after uint64, limit int) ([][]byte, error)
	Find(idOrName string) (api.Session, error)
	List(api.ListParams) (api.SessionPage, error)
	// Active returns the sessions with an open turn, queued input or running tasks.
	Active() ([]api.Session, error)
	// Resumable returns the sessions that have Resumes set.
	Resumable() ([]api.Session, error)
	// Owners returns the sessions that were appended to with the given ref.
	Owners(ref string) ([]string, error)
	Delete(id string) error
	// Share makes a new session whose log starts as another's, up to summary.LastSeq. It copies no event.
	Share(summary api.Session, source string, refs []string) error
	Derived() DerivedFiles
}

// DerivedFiles keeps, for each session, what was worked out from its log. Any of it may be lost at any
// time. It is an alias, so that a Log need not import this package.
type DerivedFiles = interface {
	// Build names the running program, for data that no other can read.
	Build() string
	Names(id string) []string
	// Get returns nil for a file that is missing or damaged.
	Get(id, name string) []byte
	Put(id, name string, data []byte) error
	// Share gives a second session a file of the first.
	Share(from, to, name string)
	Remove(id, name string)
}

// Blobs holds what is too large for the log.
type Blobs interface {
	Put(data []byte) (id string, err error)
	Open(id string) (io.ReadCloser, error)
}

// Sink carries encoded events to one client.
type Sink interface {
	// Send queues an event without waiting, or reports that there is no room.
	Send(event []byte) bool
	// SendLast queues an event whether or not there is room.
	SendLast(event []byte)
	// WaitForRoom blocks until Send would succeed, or reports that the client
	// is gone.
	WaitForRoom() bool
}

// ClientEnv is what a client says of itself. It is never stored or logged, and its
// map is never changed.
type ClientEnv struct {
	Name string
	// Cwd is empty if the client has named none.
	Cwd       string
	Variables map[string]string
	Umask     fs.FileMode
}

// Getenv returns one of the client's variables.
func (c ClientEnv) Getenv(name string) string { return c.Variables[name] }

// Caller is the client behind a request. Only it can supply an environment and
// credentials, which are never stored.
type Caller interface {
	// Name is what other clients see when this one answers.
	Name() string
	// Plan prepares a turn in the caller's environment. options.Model is empty
	// if neither the turn nor the session names one. No lock is held meanwhile.
	Plan(s api.Session, options api.TurnOptions) (Plan, error)
	// PlanWithoutModel prepares a turn for a caller that lacks its provider. It can run
	// the calls that are open, and ends as interrupted where it needs the model.
	PlanWithoutModel(s api.Session, options api.TurnOptions, needs api.Route) (Plan, error)
}

// Plan is a turn that is ready to run.
type Plan struct {
	Route api.Route
	Tools []string
	// Notes are shown to the user as the turn starts.
	Notes []string
	// Secrets are kept out of all that the session records from then on.
	Secrets tool.Secrets
	// IsCommand, if set, picks the inputs that are no message, or refuses one.
	IsCommand func(api.Input) (bool, error)
	// Screens says that no input becomes a message as the turn starts. Run finds
	// the prompt, as it does a command, in Inbox.Prompt.
	Screens bool
	// Run does the turn's work. A nil error completes the turn and an *End says
	// how else it ends. It returns soon after ctx is done, and may leave calls
	// without results: the session supplies those.
	Run func(ctx context.Context, t *Turn) error
	// Unattended has approvals and questions refused at once, whatever the options say.
	Unattended bool
	// MaxCostUSD, if set, is what the turn may cost with its subagents.
	MaxCostUSD float64
	// MaxAgents, if set, is how many subagents may run at once.
	MaxAgents int
	// Wakes, if set, plans the turns that mail starts after this one has completed.
	Wakes Caller
	// Unwatched, if set, is told when the session needs the user or ends a turn
	// while no client watches it. It must not block.
	Unwatched func(s api.Session, news string)
}

func (p Plan) isCommand(in api.Input) (bool, error) {
	if p.IsCommand == nil {
		return false, nil
	}
	return p.IsCommand(in)
}

// End is the error with which a turn stops short.
type End struct {
	Status  api.TurnStatus
	Reason  api.Reason
	Message string
}

func (e *End) Error() string { return e.Message }

// Deliberate reports whether someone meant the turn to stop, so that its calls
// count as cancelled and not as interrupted.
func (e *End) Deliberate() bool { return e.Status == api.TurnCancelled || e.Status == api.TurnLimit }

func newID() string { return uuid.Must(uuid.NewV7()).String() }

// ReadBlob returns the whole of a blob.
func ReadBlob(blobs Blobs, id string) ([]byte, error) {
	r, err := blobs.Open(id)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}
