package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// MaxBatchSize is the most that the files of one UpdateAll may hold together.
const MaxBatchSize = 4 * MaxSize

// Content is what UpdateAll is to leave at a path.
type Content struct {
	// Data is nil for no file.
	Data []byte
	// MovedFrom, if set, is another of the paths. The file gets the mode, owner and extended
	// attributes that the file there has now.
	MovedFrom string
}

// LoadAll is Load for several distinct paths. It refuses two names of one file, since a
// change to one of them would be a change to both.
func LoadAll(paths []string) (map[string][]byte, error) {
	contents := map[string][]byte{}
	names := map[string]string{}
	size := 0
	for _, path := range paths {
		content, err := Load(path)
		if err != nil {
			return nil, err
		}
		size += len(content)
		if size > MaxBatchSize {
			return nil, errors.New("the files hold more than 64 MiB together; change fewer at a time")
		}
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil {
			if other := names[inodeKey(&stat)]; other != "" {
				return nil, fmt.Errorf("%s and %s are the same file; name it once, or rename it with a shell command", other, path)
			}
			names[inodeKey(&stat)] = path
		}
		contents[path] = content
	}
	return contents, nil
}

// UpdateAll is UpdateWith for several distinct paths: it changes all of the files or none.
// change returns a Content for each path. If a write fails, the writes before it are undone.
// If the process is killed among them, the next OpenFiles undoes them.
func (f *Files) UpdateAll(
	ctx context.Context, options Options, paths []string, change func(current map[string][]byte) (map[string]Content, error),
) error {
	unlock, err := f.lockAll(ctx, paths)
	if err != nil {
		return err
	}
	defer unlock()
	current, err := LoadAll(paths)
	if err != nil {
		return err
	}
	next, err := change(current)
	if err != nil {
		return err
	}
	b, err := newBatch(paths, current, next)
	if err != nil {
		return err
	}
	dropNote, err := f.journal.recordBatch(b)
	if err != nil {
		return fmt.Errorf("cannot keep the copies that would undo the change, so nothing was written: %w", err)
	}
	w := writer{options, f.journal}
	for i, s := range b.Steps {
		err = s.do(ctx, w)
		if err == nil {
			continue
		}
		b.Steps = b.Steps[:i]
		undoErr := b.undo(w)
		dropNote()
		if undoErr != nil {
			return fmt.Errorf("%w; these files were changed before that, and could not be put back: %w", err, undoErr)
		}
		return fmt.Errorf("%w; no file was changed", err)
	}
	dropNote()
	return nil
}

// batch is the writes of one UpdateAll, with all that it takes to undo them. The journal stores it.
type batch struct {
	Steps []step
	// NewFolders are those that the writes make.
	NewFolders []string
}

// step changes one file.
type step struct {
	Path          string
	Before, After version
}

// version is what a path holds.
type version struct {
	// Exists tells no file from an empty file, which the journal's encoding would not.
	Exists bool
	Data   []byte
	// Metadata is nil where the file keeps its own, or is new.
	Metadata *metadata
}

func versionOf(data []byte) version { return version{Exists: data != nil, Data: data} }

func (v version) content() []byte {
	if v.Exists && v.Data == nil {
		return []byte{}
	}
	return v.Data
}

// newBatch checks the writes. It puts removals last, so that a moved file is always somewhere.
func newBatch(paths []string, current map[string][]byte, next map[string]Content) (batch, error) {
	var b batch
	var removals []step
	for _, path := range paths {
		wanted := next[path]
		if Same(current[path], wanted.Data) && wanted.MovedFrom == "" {
			continue
		}
		err := CheckWrite(path, wanted.Data)
		s := step{Path: path, Before: versionOf(current[path]), After: versionOf(wanted.Data)}
		if err == nil && wanted.MovedFrom != "" {
			s.After.Metadata, err = readMetadata(wanted.MovedFrom)
		}
		if err == nil && s.Before.Exists && (!s.After.Exists || wanted.MovedFrom != "") {
			s.Before.Metadata, err = readMetadata(path)
		}
		if err != nil {
			return batch{}, err
		}
		if s.After.Exists {
			b.Steps = append(b.Steps, s)
		} else {
			removals = append(removals, s)
		}
		b.NewFolders = append(b.NewFolders, missingFolders(path)...)
	}
	b.Steps = append(b.Steps, removals...)
	slices.Sort(b.NewFolders)
	b.NewFolders = slices.Compact(b.NewFolders)
	return b, nil
}

func missingFolders(path string) (missing []string) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		_, err := os.Lstat(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			return missing
		}
		missing = append(missing, dir)
	}
}

func (s step) do(ctx context.Context, w writer) error {
	// The locks do not bind other programs.
	now, err := Load(s.Path)
	if err != nil {
		return err
	}
	if !Same(now, s.Before.content()) {
		return fmt.Errorf("%s was changed by another program just now", s.Path)
	}
	if s.After.Metadata != nil {
		err = w.create(ctx, s.Path, s.After.content(), s.After.Metadata)
	} else {
		err = w.commit(ctx, s.Path, now, s.After.content())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.Path, err)
	}
	return nil
}

// done reports whether the path holds what the step puts there.
func (s step) done() bool {
	now, err := Load(s.Path)
	return err == nil && Same(now, s.After.content())
}

// undo takes back the steps that are done. A file that holds anything else is untouched, or is someone's later work.
func (b batch) undo(w writer) error {
	var failures []error
	for _, s := range slices.Backward(b.Steps) {
		if !s.done() {
			continue
		}
		if len(failures) > 0 && s.After.Metadata != nil {
			failures = append(failures, fmt.Errorf("%s was kept, since it may be the only copy of a moved file", s.Path))
			continue
		}
		back := step{Path: s.Path, Before: s.After, After: s.Before}
		if err := back.do(context.Background(), w); err != nil {
			failures = append(failures, err)
		}
	}
	for _, folder := range slices.Backward(b.NewFolders) {
		_ = unix.Rmdir(folder) // it stays if it holds anything
	}
	return errors.Join(failures...)
}

// oldFolders returns the folders of the files that were there before. If one of them is
// gone, someone has removed or renamed it, and undoing must not make it again.
func (b batch) oldFolders() (folders []string) {
	for _, s := range b.Steps {
		if s.Before.Exists {
			folders = append(folders, filepath.Dir(s.Path))
		}
	}
	return folders
}
