// Package proc starts every child of the daemon. Each runs under a supervisor,
// a second copy of this program, that ends the child's whole tree on request or
// when the daemon dies.
//
// On Linux a supervisor adopts orphans, so nothing leaves its tree. On macOS it
// searches the process table instead; lineage says what that finds.
package proc

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/luc-harness/luc/engine/tool"
)

// maxIdle is how many supervisors are kept warm.
const maxIdle = 4

var errClosed = errors.New("luc is shutting down and starts no more programs")

// Owner says on whose behalf a program runs.
type Owner struct {
	Session, Turn string
	// Standby marks a server that only waits to be used, and so is no work in progress.
	Standby bool
}

func (o Owner) covers(other Owner) bool {
	return o.Session == other.Session && (o.Turn == "" || o.Turn == other.Turn)
}

// Pool leases a supervisor to each command, and takes it back once the
// command's last descendant is gone. It is safe for concurrent use.
type Pool struct {
	image *image
	flag  string         // what a supervisor is started with
	alive sync.WaitGroup // supervisors not yet reaped

	mu     sync.Mutex
	idle   []*link
	trees  map[*tree]Owner
	claims map[*link]claim
	rooms  map[string]*room // by session
	used   bool             // it has started something
	closed bool
}

// NewPool returns an empty pool. The program must call Supervise. dir is a
// private folder, written only on macOS and only if the binary is deleted or
// replaced while it runs.
func NewPool(dir string) *Pool {
	return &Pool{image: ownImage(dir), flag: superviseFlag, trees: map[*tree]Owner{}, claims: map[*link]claim{}, rooms: map[string]*room{}}
}

// For returns a way to start programs that belong to o.
func (p *Pool) For(o Owner) tool.Processes { return starter{p, o, nil} }

// End ends every tree of that turn, or of the whole session if Turn is empty,
// and returns when they are gone or, after some seconds, given up.
func (p *Pool) End(o Owner) { p.end(o.covers) }

// Busy reports whether any command, or anything it left behind, is alive.
func (p *Pool) Busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(p.trees)), func(o Owner) bool { return !o.Standby })
}

// Trim lets the idle supervisors go.
func (p *Pool) Trim() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, l := range idle {
		l.Close()
	}
}

// Close ends every tree and supervisor and waits for them. Later starts fail.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Trim()
	p.end(func(Owner) bool { return true })

	reaped := make(chan struct{})
	go func() {
		p.alive.Wait()
		close(reaped)
	}()
	closesWithin(reaped, patience)
	p.image.close()
}

func (p *Pool) end(chosen func(Owner) bool) {
	var ending sync.WaitGroup
	p.mu.Lock()
	for t, owner := range p.trees {
		if chosen(owner) {
			ending.Go(t.end)
		}
	}
	p.mu.Unlock()
	ending.Wait()
}

type starter struct {
	pool        *Pool
	owner       Owner
	confinement *Confinement // nil: none
}

func (s starter) Start(cmd tool.Command) (tool.Process, error) {
	t, err := startTree(s, cmd)
	if err != nil {
		return nil, err
	}
	go t.watch()
	return t, nil
}

// add comes before lease, so Close either sees the tree or keeps it from starting.
func (p *Pool) add(t *tree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trees[t] = t.owner
}

func (p *Pool) remove(t *tree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.trees, t)
}

// lease returns a supervisor with no children, which can take on those traits. A
// warm one may have died since its last use.
func (p *Pool) lease(session string, inRoom bool, traits string) (l *link, warm bool, err error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, false, errClosed
	}
	for i, l := range slices.Backward(p.idle) {
		if l.traits != "" && l.traits != traits {
			continue
		}
		if l.room == nil && !inRoom || l.room != nil && inRoom && l.room.session == session {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return l, true, nil
		}
	}
	p.alive.Add(1)
	p.mu.Unlock()

	if inRoom { // its keeper reaps it
		defer p.alive.Done()
		l, err = p.spawnInRoom(session)
		return l, false, err
	}
	l, err = spawn(p.image, p.flag, &syscall.SysProcAttr{Setsid: true})
	if err != nil {
		p.alive.Done()
		return nil, false, err
	}
	go func() {
		defer p.alive.Done()
		l.reap()
	}()
	return l, false, nil
}

// giveBack takes a supervisor that has no children.
func (p *Pool) giveBack(l *link) {
	if spare := p.shelve(l); spare != nil {
		spare.Close() // which may wait for a room's keeper, so not under the lock
	}
}

// shelve keeps a supervisor warm, and returns the one that is now too many, if any.
func (p *Pool) shelve(l *link) (spare *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.claims, l)
	if p.closed {
		return l
	}
	if len(p.idle) == maxIdle {
		spare = p.idle[0]
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.idle = append(p.idle, l)
	return spare
}

func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}
