package tracker

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// afterlife is how long after its last heartbeat work may still have written: the next beat was
// not yet due, and a command takes a moment to end once the daemon has.
const afterlife = heartbeat + 2*time.Second

const (
	whyLate     = "it was changed after luc had stopped, so what the interrupted call did to it is not known"
	whyNoLedger = "the record of the workspace from before the interrupted call is lost"
)

// Interrupted returns the work that the last daemon began and did not forget, in the order for the log.
// It must be called before any work begins. What it finds stays the same if it is called again.
func (p *Pool) Interrupted(ctx context.Context, settings func(root string) Settings) []workspace.Interrupted {
	names, _ := os.ReadDir(p.markerDir()) // no folder, no markers
	var ended []*recording
	recoveries := map[string]*recovery{}
	for _, name := range names {
		path := filepath.Join(p.markerDir(), name.Name())
		m, lastBeat := readMarker(path)
		if m == nil || name.Name()[0] == '.' { // the work never began, or this is a temporary file
			_ = os.Remove(path)
			continue
		}
		r := &recording{marker: *m, file: &markerFile{path: path}}
		if m.Ended {
			p.hold(path, m.Result)
			ended = append(ended, r)
			continue
		}
		if recoveries[m.Root] == nil {
			recoveries[m.Root] = &recovery{folder: newFolder(p, m.Root)}
		}
		recoveries[m.Root].add(r, lastBeat)
	}
	slices.SortFunc(ended, func(a, b *recording) int { return a.EndedAt.Compare(b.EndedAt) })
	for root, c := range recoveries {
		c.Settings = settings(root)
		ended = append(ended, c.run(ctx)...)
	}
	var found []workspace.Interrupted
	for _, r := range ended {
		forget := func() { p.forget(r.file.path) }
		found = append(found, workspace.Interrupted{Work: r.Work, Workspace: r.Root, Changes: r.Result, Forget: forget})
	}
	return found
}

// recovery ends the interrupted work of one workspace, in a folder that nobody else uses.
type recovery struct {
	*folder
	// started and deadline bound the time in which the work wrote, in nanoseconds.
	started, deadline int64
	// busyLater has the directories that got an entry after the deadline.
	busyLater map[string]bool
}

func (c *recovery) add(r *recording, lastBeat time.Time) {
	r.folder = c.folder
	c.open = append(c.open, r)
	c.deadline = max(c.deadline, lastBeat.Add(afterlife).UnixNano())
	for _, charges := range r.Charges {
		c.charges = max(c.charges, charges[len(charges)-1].Order)
	}
}

// run returns the work, ended. If ctx ends first it returns none, and leaves that for the next daemon.
func (c *recovery) run(ctx context.Context) []*recording {
	defer c.close()
	defer context.AfterFunc(ctx, c.cancel)()
	slices.SortFunc(c.open, func(a, b *recording) int { return a.Started.Compare(b.Started) })
	c.started = c.open[0].Started.Add(-heartbeat).UnixNano() // a file system's clock lags
	suspects := c.loadView()
	for _, r := range c.open {
		maps.Copy(c.entries, r.Named)
	}
	for _, r := range c.open {
		c.coverNewMembers(r)
		suspects = slices.AppendSeq(suspects, maps.Keys(r.Named))
	}
	c.chargeInTime(suspects)
	if ctx.Err() != nil {
		return nil
	}
	work := slices.Clone(c.open)
	for _, r := range work {
		c.finish(r)
		_ = r.save() // the next daemon would only have to look again
	}
	return work
}

// loadView takes the entries from the ledger, and returns the paths that may differ from those.
func (c *recovery) loadView() []string {
	needed := uint64(0)
	for _, r := range c.open {
		needed = max(needed, r.Ledger)
	}
	if needed == 0 {
		return nil
	}
	saved := readLedger(c.pool.ledgerPath(c.root))
	x := index.New(c.root, index.Options{NoEvents: true, Excluded: c.excluded, MaxEntries: indexpool.MaxFiles})
	_, err := x.Update(c.ctx)
	if err != nil || saved.version < needed {
		for _, r := range c.open {
			if r.Ledger != 0 {
				r.uncover("", whyNoLedger)
			}
		}
		return nil
	}
	c.entries = saved.entries
	c.view = &view{index: x, release: x.Close, ledger: newLedger(""), retry: map[string]bool{}, gitMarks: gitMarksOf(x, nil)}
	c.findObjects(saved.sources)

	var suspects []string
	for path, stat := range x.All() {
		e, known := c.entries[path]
		if !e.matches(stat) && (known || !wasHidden(saved, path)) {
			suspects = append(suspects, path)
		}
	}
	for path := range c.entries {
		if !c.isIndexed(path) {
			suspects = append(suspects, path)
		}
	}
	return suspects
}

func (c *recovery) findObjects(origins []origin) {
	if c.Git == nil {
		return
	}
	for _, o := range origins {
		c.view.sources = append(c.view.sources, &source{origin: o, git: *c.Git})
	}
	for _, s := range c.view.sources {
		for path, id := range s.objects(c.ctx) {
			e := c.entries[path]
			if e.Borrowed && sourceOf(c.view.sources, path) == s {
				e.object = id
				c.entries[path] = e
			}
		}
	}
}

// wasHidden reports whether a path may have existed without having an entry.
func wasHidden(saved savedView, path string) bool {
	return saved.ignored[path] || slices.ContainsFunc(ancestors(path), func(dir string) bool {
		e := saved.entries[dir]
		return saved.ignored[dir] || (e.Kind == api.KindDirectory && e.Mode&0o500 != 0o500)
	})
}

// chargeInTime charges the changes that the work can have made, and names the others.
func (c *recovery) chargeInTime(paths []string) {
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return c.holds(path, c.entries[path]) })
	c.busyLater = map[string]bool{}
	late := map[string]bool{}
	for _, path := range paths { // a directory comes before what is in it
		stat, err := c.stat(path)
		if err != nil {
			continue
		}
		writtenInTime := stat.Mtime >= c.started && stat.Mtime <= c.deadline && !stat.IsDir()
		movedInLate := late[filepath.Dir(path)] && stat.Ctime < c.started
		late[path] = (stat.Ctime > c.deadline && !writtenInTime) || movedInLate
		if late[path] {
			c.busyLater[filepath.Dir(path)] = true
		}
	}
	holdsWork := map[string]bool{}
	for _, path := range slices.Backward(paths) {
		isLate, exists := late[path]
		switch {
		case !exists:
			c.chargeRemoval(path)
		case !isLate || (holdsWork[path] && c.entries[path].Kind != api.KindDirectory):
			holdsWork[filepath.Dir(path)] = true
			_ = c.observe(path, 0) // what cannot be saved is among the uncovered
		case c.entries[path].exists() || c.isNamed(path):
			c.uncover(path, whyLate)
		}
	}
}

// chargeRemoval goes by the time of the nearest directory that is left. If that has got an entry
// since, its time says nothing, and the removal is charged as one that someone else may have made.
func (c *recovery) chargeRemoval(path string) {
	dir := filepath.Dir(path)
	stat, err := c.stat(dir)
	for err != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		stat, err = c.stat(dir)
	}
	inTime := stat.Ctime <= c.deadline || c.isNamed(path)
	if !inTime && !c.busyLater[dir] {
		c.uncover(path, whyLate)
		return
	}
	_ = c.observe(path, 0) // what cannot be saved is among the uncovered
	for _, r := range c.open {
		charges := r.Charges[path]
		if !inTime && len(charges) > 0 {
			charges[len(charges)-1].Shared = true
		}
	}
}
