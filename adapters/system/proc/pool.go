// Package proc starts every child of the daemon. Each runs under a supervisor,
// a second copy of this program, that ends the child's whole tree on request or
// when the daemon dies.
//
// On Linux a supervisor adopts orphans, so nothing leaves its tree. On macOS it
// searches the process table instead; treeFinder says what that finds.
//
// Sandboxed commands on Linux run under supervisors inside their session's namespaces.
// A third kind of copy is the first process there; see runInit.
package proc

import (
	"errors"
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
	executable *executable
	flag       string         // what a supervisor is started with
	alive      sync.WaitGroup // supervisors not yet reaped

	mu          sync.Mutex
	idle        []*supervisorConn
	trees       map[*tree]Owner
	assignments map[*supervisorConn]assignment
	namespaces  map[string]*namespaces // by session
	used        bool                   // the pool has started something
	closed      bool
}

// NewPool returns an empty pool. The program must call Supervise. dir is a
// private folder, written only on macOS and only if the binary is deleted or
// replaced while it runs.
func NewPool(dir string) *Pool {
	return &Pool{
		executable:  ownExecutable(dir),
		flag:        superviseFlag,
		trees:       map[*tree]Owner{},
		assignments: map[*supervisorConn]assignment{},
		namespaces:  map[string]*namespaces{},
	}
}

// For returns a way to start programs that belong to o.
func (p *Pool) For(o Owner) tool.Processes { return starter{pool: p, owner: o} }

// End ends every tree of that turn, or of the whole session if Turn is empty,
// and returns when they are gone or, after some seconds, given up.
func (p *Pool) End(o Owner) { p.end(o.covers) }

// Busy reports whether any command, or anything it left behind, is alive.
func (p *Pool) Busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, owner := range p.trees {
		if !owner.Standby {
			return true
		}
	}
	return false
}

// Trim lets the idle supervisors go.
func (p *Pool) Trim() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, conn := range idle {
		conn.Close()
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
	closesWithin(reaped, killTimeout)
	p.executable.close()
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

// starter is the tool.Processes of one owner.
type starter struct {
	pool        *Pool
	owner       Owner
	confinement *Confinement // nil outside the sandbox
	ended       func()       // nil outside the sandbox
}

func (s starter) Start(cmd tool.Command) (tool.Process, error) {
	t, err := startTree(s, cmd)
	if err != nil {
		return nil, err
	}
	go t.watch()
	return t, nil
}

// add must be called before lease, so that Close either sees the tree or keeps it from starting.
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

// lease returns a supervisor with no children, which can take on the given traits. A warm
// supervisor has been used before, and may have died since.
func (p *Pool) lease(session string, sandboxed bool, traits string) (conn *supervisorConn, warm bool, err error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, false, errClosed
	}
	for i, conn := range slices.Backward(p.idle) {
		if conn.canServe(session, sandboxed, traits) {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return conn, true, nil
		}
	}
	p.alive.Add(1)
	p.mu.Unlock()

	if sandboxed { // the init process reaps this supervisor
		defer p.alive.Done()
		conn, err = p.spawnInNamespaces(session)
		return conn, false, err
	}
	conn, err = spawn(p.executable, p.flag, &syscall.SysProcAttr{Setsid: true})
	if err != nil {
		p.alive.Done()
		return nil, false, err
	}
	go func() {
		defer p.alive.Done()
		conn.reap()
	}()
	return conn, false, nil
}

// release takes back a supervisor that has no children.
func (p *Pool) release(conn *supervisorConn) {
	if spare := p.addIdle(conn); spare != nil {
		spare.Close() // this may wait for an init process, so it is not done under the lock
	}
}

// shelve keeps a supervisor warm, and returns a supervisor to close if there are now too many.
func (p *Pool) addIdle(conn *supervisorConn) (spare *supervisorConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.assignments, conn)
	if p.closed {
		return conn
	}
	if len(p.idle) == maxIdle {
		spare = p.idle[0]
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.idle = append(p.idle, conn)
	return spare
}

// closesWithin reports whether a receive from c succeeds within the limit.
func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}
