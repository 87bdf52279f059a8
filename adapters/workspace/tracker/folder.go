package tracker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/engine/workspace"
)

const (
	// declineLife is how long a workspace stays declined before it is scanned again.
	declineLife = 10 * time.Minute
	// compareEvery is how often, at most, the start of a turn looks for the changes that raise no event.
	compareEvery = time.Minute
)

// folder is an open workspace, which all its sessions share.
type folder struct {
	pool *Pool
	// ctx ends when the folder is closed.
	ctx    context.Context
	cancel context.CancelFunc
	// users and lastUsed are guarded by the pool's lock.
	users    int
	lastUsed time.Time
	// warmed says that a scan of the whole workspace has been asked for.
	warmed atomic.Bool

	// mu guards the rest, and is held while files are looked at. The first scan runs without it.
	mu sync.Mutex
	files
	scan *firstScan
	// view is nil until the first scan is over, and if that has declined the workspace.
	view    *view
	entries map[string]entry
	// open has the work under way, oldest first, and ending the one among it that is being ended.
	open   []*recording
	ending *recording
	// restored has the paths whose changes are a restore's own.
	restored map[string]bool
	// charges counts the changes that were charged, which gives their order.
	charges uint64
}

// firstScan is a scan of the whole workspace. Its other fields are set before done is closed.
type firstScan struct {
	settings Settings
	done     chan struct{}
	ended    time.Time
	err      error
}

// declined is the error of a scan that leaves the workspace without checkpoints.
type declined string

func (d declined) Error() string { return string(d) }

func newFolder(p *Pool, root string) *folder {
	ctx, cancel := context.WithCancel(context.Background())
	return &folder{
		pool:    p,
		ctx:     ctx,
		cancel:  cancel,
		files:   files{paths: paths{root, p.options.Excluded}, contents: p.options.Contents},
		entries: map[string]entry{},
	}
}

// lock takes the lock for a call with the given settings. It fails if the folder is closed.
func (f *folder) lock(settings Settings) error {
	f.mu.Lock()
	if f.ctx.Err() != nil {
		f.mu.Unlock()
		return errClosed
	}
	f.Settings = settings
	return nil
}

// lockScanned is lock, once the first scan is over. It returns why the workspace is declined, if it is.
func (f *folder) lockScanned(ctx context.Context, settings Settings) (declined, error) {
	var awaited *firstScan
	for {
		err := f.lock(settings)
		if err != nil {
			return "", err
		}
		if f.scan == nil || (awaited == nil && f.scanIsStale()) {
			f.startScan()
		}
		awaited = f.scan
		if !awaited.ended.IsZero() {
			why, isDeclined := errors.AsType[declined](awaited.err)
			if awaited.err == nil || isDeclined {
				return why, nil
			}
			f.mu.Unlock()
			return "", awaited.err
		}
		f.mu.Unlock()
		select {
		case <-awaited.done:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (f *folder) scanIsStale() bool {
	_, isDeclined := errors.AsType[declined](f.scan.err)
	switch {
	case f.scan.ended.IsZero():
		return false
	case f.scan.err != nil && !isDeclined:
		return true
	case f.writesAnywhere():
		return false
	}
	return !f.scan.settings.scansLike(f.Settings) || (isDeclined && time.Since(f.scan.ended) > declineLife)
}

func (f *folder) startScan() {
	f.dropView()
	scan := &firstScan{settings: f.Settings, done: make(chan struct{})}
	f.scan = scan
	scanner := &scanner{files: f.files, pool: f.pool}
	go func() {
		defer close(scan.done)
		found, entries, err := scanner.run(f.ctx)
		f.mu.Lock()
		defer f.mu.Unlock()
		scan.ended = time.Now()
		scan.err = err
		if err != nil {
			return
		}
		f.view = found
		named := f.entries
		f.entries = entries
		for _, r := range f.open {
			for path := range r.Named {
				f.set(path, named[path])
			}
		}
	}()
}

// dropView forgets all but the paths that open work names.
func (f *folder) dropView() {
	if f.view == nil {
		return
	}
	f.view.close()
	f.view = nil
	maps.DeleteFunc(f.entries, func(path string, _ entry) bool { return !f.isNamed(path) })
}

// writesAnywhere reports whether any open work may write more than its own paths.
func (f *folder) writesAnywhere() bool {
	return slices.ContainsFunc(f.open, func(r *recording) bool { return !r.Work.OnlyPaths })
}

// warm does in advance what the next Begin would have to. That call meets any error again.
func (f *folder) warm(settings Settings) {
	_, err := f.lockScanned(f.ctx, settings)
	if err != nil {
		return
	}
	defer f.mu.Unlock()
	if f.view != nil && f.view.index.HasEvents() && !f.writesAnywhere() {
		_ = f.catchUp(time.Since(f.view.compared) > compareEvery)
		_ = f.save()
	}
}

func (f *folder) begin(ctx context.Context, settings Settings, work workspace.Work) (*recording, error) {
	var why declined
	var err error
	linked := files{paths: f.paths}.hardLinked(work)
	switch {
	case !work.OnlyPaths:
		why, err = f.lockScanned(ctx, settings)
	case len(linked) > 0 && f.warmed.Load():
		_, err = f.lockScanned(ctx, settings)
	default:
		err = f.lock(settings)
	}
	if err != nil {
		return nil, err
	}
	defer f.mu.Unlock()
	r := newRecording(f, work)
	if why != "" {
		r.uncover("", string(why))
	}
	err = f.catchUpFor(r)
	if err == nil {
		err = f.addOtherNames(r, linked)
	}
	if err == nil {
		err = f.pin(r)
	}
	if err == nil {
		err = f.save()
	}
	if err == nil {
		err = r.start()
	}
	if err != nil {
		f.unpin(r)
		return nil, err
	}
	f.open = append(f.open, r)
	return r, nil
}

// save brings the markers and the ledger up to date. The markers come first, so that a crash
// between the two finds a change twice, which recovery allows for, and never misses one.
func (f *folder) save() error {
	var err error
	for _, r := range f.open {
		err = errors.Join(err, r.save())
	}
	if err == nil && f.view != nil {
		err = f.view.ledger.save(f.view, f.entries)
	}
	return err
}

func (f *folder) waitForScan() {
	f.mu.Lock()
	scan := f.scan
	f.mu.Unlock()
	if scan != nil {
		<-scan.done
	}
}

func (f *folder) live() []string {
	f.waitForScan()
	f.mu.Lock()
	defer f.mu.Unlock()
	var ids []string
	for _, e := range f.entries {
		if e.Content != "" {
			ids = append(ids, e.Content)
		}
	}
	for _, r := range f.open {
		for _, charges := range r.Charges {
			for _, c := range charges {
				ids = append(ids, c.Before.Content, c.After.Content)
			}
		}
	}
	return ids
}

func (f *folder) close() {
	f.mu.Lock() // so that an End under way is not cut short
	f.cancel()
	f.mu.Unlock()
	f.waitForScan()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.open {
		r.file.close()
	}
	f.dropView()
}
