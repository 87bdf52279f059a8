package enginetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Log is a session.Log in memory. Like the real store, it commits on another goroutine,
// in order, and refuses events that would leave a gap.
type Log struct {
	mu        sync.Mutex
	summaries map[string]api.Session
	events    map[string][][]byte
	owners    map[string][]string
	queue     []func()
	writing   bool
	held      bool
	failure   error
	// Files holds what is derived from the logs. A crash loses it.
	Files DerivedFiles
}

// NewLog returns an empty log.
func NewLog() *Log {
	return &Log{summaries: map[string]api.Session{}, events: map[string][][]byte{}, owners: map[string][]string{}}
}

// Snapshot returns what a crash at this moment would leave.
func (l *Log) Snapshot() *Log {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &Log{summaries: maps.Clone(l.summaries), events: maps.Clone(l.events), owners: maps.Clone(l.owners)}
}

// Fail makes every commit fail with err, until it is called with nil.
func (l *Log) Fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = err
}

// Hold keeps commits from the disk until release is called.
func (l *Log) Hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.held = false
		l.startWriter()
	}
}

// Append implements session.Log.
func (l *Log) Append(summary api.Session, events [][]byte, refs []string, done func(error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = append(l.queue, func() { done(l.commit(summary, events, refs)) })
	l.startWriter()
}

func (l *Log) startWriter() {
	if l.writing {
		return
	}
	l.writing = true
	go func() {
		for next := l.take(); next != nil; next = l.take() {
			next()
		}
	}()
}

func (l *Log) take() func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held || len(l.queue) == 0 {
		l.writing = false
		return nil
	}
	next := l.queue[0]
	l.queue = l.queue[1:]
	return next
}

func (l *Log) commit(summary api.Session, events [][]byte, refs []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return l.failure
	}
	all := slices.Concat(l.events[summary.ID], events)
	if uint64(len(all)) != summary.LastSeq {
		return errors.New("the events would leave a gap")
	}
	l.summaries[summary.ID] = summary
	l.events[summary.ID] = all
	for _, ref := range refs {
		l.owners[ref] = append(slices.Clip(l.owners[ref]), summary.ID)
	}
	return nil
}

// Flush implements session.Log.
func (l *Log) Flush() {}

// Read implements session.Log.
func (l *Log) Read(id string, after uint64, limit int) ([][]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rest := l.events[id][min(int(after), len(l.events[id])):]
	return rest[:min(limit, len(rest))], nil
}

// Find implements session.Log, for ids only.
func (l *Log) Find(id string) (api.Session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	summary, found := l.summaries[id]
	if !found {
		return summary, api.Errorf(api.CodeNotFound, "there is no session %q", id)
	}
	return summary, nil
}

// List implements session.Log. It returns every session in one page, oldest first.
func (l *Log) List(api.ListParams) (api.SessionPage, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var page api.SessionPage
	for _, id := range slices.Sorted(maps.Keys(l.summaries)) {
		page.Sessions = append(page.Sessions, l.summaries[id])
	}
	return page, nil
}

// Active implements session.Log.
func (l *Log) Active() ([]api.Session, error) {
	page, err := l.List(api.ListParams{})
	return slices.DeleteFunc(page.Sessions, func(s api.Session) bool { return s.Status == api.StatusIdle && s.Queued+s.Tasks == 0 }), err
}

// Resumable implements session.Log.
func (l *Log) Resumable() ([]api.Session, error) {
	page, err := l.List(api.ListParams{})
	return slices.DeleteFunc(page.Sessions, func(s api.Session) bool { return !s.Resumes }), err
}

// Owners implements session.Log.
func (l *Log) Owners(ref string) ([]string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.owners[ref], nil
}

// Delete implements session.Log.
func (l *Log) Delete(id string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.summaries, id)
	delete(l.events, id)
	return nil
}

// Share implements session.Log, by copying.
func (l *Log) Share(summary api.Session, source string, refs []string) error {
	shared, _ := l.Read(source, 0, int(summary.LastSeq))
	var events [][]byte
	for _, event := range shared {
		events = append(events, bytes.Replace(event, []byte(source), []byte(summary.ID), 1))
	}
	return l.commit(summary, events, refs)
}

// Derived implements session.Log.
func (l *Log) Derived() session.DerivedFiles { return &l.Files }

// DerivedFiles is a session.DerivedFiles in memory.
type DerivedFiles struct{ byName sync.Map }

// Build implements session.DerivedFiles.
func (*DerivedFiles) Build() string { return "test" }

// Names implements session.DerivedFiles.
func (d *DerivedFiles) Names(id string) (names []string) {
	for key := range d.byName.Range {
		if file := key.([2]string); file[0] == id {
			names = append(names, file[1])
		}
	}
	return names
}

// Get implements session.DerivedFiles.
func (d *DerivedFiles) Get(id, name string) []byte {
	stored, _ := d.byName.Load([2]string{id, name})
	data, _ := stored.([]byte)
	return data
}

// Put implements session.DerivedFiles.
func (d *DerivedFiles) Put(id, name string, data []byte) error {
	d.byName.Store([2]string{id, name}, data)
	return nil
}

// Share implements session.DerivedFiles.
func (d *DerivedFiles) Share(from, to, name string) { _ = d.Put(to, name, d.Get(from, name)) }

// Remove implements session.DerivedFiles.
func (d *DerivedFiles) Remove(id, name string) { d.byName.Delete([2]string{id, name}) }

// Blobs keeps blobs in memory, for sessions and for tools.
type Blobs struct{ byID sync.Map }

// Put implements session.Blobs.
func (b *Blobs) Put(data []byte) (string, error) {
	id := rand.Text()
	b.byID.Store(id, data)
	return id, nil
}

// Open implements session.Blobs.
func (b *Blobs) Open(id string) (io.ReadCloser, error) {
	data, found := b.byID.Load(id)
	if !found {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(data.([]byte))), nil
}

// Create implements tool.Blobs. No output in a direct test is long enough to need it.
func (b *Blobs) Create() (string, io.WriteCloser, error) { return "", nil, errors.ErrUnsupported }

// Path implements tool.Blobs.
func (b *Blobs) Path(id string) string { return "/blobs/" + id }
