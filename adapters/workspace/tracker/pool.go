// Package tracker finds out what work changes in a workspace, and keeps the content from before and after.
//
// It has an entry for each path of the file index, and for each path that open work names. An entry says what
// was at the path when it was last looked at, and has that content safe: as a copy, or borrowed from the tree
// of git's HEAD. Whenever work begins or ends, the paths that have changed are looked at again, and each
// difference is charged to the work that was open meanwhile. A ledger of the entries, and a marker for each
// open work, let the next daemon do the same after a crash.
package tracker

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/content"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/engine/workspace"
)

// ledgerLife is how long the ledger of a workspace that is not used stays on the disk.
const ledgerLife = 30 * 24 * time.Hour

var errClosed = errors.New("the daemon is stopping")

// Options are the same for all workspaces.
type Options struct {
	// Dir is a private folder. It is made when it is needed.
	Dir      string
	Contents *content.Store
	// Indexes has each workspace's index, which searches read too.
	Indexes *indexpool.Pool
	// Excluded are resolved folders that are never covered, except for a workspace that lies inside one.
	// Indexes must exclude the same.
	Excluded []string
}

// Settings are those of one turn.
type Settings struct {
	// Git is nil if git must not run in the workspace. One of its processes outlives the turn.
	Git *gitcmd.Git
	// Home is the user's resolved home folder.
	Home string
	// MaxFileBytes bounds a file that is covered, and MaxBytes the files of a workspace that have to be copied.
	MaxFileBytes, MaxBytes int64
}

// scansLike reports whether a scan with either settings gives the same.
func (s Settings) scansLike(other Settings) bool {
	if (s.Git == nil) != (other.Git == nil) {
		return false
	}
	other.Git = s.Git
	return s == other
}

// Pool holds the open workspaces of a daemon.
type Pool struct {
	options Options
	files   *disk.Files

	mu      sync.Mutex
	folders map[string]*folder
	// unlogged has the content ids of work that has ended and is not yet forgotten, by the path of its marker.
	unlogged map[string][]string
	closed   bool
}

// NewPool returns a pool with no open workspace. It first removes the temporary files of a restore that was killed.
func NewPool(options Options) *Pool {
	return &Pool{
		options:  options,
		files:    disk.OpenFiles(filepath.Join(options.Dir, "writing")),
		folders:  map[string]*folder{},
		unlogged: map[string][]string{},
	}
}

// For returns the tracker of the workspace at a resolved path. It stays usable after Trim.
func (p *Pool) For(root string, settings Settings) workspace.Tracker {
	return handle{pool: p, root: root, settings: settings}
}

// acquire returns a workspace's folder, which stays open until release.
func (p *Pool) acquire(root string) (*folder, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	f := p.folders[root]
	if f == nil {
		f = newFolder(p, root)
		p.folders[root] = f
	}
	f.users++
	return f, nil
}

func (p *Pool) release(f *folder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.users--
	f.lastUsed = time.Now()
}

// Live returns the ids of the content that the open workspaces need. It waits for first scans that are under way.
func (p *Pool) Live() []string {
	p.mu.Lock()
	folders := slices.Collect(maps.Values(p.folders))
	p.mu.Unlock()
	var ids []string
	for _, f := range folders {
		ids = append(ids, f.live()...)
	}
	p.mu.Lock()
	for _, held := range p.unlogged {
		ids = append(ids, held...)
	}
	p.mu.Unlock()
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

// Trim closes the workspaces that have not been used for some time, and removes old ledgers.
func (p *Pool) Trim(idle time.Duration) {
	var unused []*folder
	inUse := map[string]bool{}
	p.mu.Lock()
	for root, f := range p.folders {
		inUse[p.ledgerPath(root)] = true
		if f.users == 0 && time.Since(f.lastUsed) >= idle {
			unused = append(unused, f)
			delete(p.folders, root)
		}
	}
	p.mu.Unlock()
	for _, f := range unused {
		f.close()
	}
	ledgers, _ := os.ReadDir(p.ledgerDir()) // no folder, no ledgers
	for _, ledger := range ledgers {
		path := filepath.Join(p.ledgerDir(), ledger.Name())
		info, err := ledger.Info()
		if err == nil && !inUse[path] && time.Since(info.ModTime()) > ledgerLife {
			_ = os.Remove(path)
		}
	}
}

// Forget closes a workspace that is not in use, as one that is removed, and drops its ledger.
func (p *Pool) Forget(root string) {
	p.mu.Lock()
	f := p.folders[root]
	if f != nil && f.users > 0 {
		p.mu.Unlock()
		return
	}
	delete(p.folders, root)
	p.mu.Unlock()
	if f != nil {
		f.close()
	}
	p.options.Indexes.Forget(root)
	_ = os.Remove(p.ledgerPath(root)) // Trim removes one that stays
}

// Close closes all workspaces. Work that is still open is Interrupted for the next daemon.
func (p *Pool) Close() {
	p.mu.Lock()
	folders := p.folders
	p.folders = nil
	p.closed = true
	p.mu.Unlock()
	for _, f := range folders {
		f.close()
	}
}
