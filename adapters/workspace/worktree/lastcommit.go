package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/engine/workspace"
)

// A commit is made from a scratch index, and the real index is brought in line afterwards. A note in
// the git directory lets a repeat of the request recognise that commit, even if a hook has changed it.
const noteFile = "luc-commit.json"

// commitNote describes the last commit that luc set out to make.
type commitNote struct {
	// Request is a digest of the files and the message.
	Request string
	// Parent and AuthorDate tell the commit from one that the user has made since.
	Parent, AuthorDate string
	// Finished says that the index has caught up.
	Finished bool
}

func (r *repository) writeNote(note commitNote) error {
	data, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(r.Dir, noteFile), data, 0o666&^r.Umask)
}

// noteOf returns the note about a commit, or the zero note if luc did not make that commit last.
func (r *repository) noteOf(ctx context.Context, commit string) (commitNote, error) {
	var note commitNote
	data, _ := os.ReadFile(filepath.Join(r.Dir, noteFile)) // there may be none
	if commit == "" || json.Unmarshal(data, &note) != nil {
		return commitNote{}, nil // a broken note is as good as none
	}
	facts, err := r.git(ctx, "log", "-1", "--format=%P,%ad", "--date=raw", commit, "--")
	if facts != note.Parent+","+note.AuthorDate {
		return commitNote{}, err
	}
	return note, nil
}

func digestOf(versions map[string]workspace.Version, message string) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", message)
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		v := versions[path]
		fmt.Fprintf(digest, "%q %q %o %x", path, v.Kind, v.Mode, sha256.Sum256(v.Data))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// commitState is what HEAD and the index have.
type commitState struct {
	head        string
	tree, index entries
	// note is set if luc has made HEAD. behind has the sorted paths at which the index has not caught up with that.
	note   commitNote
	behind []string
}

func (s commitState) isPending() bool { return s.note.Request != "" && !s.note.Finished }

func (r *repository) readCommitState(ctx context.Context) (s commitState, err error) {
	s.head, err = r.commit(ctx, "HEAD")
	if err != nil {
		return s, err
	}
	s.tree, err = r.treeEntries(ctx, s.head)
	if err != nil {
		return s, err
	}
	s.index, err = r.indexEntries(ctx, gitcmd.Options{})
	if err != nil {
		return s, err
	}
	s.note, err = r.noteOf(ctx, s.head)
	if err != nil || !s.isPending() {
		return s, err
	}
	before, err := r.treeEntries(ctx, s.note.Parent)
	if err != nil {
		return s, err
	}
	for _, side := range []entries{before, s.tree} {
		for path := range side {
			if before[path].object != s.tree[path].object && s.index[path].object == before[path].object {
				s.behind = append(s.behind, path)
			}
		}
	}
	slices.Sort(s.behind)
	s.behind = slices.Compact(s.behind)
	return s, nil
}

// finishPending brings the index in line with the last commit, if that is luc's, and returns the state afterwards.
func (r *repository) finishPending(ctx context.Context) (commitState, error) {
	s, err := r.readCommitState(ctx)
	if err != nil || !s.isPending() {
		return s, err
	}
	var assumed, skipped []string
	for _, path := range s.behind {
		if s.tree[path].isFile() && s.index[path].assumeUnchanged {
			assumed = append(assumed, path)
		}
		if s.tree[path].isFile() && s.index[path].skipWorktree {
			skipped = append(skipped, path)
		}
	}
	var own gitcmd.Options
	err = r.setEntries(ctx, own, s.behind, s.tree)
	if err == nil {
		err = cmp.Or(r.updateIndex(ctx, own, assumed, "--assume-unchanged"), r.updateIndex(ctx, own, skipped, "--skip-worktree"))
	}
	if err != nil {
		return s, fmt.Errorf("the commit %.12s was made, but git's index does not have it yet; try again: %w", s.head, err)
	}
	if len(s.behind) > 0 {
		_, _ = r.git(ctx, "update-index", "-q", "--refresh") // this only spares the next git command some reading
	}
	s.note.Finished = true
	return s, r.writeNote(s.note)
}
