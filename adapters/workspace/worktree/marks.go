package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// Mark names a moment at which all that a worktree held existed elsewhere too.
type Mark string

const (
	// Prepared is the end of the set-up. It covers no commit, since a worktree that is made again
	// from its branch starts with commits that may exist nowhere else.
	Prepared Mark = "prepared"
	// Applied is the last apply. It covers nothing that is ignored, since an apply does not carry that over.
	Applied Mark = "applied"
	// copied covers the files that the checkout has copied.
	copied Mark = "copied"
)

// savedState is what a mark covers.
type savedState struct {
	Head     string
	Holdings []holding
}

// MarkSaved notes that what a worktree holds now exists elsewhere, so that Leave does not count it as work.
// It replaces an earlier note of the same mark.
func (g Git) MarkSaved(ctx context.Context, w api.Worktree, mark Mark) error {
	r, err := g.open(w.Path)
	if err != nil {
		return err
	}
	var state savedState
	state.Holdings, err = r.holdings(ctx, "")
	if err == nil && mark != Prepared {
		state.Head, err = r.commit(ctx, "HEAD")
	}
	if err != nil {
		return err
	}
	if mark == Applied {
		state.Holdings = slices.DeleteFunc(state.Holdings, func(h holding) bool { return h.Kind == ignoredPath })
	}
	return r.writeMark(mark, state)
}

// Unmark takes a mark back. It is no error if the mark or the worktree is not there.
func (g Git) Unmark(w api.Worktree, mark Mark) error {
	r, ok := g.rootedAt(w.Path)
	if !ok {
		return nil
	}
	return removeFile(r.markFile(mark))
}

func (r *repository) markFile(mark Mark) string {
	return filepath.Join(r.Dir, "luc-"+string(mark)+".json")
}

func (r *repository) writeMark(mark Mark, state savedState) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return disk.Replace(r.markFile(mark), data, 0o600)
}

// readMarks passes over a mark that cannot be read, so that what it covered counts as work.
func (r *repository) readMarks() (marks []savedState) {
	for _, mark := range []Mark{copied, Prepared, Applied} {
		var state savedState
		data, err := os.ReadFile(r.markFile(mark))
		if err == nil && json.Unmarshal(data, &state) == nil {
			marks = append(marks, state)
		}
	}
	return marks
}

// removeFile removes a file, if it is there.
func removeFile(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
