// Package workspace is the contract between the engine and what keeps track of a workspace's
// files. Paths are as api.PathChange has them, unless a comment says otherwise.
package workspace

import (
	"context"

	"github.com/luc-harness/luc/api"
)

// Tracker finds out what changes in one workspace, whichever program does it, and keeps the
// content from before and after. All the sessions in that workspace share what it knows. It
// is safe for concurrent use.
type Tracker interface {
	// Warm starts the first scan, and returns at once.
	Warm()
	// Begin returns once all that the work could destroy is saved, so that its changes can be
	// found after a crash too. It fails if that cannot be done, as on a full disk. In a workspace
	// that is declined, such as the home folder, only the work's own Paths are covered.
	Begin(ctx context.Context, work Work) (Recording, error)
	// States returns what is at some paths now, and keeps that content. A path that cannot be
	// covered, or that lies behind a link, is among the problems instead.
	States(ctx context.Context, paths []string) (states map[string]api.FileState, problems []api.Uncovered, err error)
	// FindBelow returns the first path below a folder that matches, ignored or not, or "". Paths are as in api.PathChange.
	FindBelow(folder string, matches func(path string) bool) string
	// Restore brings each path from Before to After, and may be called again after a crash. It leaves
	// alone a path that is in neither state, and a directory that is not empty, and returns those
	// along with the paths that could not be written. Its changes are charged to no recording.
	Restore(ctx context.Context, changes []api.PathChange) (failed []api.Uncovered)
	// Uncommitted returns the files below some absolute paths whose content no commit has.
	Uncommitted(ctx context.Context, below []string) ([]Uncommitted, error)
}

// Work is a call or a run of hooks that may write.
type Work struct {
	SessionID string
	// Family is the user's session that this one is, or is below.
	Family string
	api.Author
	// Paths are the absolute, resolved paths that it names. They are covered even if they are
	// ignored or outside the workspace.
	Paths []string
	// OnlyPaths says that it writes nothing else, so that no other change is charged to it.
	OnlyPaths bool
}

// Recording is some work under way.
type Recording interface {
	// End returns what has changed since Begin. Whatever goes wrong is among the Uncovered.
	End() api.Changes
	// Forget says that the log has those changes, so that a crash need not find them again.
	Forget()
}

// Interrupted is work that the end of the last daemon cut off, with what it had changed.
type Interrupted struct {
	Work
	Workspace string
	api.Changes
	// Forget is as in Recording.
	Forget func()
}

// Uncommitted is a file that differs from the last commit, or that git does not track.
type Uncommitted struct {
	Path      string
	State     api.FileState
	Untracked bool
	// Staged says that git's index has the file as it is, so that a checkout from there keeps it.
	Staged bool
	// IsCommitted, if set, reports whether a kept content is what the last commit has at the path.
	IsCommitted func(contentID string) bool
}

// Contents keeps the content of files, compressed and encrypted. Equal content has an equal id.
type Contents interface {
	Read(id string) ([]byte, error)
	Put(content []byte) (id string, err error)
	// Sync returns once all that was put is safe on the disk.
	Sync() error
}

// Version is one side of a change to a file, with its content.
type Version struct {
	Path string
	api.FileState
	Data []byte
}

// Differ compares and merges the content of files.
type Differ interface {
	// Diff fills in a FileDiff's paths, status and counts, and with patch its Patch. One of
	// the versions may not exist, and neither is a directory.
	Diff(before, after Version, patch bool) api.FileDiff
	// Merge applies the change from base to theirs to ours. It fails if they overlap, or are not text.
	Merge(base, ours, theirs []byte) (merged []byte, ok bool)
	// MergeMarked is like Merge, but puts changes that overlap between git's conflict markers.
	MergeMarked(base, ours, theirs []byte, oursLabel, theirsLabel string) (merged []byte, isText bool)
}
