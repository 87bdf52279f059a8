package tracker

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/workspace/index"
)

// view is what a scan of the whole workspace adds to the entries.
type view struct {
	index *index.Index
	// release closes the index.
	release func()
	sources []*source
	ledger  *ledger
	// ignored has the paths that the index has as Ignored, and whether only work has written them.
	ignored map[string]bool
	// retry has the paths whose content could not be kept, and may be at the next try.
	retry map[string]bool
	// copied is the sum of the entries' Copied.
	copied int64
	// gitMarks has a mark for each repository, by its prefix. The map is replaced, and never changed.
	gitMarks map[string]gitMark
	// moved has the objects of the sources whose HEAD has moved, while that is taken in.
	moved map[*source]map[string]string
	// updated and compared are the times of the index's last update, and of its last look at every file.
	updated, compared time.Time
}

func (v *view) close() {
	v.release()
	v.ledger.close()
	for _, s := range v.sources {
		s.stop()
	}
}

// look says how a path is looked at.
type look uint8

const (
	reread      look = 1 << iota // even if its stat data is the same
	ownCopy                      // the entry must not stay borrowed
	adopt                        // it is only new to luc, so that nobody is charged
	beyondLimit                  // it is copied even if the workspace has used up its MaxBytes
)

// catchUpFor takes in the changes so far, as far as they matter to the open work and to r.
func (f *folder) catchUpFor(r *recording) error {
	if r.Work.OnlyPaths && !f.writesAnywhere() {
		return f.observeNamed()
	}
	return f.catchUp(false)
}

// catchUp takes in every change so far, and charges it to the open work. With compare it does not rely on events.
// An error says that some content could not be kept.
func (f *folder) catchUp(compare bool) error {
	v := f.view
	if v == nil {
		return f.observeNamed()
	}
	started := time.Now()
	update := v.index.Update
	if compare {
		update = v.index.Compare
		v.compared = started
	}
	changes, err := update(f.ctx)
	if err != nil {
		f.loseView(err)
		return f.observeNamed()
	}
	v.moved = f.followHeads()
	defer func() { v.moved = nil }()
	for _, path := range slices.Collect(maps.Keys(v.retry)) {
		err = cmp.Or(err, f.observe(path, reread))
	}
	for _, change := range changes {
		err = cmp.Or(err, f.takeIn(change))
	}
	v.updated = started
	return cmp.Or(err, f.observeNamed(), f.copyLeftBehind())
}

// loseView declines a workspace whose index has failed. What became of the files that it had is still found.
func (f *folder) loseView(err error) {
	if f.writesAnywhere() {
		for _, path := range slices.Collect(maps.Keys(f.entries)) {
			_ = f.observe(path, 0) // what cannot be saved is among the uncovered
		}
	}
	if errors.Is(err, index.ErrTooMany) {
		err = tooManyFiles(f.root)
	}
	for _, r := range f.open {
		if !r.Work.OnlyPaths {
			r.uncover("", err.Error())
		}
	}
	f.dropView()
	f.scan.err = err
	f.scan.ended = time.Now()
}

func (f *folder) takeIn(c index.Change) error {
	if c.Was == index.Ignored || c.Is == index.Ignored {
		f.followIgnored(c)
	}
	switch {
	case f.isNamed(c.Path):
		return f.observe(c.Path, reread)
	case c.Was == index.Indexed && c.Is == index.Absent:
		f.observeRemoval(c.Path)
	case c.Was == index.Indexed && c.Is != index.Indexed:
		var err error
		if f.writesAnywhere() {
			err = f.observe(c.Path, 0)
		}
		f.set(c.Path, entry{})
		return err
	case c.Is == index.Indexed && (c.Was == index.Ignored || c.Was == index.Unseen):
		if c.Was == index.Unseen && !c.New.IsDir() && c.New.Ctime > f.view.updated.UnixNano() {
			f.uncover(c.Path, "it was in an ignored folder")
		}
		return f.observe(c.Path, adopt)
	case c.Is == index.Indexed:
		return f.observe(c.Path, reread)
	}
	return nil
}

// observe brings a path's entry up to date, and charges the difference.
func (f *folder) observe(path string, how look) error {
	old := f.entries[path]
	if how&(reread|ownCopy) == 0 && f.holds(path, old) {
		return nil
	}
	now, data := f.read(path)
	isBorrowed := old.Borrowed && now.hasContent() && now.Kind == old.Kind && isObject(data, old.object)
	if isBorrowed && now.Mode == old.Mode && how&ownCopy == 0 {
		now.Borrowed = true
		now.object = old.object
		f.set(path, now)
		return nil
	}
	var takers []*recording
	if how&adopt == 0 {
		takers = f.takers(path)
	}
	if len(takers) == 0 && now.hasContent() && how&ownCopy == 0 && f.borrowAnew(path, now, data) {
		return nil
	}
	if old.Borrowed && !isBorrowed && len(takers) > 0 {
		old = f.fetch(path, old)
	}
	// A file that is covered stays so when it is changed, whatever else has filled the workspace.
	exempt := how&beyondLimit != 0 || f.isNamed(path) || (old.hasContent() && !isBorrowed)
	if now.hasContent() && !exempt && !f.hasRoom(int64(len(data))) {
		now.Why = fmt.Sprintf("the workspace has more than %s of files to copy", sizeText(f.MaxBytes))
	}
	now, err := f.keep(now, data, old.Content)
	if isBorrowed {
		old.Content = now.Content
	}
	f.set(path, now)
	f.charge(takers, path, old, now)
	if f.view != nil && (err != nil || now.Why == whyChanging) {
		f.view.retry[path] = true
	}
	return err
}

// observeRemoval takes the index's word, since a file system that ignores case may still open the old name.
func (f *folder) observeRemoval(path string) {
	old := f.entries[path]
	takers := f.takers(path)
	if old.Borrowed && len(takers) > 0 {
		old = f.fetch(path, old)
	}
	f.set(path, entry{})
	f.charge(takers, path, old, entry{})
}

func (f *folder) hasRoom(size int64) bool {
	return f.view == nil || f.view.copied+size <= f.MaxBytes
}

// borrowAnew sets a borrowed entry, and reports that, if the file is what a checkout has just put there.
func (f *folder) borrowAnew(path string, e entry, data []byte) bool {
	if f.view == nil || f.isNamed(path) {
		return false
	}
	e.Borrowed = true
	e.object = f.view.moved[sourceOf(f.view.sources, path)][path]
	if e.object == "" || !isObject(data, e.object) {
		return false
	}
	f.set(path, e)
	return true
}

// keep stores the content of an entry, if it has any, and returns the entry with its id or with why it has none.
func (f files) keep(e entry, data []byte, previousID string) (entry, error) {
	if !e.hasContent() {
		return e, nil
	}
	id, err := f.contents.PutAfter(data, previousID)
	if err != nil {
		e.Why = "it could not be saved: " + cause(err)
		e.Racy = true
		return e, err
	}
	e.Content = id
	e.Copied = int64(len(data))
	return e, nil
}

// fetch returns a borrowed entry with a copy of its content, or with why that is lost.
func (f *folder) fetch(path string, e entry) entry {
	data, err := sourceOf(f.view.sources, path).read(f.ctx, e.object)
	if err == nil {
		e.Content, err = f.contents.Put(data)
	}
	if err != nil {
		e.Why = "its earlier content was in git, and could not be saved from there: " + cause(err)
	}
	return e
}

func (f *folder) set(path string, e entry) {
	old := f.entries[path]
	if f.view != nil {
		delete(f.view.retry, path)
	}
	if e == old {
		return
	}
	if e.exists() {
		f.entries[path] = e
	} else {
		delete(f.entries, path)
	}
	if f.view != nil {
		f.view.copied += e.Copied - old.Copied
		f.view.ledger.note(path)
	}
	for _, r := range f.open {
		if r.covers(path) {
			r.Named[path] = e
			r.unsaved = true
		}
	}
}
