package api

import "time"

// FileKind says what is at a path.
type FileKind string

// The kinds that checkpoints cover.
const (
	KindFile      FileKind = "file"
	KindLink      FileKind = "link"
	KindDirectory FileKind = "directory"
)

// Values lists the kinds.
func (FileKind) Values() []string { return []string{"file", "link", "directory"} }

// FileState is what is at a path. Its zero value says that nothing is. Equal states are equal files.
type FileState struct {
	Kind    FileKind `json:"kind"`
	Mode    uint32   `json:"mode,omitempty" doc:"The permission bits. A link has none."`
	Content string   `json:"content,omitempty" doc:"The id under which luc keeps a file's content, or a link's target. It tells nothing of that content."`
}

// Exists reports whether anything is at the path.
func (s FileState) Exists() bool { return s.Kind != "" }

// PathChange is one change at one path. A rename is two.
type PathChange struct {
	Path    string    `json:"path" doc:"Relative to the workspace, or absolute outside it. One that is not UTF-8, or starts with a quote, is quoted as in Go."`
	Before  FileState `json:"before,omitzero" doc:"Absent if nothing was there."`
	After   FileState `json:"after,omitzero" doc:"Absent if it was removed."`
	Shared  bool      `json:"shared,omitempty" doc:"A command of another session ran at the same time, and may have made it."`
	Guarded bool      `json:"guarded,omitempty" doc:"A rule kept the file from being read, so no diff shows it."`
}

// Uncovered is something that checkpoints do not cover, so that undo cannot take it back.
type Uncovered struct {
	Path string `json:"path,omitempty" doc:"As in PathChange. Absent if it is not about one path."`
	Why  string `json:"why"`
}

// Changes is what some work changed.
type Changes struct {
	Changes   []PathChange `json:"changes,omitempty"`
	Uncovered []Uncovered  `json:"uncovered,omitempty"`
}

// Author is the call or the hook that a change is charged to.
type Author struct {
	CallID     string `json:"call_id,omitempty" doc:"Absent for hooks."`
	What       string `json:"what" doc:"The call or the hooks, in a line."`
	SubagentID string `json:"subagent_id,omitempty" doc:"The session that made the call, if it is one below this."`
}

// FilesChanged is the data of files.changed.
type FilesChanged struct {
	Author
	Workspace string `json:"workspace"`
	Changes
}

// FilesRestoring is the data of files.restoring.
type FilesRestoring struct {
	Workspace string       `json:"workspace"`
	ToSeq     uint64       `json:"to_seq" doc:"It takes back what the session did at these paths after this event."`
	Changes   []PathChange `json:"changes" doc:"From what is there now to what will be."`
}

// FilesRestored is the data of files.restored.
type FilesRestored struct {
	Files  int         `json:"files" doc:"How many files and links were changed."`
	Failed []Uncovered `json:"failed,omitempty" doc:"The paths that were left as they were, and why."`
}

func (FilesChanged) EventType() string   { return "files.changed" }
func (FilesRestoring) EventType() string { return "files.restoring" }
func (FilesRestored) EventType() string  { return "files.restored" }

// LastTurn stands for the last turn that has not been undone, where a turn's id is asked for.
const LastTurn = "last"

// DiffParams are the parameters of session/diff.
type DiffParams struct {
	SessionRef
	TurnID string `json:"turn_id,omitempty" doc:"Only this turn's changes; last is the last turn. Default: the whole session's."`
	CallID string `json:"call_id,omitempty" doc:"Only this call's changes."`
	Path   string `json:"path,omitempty" doc:"Only this file, as the result names it."`
	Stat   bool   `json:"stat,omitempty" doc:"Leave the patches out."`
	Cursor string `json:"cursor,omitempty" doc:"The next_cursor of the page before."`
	// Worktree is for a patch that must apply to a commit.
	Worktree bool `json:"worktree,omitempty" doc:"Compare the files that were worked on in the session's worktree with its base commit, whoever changed them, and leave out those that git ignores. It works after a discard too."`
}

// Diff is the result of session/diff.
type Diff struct {
	Workspace  string      `json:"workspace"`
	Files      []FileDiff  `json:"files" doc:"By path."`
	Uncovered  []Uncovered `json:"uncovered,omitempty"`
	Base       string      `json:"base,omitempty" doc:"With worktree: the commit that the patches apply to."`
	Ignored    []string    `json:"ignored,omitempty" doc:"With worktree: the files that the session changed and that git ignores."`
	NextCursor string      `json:"next_cursor,omitempty" doc:"Set if the patches of more files follow."`
}

// FileStatus says what became of a file.
type FileStatus string

// What can become of a file.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
	FileRenamed  FileStatus = "renamed"
)

// Values lists the statuses.
func (FileStatus) Values() []string { return []string{"added", "modified", "deleted", "renamed"} }

// FileDiff is the change of one file.
type FileDiff struct {
	Path    string     `json:"path"`
	OldPath string     `json:"old_path,omitempty" doc:"Of a file that was renamed."`
	Status  FileStatus `json:"status"`
	Added   int        `json:"added" doc:"Lines."`
	Removed int        `json:"removed"`
	Binary  bool       `json:"binary,omitempty"`
	// Withheld is for a guarded file, one outside the workspace, and one whose content is gone.
	Withheld string   `json:"withheld,omitempty" doc:"Why there is no patch."`
	Authors  []Author `json:"authors" doc:"The calls that it is charged to. A change made by hand while a command ran cannot be told from the command's."`
	Patch    string   `json:"patch,omitempty" doc:"In git's format, for git apply."`
	Redacted bool     `json:"redacted,omitempty" doc:"A secret in the patch was replaced, so it is not exact and may not apply."`
}

// OnConflict says what a restore does with a file that was changed since in a way that cannot be merged.
type OnConflict string

// By default a conflict changes nothing at all.
const (
	ConflictSkip  OnConflict = "skip"
	ConflictForce OnConflict = "force"
)

// Values lists the choices.
func (OnConflict) Values() []string { return []string{"skip", "force"} }

// RestoreOptions say how files are restored.
type RestoreOptions struct {
	DryRun     bool       `json:"dry_run,omitempty" doc:"Only say what would be done."`
	OnConflict OnConflict `json:"on_conflict,omitempty" doc:"skip leaves such files, and force overwrites them. By default nothing is changed."`
}

// UndoParams are the parameters of session/undo.
type UndoParams struct {
	SessionRef
	TurnID string `json:"turn_id,omitempty" doc:"Take back this turn and all after it. Default: the last."`
	RestoreOptions
}

// RedoParams are the parameters of session/redo.
type RedoParams struct {
	SessionRef
	RestoreOptions
}

// RevertParams are the parameters of session/revert.
type RevertParams struct {
	SessionRef
	Paths  []string `json:"paths,omitempty" doc:"As session/diff names them. For a renamed file, give both."`
	All    bool     `json:"all,omitempty" doc:"Every file, in place of paths."`
	TurnID string   `json:"turn_id,omitempty" doc:"Take back the changes from this turn on; last is the last turn. Default: the whole session's."`
	RestoreOptions
}

// Restore is what an undo, a redo or a revert has done, or would do.
type Restore struct {
	Done      bool           `json:"done" doc:"False after a dry run, and if a conflict kept everything as it was."`
	Checkout  string         `json:"checkout,omitempty" doc:"Set if it is about an apply, whose files are there. The conversation then stays as it is."`
	ToSeq     uint64         `json:"to_seq" doc:"The event that the session goes back to."`
	Prompt    string         `json:"prompt,omitempty" doc:"Of the first turn that an undo takes back."`
	Files     []RestoredFile `json:"files"`
	Conflicts []RestoredFile `json:"conflicts,omitempty" doc:"With force they are among the files too."`
	Uncovered []Uncovered    `json:"uncovered,omitempty" doc:"What cannot be taken back."`
	Failed    []Uncovered    `json:"failed,omitempty" doc:"Files that could not be written, or that changed meanwhile."`
}

// RestoredFile is one file of a Restore.
type RestoredFile struct {
	Path    string     `json:"path"`
	Status  FileStatus `json:"status" doc:"What the restore does to it: added brings a removed file back."`
	Merged  bool       `json:"merged,omitempty" doc:"It keeps changes that someone else has made since."`
	Why     string     `json:"why,omitempty" doc:"Of a conflict."`
	Authors []Author   `json:"authors,omitempty" doc:"The calls whose changes are taken back."`
}

// PromptFilter are the parameters of prompt/list.
type PromptFilter struct {
	SessionID string `json:"session_id,omitempty" doc:"The prompts of this conversation that can be undone."`
	Cwd       string `json:"cwd,omitempty" doc:"Without a session: those of this workspace's recent sessions, each text once. Default: the client's."`
	Limit     int    `json:"limit,omitempty" doc:"Default 200, at most 1000."`
}

// Prompts is the result of prompt/list.
type Prompts struct {
	Prompts []Prompt `json:"prompts" doc:"The newest first."`
}

// Prompt is what a person has typed to begin a turn.
type Prompt struct {
	Text      string    `json:"text"`
	SessionID string    `json:"session_id"`
	TurnID    string    `json:"turn_id"`
	Seq       uint64    `json:"seq" doc:"The event that holds it."`
	Time      time.Time `json:"time"`
}

// The methods about what a session has changed.
var (
	SessionDiff = Method[DiffParams, Diff]{
		Name: "session/diff", Repeatable: true,
		Doc: "Returns what a session and its subagents have changed in the workspace, without what others changed and what was undone. " +
			"It works during a turn too.",
	}
	PromptList = Method[PromptFilter, Prompts]{
		Name: "prompt/list", Repeatable: true,
		Doc: "Lists earlier prompts, to send one again or to undo its turn.",
	}
	SessionUndo = Method[UndoParams, Restore]{
		Name: "session/undo",
		Doc:  "Takes back a turn of an idle session: its files and its part of the conversation. Later changes by others stay.",
	}
	SessionRedo = Method[RedoParams, Restore]{
		Name: "session/redo",
		Doc:  "Takes back the last undo, rewind or revert, unless a turn has followed it.",
	}
	SessionRevert = Method[RevertParams, Restore]{
		Name: "session/revert",
		Doc:  "Takes back what a session did to some files, also during a turn. The conversation stays, and the model is told.",
	}
)
