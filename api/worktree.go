package api

// Worktree is a git worktree that luc made for a session.
type Worktree struct {
	Name   string `json:"name"`
	Path   string `json:"path" doc:"Its root."`
	Branch string `json:"branch"`
	Base   string `json:"base" doc:"The commit that it started from."`
	// From and FromCwd are where the session returns to.
	From    string        `json:"from" doc:"The workspace that it was made from, whose settings and trust hold in it."`
	FromCwd string        `json:"from_cwd"`
	Stage   WorktreeStage `json:"stage,omitempty" doc:"Absent while it is ready for work."`
	Applied bool          `json:"applied,omitempty" doc:"Its changes were merged into the checkout, and the session has made none since."`
	Kept    string        `json:"kept,omitempty" doc:"Only in the result of session/delete: why the worktree is still there."`
}

// WorktreeStage says why a worktree is not ready for work.
type WorktreeStage string

// A turn takes a worktree from any stage to ready.
const (
	StageReserved   WorktreeStage = "reserved"
	StageCheckedOut WorktreeStage = "checked_out"
	StageDiscarding WorktreeStage = "discarding"
	StageDiscarded  WorktreeStage = "discarded"
)

// Values lists the stages.
func (WorktreeStage) Values() []string {
	return []string{"reserved", "checked_out", "discarding", "discarded"}
}

// Discarded reports whether the worktree is gone, or on its way out.
func (w *Worktree) Discarded() bool {
	return w != nil && (w.Stage == StageDiscarding || w.Stage == StageDiscarded)
}

// WorktreeUpdated is the data of worktree.updated.
type WorktreeUpdated struct {
	Stage   WorktreeStage `json:"stage,omitempty" doc:"Absent once it is ready for work."`
	Start   []PathChange  `json:"start,omitempty" doc:"Files that count as there from the start, and so are not the session's work: the checkout's uncommitted changes, and what the set-up command made."`
	Work    []PathChange  `json:"work,omitempty" doc:"With discarding: all that it held and the checkout was not given."`
	Ignored []string      `json:"ignored,omitempty" doc:"The paths of that work which git ignores."`
	Head    string        `json:"head,omitempty" doc:"With discarding: the commit that it was at."`
	Base    string        `json:"base,omitempty" doc:"A newer commit of the checkout that it had merged, and from which its work is now measured."`
}

// WorktreeApplying is the data of worktree.applying.
type WorktreeApplying struct {
	Checkout string       `json:"checkout"`
	Changes  []PathChange `json:"changes" doc:"In the checkout: from what is there now to what will be."`
	Start    []PathChange `json:"start" doc:"In the worktree: what the checkout had been given before, and has been given afterwards."`
	Undo     bool         `json:"undo,omitempty" doc:"It takes back the last apply."`
	Partial  bool         `json:"partial,omitempty" doc:"It leaves some of the changes out."`
}

// WorktreeApplied is the data of worktree.applied.
type WorktreeApplied struct {
	FilesRestored
	Undo bool `json:"undo,omitempty" doc:"As in worktree.applying."`
}

func (WorktreeUpdated) EventType() string  { return "worktree.updated" }
func (WorktreeApplying) EventType() string { return "worktree.applying" }
func (WorktreeApplied) EventType() string  { return "worktree.applied" }

// ApplyParams are the parameters of session/apply.
type ApplyParams struct {
	SessionRef
	RestoreOptions
	Commit  bool   `json:"commit,omitempty" doc:"Also commit the session's changes, and nothing else, on the checkout's branch."`
	Message string `json:"message,omitempty" doc:"Of that commit. Default: the start of the first prompt."`
	Resolve bool   `json:"resolve,omitempty" doc:"On a conflict, put both sides into the worktree's files and start a turn to resolve them. The checkout stays as it is."`
}

// Applied is what session/apply has done, or would do.
type Applied struct {
	Checkout  string         `json:"checkout"`
	Done      bool           `json:"done" doc:"False after a dry run, and if a conflict kept everything as it was."`
	Files     []RestoredFile `json:"files"`
	Conflicts []RestoredFile `json:"conflicts,omitempty" doc:"With force they are among the files too."`
	Uncovered []Uncovered    `json:"uncovered,omitempty" doc:"Changes in the worktree that cannot be carried over. They count as conflicts."`
	Failed    []Uncovered    `json:"failed,omitempty" doc:"Files that could not be written, or that changed meanwhile."`
	Ignored   []string       `json:"ignored,omitempty" doc:"Files that the session changed and that git ignores. They stay in the worktree."`
	Commit    string         `json:"commit,omitempty"`
	TurnID    string         `json:"turn_id,omitempty" doc:"The turn that resolves the conflicts."`
}

// DiscardParams are the parameters of session/discard.
type DiscardParams struct {
	SessionRef
	Force bool `json:"force,omitempty" doc:"Go on even if the worktree holds something that luc cannot save first, such as a file over the size limit."`
}

// Discarded is the result of session/discard.
type Discarded struct {
	Session Session  `json:"session"`
	Files   int      `json:"files" doc:"The changed files that the checkout was not given. They are saved with the session."`
	Head    string   `json:"head,omitempty" doc:"The commit that the worktree was at, if it had commits of its own."`
	Ignored []string `json:"ignored,omitempty" doc:"The ignored folders that went with it, such as build output."`
}

// The methods that end the life of a worktree.
var (
	SessionApply = Method[ApplyParams, Applied]{
		Name: "session/apply",
		Doc: "Merges the changes in an idle session's worktree into the checkout that it came from, three ways, and leaves them uncommitted. " +
			"On a conflict it changes nothing. `session/undo` takes it back.",
	}
	SessionDiscard = Method[DiscardParams, Discarded]{
		Name: "session/discard", Repeatable: true,
		Doc: "Closes a session, saves the changes in its worktree, and removes the worktree and its branch. " +
			"`session/diff` and `session/apply` still work, and a new turn brings the worktree back.",
	}
)
