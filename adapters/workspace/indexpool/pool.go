// Package indexpool holds the file index and the trigram filters of each open workspace, for checkpoints and searches.
//
// A workspace has at most one index. While checkpoints have claimed it, only they update it, since they must
// learn of every change. Otherwise the pool keeps one for searches, which it updates in the background.
package indexpool

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/trigram"
)

// The most files, links and directories that an indexed workspace may have.
const (
	MaxFiles           = 1_000_000
	MaxFilesWithoutGit = 100_000
)

// MaxEntries returns the one of those limits that holds for a workspace.
func MaxEntries(root string) int {
	_, err := os.Lstat(root + "/.git")
	if err != nil {
		return MaxFilesWithoutGit
	}
	return MaxFiles
}

// Options are the same for all workspaces.
type Options struct {
	// NoEvents and Excluded are those of each index.
	NoEvents bool
	Excluded []string
	// Eager indexes and filters even a small workspace, and files that were written a moment ago.
	Eager bool
}

// Pool holds the open workspaces of a daemon. It is safe for concurrent use.
type Pool struct {
	options Options
	builder *trigram.Builder
	// minEntries is how many entries a search must have listed from the disk for an update to be worth its while.
	minEntries int

	// mu guards the map and each workspace's fields. No file is read under it.
	mu         sync.Mutex
	workspaces map[string]*Workspace
}

// New returns a pool with no open workspace.
func New(options Options) *Pool {
	building := trigram.Options{NoEvents: options.NoEvents}
	p := &Pool{options: options, minEntries: 1, workspaces: map[string]*Workspace{}}
	if !options.Eager {
		p.minEntries = 1000
		building.MinFiles = 1000
		building.Settle = 2 * time.Second
	}
	p.builder = trigram.NewBuilder(building)
	return p
}

// Workspace is what searches use of one workspace. A nil Workspace knows nothing.
type Workspace struct {
	pool     *Pool
	root     string
	searched time.Time
	// claimed is the index that checkpoints use, if they do, and own is the pool's otherwise.
	claimed *index.Index
	own     *ownIndex
	filters *trigram.Store
}

// ownIndex is an index that only searches use. One that failed stays, so that it is not tried at every search.
type ownIndex struct {
	*index.Index
	ctx    context.Context
	cancel context.CancelFunc
	failed bool
	// updated is closed when the update under way ends. It is nil if there is none.
	updated chan struct{}
}

func (p *Pool) openLocked(root string) *Workspace {
	w := p.workspaces[root]
	if w == nil {
		w = &Workspace{pool: p, root: root}
		p.workspaces[root] = w
	}
	return w
}

func (p *Pool) indexOptions(root string) index.Options {
	return index.Options{NoEvents: p.options.NoEvents, Excluded: p.options.Excluded, MaxEntries: MaxEntries(root)}
}

// Claim returns an empty index for checkpoints, which takes the place of any that searches had.
// The caller updates it, and closes it with release.
func (p *Pool) Claim(root string) (x *index.Index, release func()) {
	x = index.New(root, p.indexOptions(root))
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.openLocked(root)
	w.dropOwnLocked()
	w.claimed = x
	return x, func() {
		x.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		if w.claimed == x {
			w.claimed = nil
		}
	}
}

// Workspace returns the workspace at a resolved path, for one search. A nil Pool returns nil.
func (p *Pool) Workspace(root string) *Workspace {
	if p == nil || root == "" {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.openLocked(root)
	w.searched = time.Now()
	if w.filters == nil {
		w.filters = trigram.NewStore(p.builder)
	}
	return w
}

// Trim frees what searches have in the workspaces that have not been searched for some time.
func (p *Pool) Trim(idle time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.workspaces {
		if time.Since(w.searched) >= idle {
			w.freeLocked()
		}
	}
}

// Forget frees what searches have in one workspace.
func (p *Pool) Forget(root string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.openLocked(root).freeLocked()
}

// Close frees what searches have in all workspaces.
func (p *Pool) Close() { p.Trim(0) }

func (w *Workspace) freeLocked() {
	w.dropOwnLocked()
	if w.filters != nil {
		w.filters.Close()
		w.filters = nil
	}
	if w.claimed == nil {
		delete(w.pool.workspaces, w.root)
	}
}

func (w *Workspace) dropOwnLocked() {
	if w.own != nil {
		w.own.cancel()
		go w.own.Close() // the kernel takes its time over the watches
		w.own = nil
	}
}

// Listings returns the directories that need not be read from the disk. It never waits for the index.
func (w *Workspace) Listings() *index.Listings {
	if w == nil {
		return nil
	}
	w.pool.mu.Lock()
	x := w.claimed
	if w.own != nil {
		x = w.own.Index
	}
	w.pool.mu.Unlock()
	if x == nil {
		return nil
	}
	return x.Listings()
}

// Filters returns the workspace's filters, or nil if they have been freed.
func (w *Workspace) Filters() *trigram.Store {
	if w == nil {
		return nil
	}
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	return w.filters
}

// Walked says how many entries a search had to list from the disk. If they were many, the pool's
// own index is made or updated in the background.
func (w *Workspace) Walked(entries int) {
	if w == nil || entries < w.pool.minEntries {
		return
	}
	options := w.pool.indexOptions(w.root)
	options.OnlyListings = true
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	freed := w.filters == nil
	if freed || w.claimed != nil {
		return
	}
	if w.own == nil {
		ctx, cancel := context.WithCancel(context.Background())
		w.own = &ownIndex{Index: index.New(w.root, options), ctx: ctx, cancel: cancel}
	}
	if !w.own.failed && w.own.updated == nil {
		w.own.updated = make(chan struct{})
		go w.pool.update(w.own)
	}
}

func (p *Pool) update(own *ownIndex) {
	_, err := own.Update(own.ctx)
	if err != nil {
		own.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	own.failed = err != nil
	close(own.updated)
	own.updated = nil
}

// Wait returns when the background work that searches have asked for so far has ended.
func (w *Workspace) Wait() {
	var updated chan struct{}
	w.pool.mu.Lock()
	if w.own != nil {
		updated = w.own.updated
	}
	filters := w.filters
	w.pool.mu.Unlock()
	if updated != nil {
		<-updated
	}
	if filters != nil {
		filters.Wait()
	}
}
