package tracker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// ownerAll is the mode of a directory while it is made and filled.
const ownerAll = 0o700

var errChangedSince = errors.New("it has been changed since")

// restore is Tracker.Restore. It holds the lock, so that no open work sees it half done.
func (f *folder) restore(ctx context.Context, files files, changes []api.PathChange) []api.Uncovered {
	err := f.lock(files.Settings)
	if err != nil {
		return failAll(changes, err)
	}
	defer f.mu.Unlock()
	r := &restorer{files: files, writer: f.pool.files, written: map[string]bool{}}
	_ = os.MkdirAll(f.pool.options.Dir, 0o700) // for the writer's journal, without which it works too
	f.catchUpForOpenWork()
	r.run(ctx, changes)
	f.restored = r.written
	f.catchUpForOpenWork()
	f.restored = nil
	return r.failed
}

// catchUpForOpenWork leaves any error to the next Begin or End, which meets it again.
func (f *folder) catchUpForOpenWork() {
	if len(f.open) > 0 {
		_ = f.catchUp(false)
		_ = f.save()
	}
}

func failAll(changes []api.PathChange, err error) []api.Uncovered {
	var failed []api.Uncovered
	for _, c := range changes {
		failed = append(failed, api.Uncovered{Path: c.Path, Why: cause(err)})
	}
	return failed
}

// restorer carries out one restore.
type restorer struct {
	files
	writer *disk.Files
	// written has the paths that it may have changed.
	written map[string]bool
	failed  []api.Uncovered
}

// step is what is left to do at one path.
type step struct {
	api.PathChange
	path string
	// found is what is there, with its content id.
	found  entry
	failed bool
}

func (r *restorer) run(ctx context.Context, changes []api.PathChange) {
	steps := r.plan(ctx, changes)
	// From here on the store may have the only copy of what was in the workspace.
	err := r.contents.Sync()
	each := func(order func([]*step) iter.Seq2[int, *step], do func(*step) error) {
		for _, s := range order(steps) {
			if !s.failed {
				r.fail(s, cmp.Or(err, ctx.Err()))
			}
			if !s.failed {
				r.written[s.path] = true
				r.fail(s, do(s))
			}
		}
	}
	each(slices.Backward, r.clear)
	each(slices.All, func(s *step) error { return r.put(ctx, s) })
	each(slices.Backward, r.setDirectoryMode)
}

func (r *restorer) fail(s *step, err error) {
	if err != nil {
		s.failed = true
		r.failed = append(r.failed, api.Uncovered{Path: s.Path, Why: cause(err)})
	}
}

// plan returns the steps, each directory before what is in it. It keeps the content that they will replace.
func (r *restorer) plan(ctx context.Context, changes []api.PathChange) []*step {
	byPath := map[string]*step{}
	var names []string
	for _, c := range changes {
		names = append(names, c.Path)
		path, err := r.parse(c.Path)
		s := &step{PathChange: c, path: path}
		r.fail(s, err)
		earlier := byPath[r.absolute(path)]
		switch {
		case err != nil:
		case earlier != nil:
			earlier.After = c.After
		default:
			byPath[r.absolute(path)] = s
		}
	}
	aliases := r.aliases(names)
	var steps []*step
	for _, absolute := range slices.Sorted(maps.Keys(byPath)) {
		s := byPath[absolute]
		r.fail(s, ctx.Err())
		if !s.failed {
			r.fail(s, r.inspect(s, aliases[s.Path]))
		}
		if s.found.FileState != s.After {
			steps = append(steps, s)
		}
	}
	return steps
}

// inspect finds what is at a step's path, and fails unless the step can be taken from there.
func (r *restorer) inspect(s *step, isAlias bool) error {
	found, data := r.read(s.path)
	if isAlias {
		found = entry{}
	}
	if found.Why != "" {
		return errors.New(found.Why)
	}
	if found.hasContent() {
		found.Content = r.contents.ID(data)
	}
	s.found = found
	switch {
	case found.FileState == s.After:
		return nil
	case found.FileState != s.Before && !s.isHalfDone():
		return errChangedSince
	case s.After.Content != "" && !r.contents.Has(s.After.Content):
		return errors.New("its earlier content is no longer kept")
	}
	_, err := r.keep(found, data, "")
	return err
}

// isHalfDone reports whether what was found is what a crash in the middle of the step leaves.
func (s *step) isHalfDone() bool {
	wasDir := s.Before.Kind == api.KindDirectory
	toDir := s.After.Kind == api.KindDirectory
	if !s.found.exists() {
		return wasDir != toDir && s.After.Exists()
	}
	if s.found.Kind != api.KindDirectory {
		return false
	}
	if wasDir {
		return s.found.Mode == s.Before.Mode|ownerAll
	}
	return toDir && s.found.Mode&^unix.S_ISGID == ownerAll
}

// check fails if a file is no longer the one that was inspected and kept.
func (r *restorer) check(s *step) error {
	if r.holds(s.path, s.found) || s.found.Kind == api.KindDirectory {
		return nil
	}
	// Its stat data also changes when another of its names is replaced.
	now, data := r.read(s.path)
	if now.hasContent() {
		now.Content = r.contents.ID(data)
	}
	if now.Why != "" || now.FileState != s.found.FileState {
		return errChangedSince
	}
	return nil
}

// clear removes what is at the path, unless it can stay or be replaced in one step.
func (r *restorer) clear(s *step) error {
	isDir := s.found.Kind == api.KindDirectory
	if !s.found.exists() || (s.After.Exists() && isDir == (s.After.Kind == api.KindDirectory)) {
		return nil
	}
	flags := 0
	if isDir {
		flags = unix.AT_REMOVEDIR
	}
	err := r.check(s)
	if err == nil {
		err = r.inParent(s.path, func(dir int, name string) error { return unix.Unlinkat(dir, name, flags) })
	}
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		return errors.New("the folder has other files in it")
	}
	s.found = entry{}
	return err
}

func (r *restorer) put(ctx context.Context, s *step) error {
	if !s.After.Exists() || s.found.Kind == api.KindDirectory {
		return nil
	}
	err := r.makeParents(s.path)
	if err != nil {
		return err
	}
	if s.After.Kind == api.KindDirectory {
		return r.inParent(s.path, func(dir int, name string) error { return unix.Mkdirat(dir, name, ownerAll) })
	}
	data, err := r.contents.Read(s.After.Content)
	if err == nil {
		err = r.check(s)
	}
	if err != nil {
		return err
	}
	return r.inParent(s.path, func(int, string) error {
		if s.After.Kind == api.KindLink {
			return r.writer.PutLink(r.absolute(s.path), string(data))
		}
		return r.writer.PutFile(ctx, r.absolute(s.path), data, s.After.Mode)
	})
}

// makeParents makes the directories above a path that someone else has removed, but not the workspace itself.
func (r *restorer) makeParents(path string) error {
	absolute := filepath.Dir(r.absolute(path))
	parent := r.relative(absolute)
	stat, err := r.stat(parent)
	switch {
	case (err == nil && stat.IsLink()) || errors.Is(err, disk.ErrRelinked):
		return errors.New(whyBehindLink)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case tool.Within(r.root, absolute):
		return fmt.Errorf("%s no longer exists", absolute)
	}
	err = r.makeParents(parent)
	if err != nil {
		return err
	}
	r.written[parent] = true
	return r.inParent(parent, func(dir int, name string) error { return unix.Mkdirat(dir, name, 0o755) })
}

// inParent opens a path's directory for a change, and makes it writable for that long if need be.
func (r *restorer) inParent(path string, change func(dir int, name string) error) error {
	dir, name, err := r.openParent(path)
	if errors.Is(err, disk.ErrRelinked) {
		return errors.New(whyBehindLink)
	}
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	err = change(dir, name)
	if !errors.Is(err, unix.EACCES) {
		return err
	}
	stat, statErr := index.StatAt(dir, ".")
	mode := stat.Mode & permissionBits
	if statErr != nil || unix.Fchmod(dir, mode|ownerAll) != nil {
		return err
	}
	return errors.Join(change(dir, name), unix.Fchmod(dir, mode))
}

func (r *restorer) setDirectoryMode(s *step) error {
	if s.After.Kind != api.KindDirectory {
		return nil
	}
	dir, name, err := r.openParent(s.path)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	// A directory without permissions cannot be opened, and older kernels cannot chmod without following a link.
	stat, err := index.StatAt(dir, name)
	if err != nil || !stat.IsDir() {
		return cmp.Or(err, errChangedSince)
	}
	return unix.Fchmodat(dir, name, s.After.Mode, 0)
}
