package proc

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
)

var errNamespacesClosed = errors.New("the sandbox ended")

// namespaces is the daemon's handle on the Linux namespaces that a session's sandboxed commands
// share. Their init process starts the supervisors inside, since a Go program cannot enter
// a user namespace. The namespaces last as long as they hold a supervisor.
type namespaces struct {
	session     string
	ready       chan struct{} // closed once initProcess or err is set
	initProcess *supervisorConn
	err         error
	gone        chan struct{} // closed when every process inside is gone

	exchange sync.Mutex // held for an exchange with the init process

	mu     sync.Mutex
	users  int
	closed bool
}

// spawnInNamespaces starts a supervisor in the session's namespaces, and makes them if need be.
func (p *Pool) spawnInNamespaces(session string) (conn *supervisorConn, err error) {
	_, err = p.useNamespaces(session, func(ns *namespaces) (err error) {
		conn, err = ns.spawn()
		return err
	})
	return conn, err
}

// useNamespaces joins the session's namespaces and calls use, again with new ones if those had ended.
// If it succeeds, the caller must leave them.
func (p *Pool) useNamespaces(session string, use func(*namespaces) error) (*namespaces, error) {
	for {
		ns, first := p.joinNamespaces(session)
		if first {
			p.openNamespaces(ns)
		}
		<-ns.ready
		if ns.err != nil {
			return nil, ns.err
		}
		err := use(ns)
		if err == nil {
			return ns, nil
		}
		ns.leave()
		if first || !errors.Is(err, errNamespacesClosed) {
			return nil, err
		}
	}
}

// joinNamespaces counts one more user of the session's namespaces. The first user must open them.
func (p *Pool) joinNamespaces(session string) (ns *namespaces, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ns := p.namespaces[session]; ns != nil && ns.join() {
		return ns, false
	}
	p.namespaces[session] = &namespaces{session: session, users: 1, ready: make(chan struct{}), gone: make(chan struct{})}
	return p.namespaces[session], true
}

func (p *Pool) openNamespaces(ns *namespaces) {
	defer close(ns.ready)
	ns.initProcess, ns.err = spawnInit(p.executable)
	p.alive.Go(func() {
		if ns.initProcess != nil {
			ns.initProcess.reap()
		}
		ns.close()
		close(ns.gone)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.namespaces[ns.session] == ns {
			delete(p.namespaces, ns.session)
		}
	})
}

func spawnInit(binary *executable) (initProcess *supervisorConn, err error) {
	err = errors.ErrUnsupported
	for _, attributes := range confine.NamespaceAttempts() {
		initProcess, err = spawn(binary, initFlag, attributes)
		if err == nil {
			return initProcess, nil
		}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return nil, fmt.Errorf("make namespaces: %w", err)
}

func (ns *namespaces) join() bool {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	ns.users++
	return !ns.closed
}

func (ns *namespaces) leave() {
	ns.mu.Lock()
	ns.users--
	last := ns.users == 0
	ns.closed = ns.closed || last
	ns.mu.Unlock()
	if last {
		ns.close()
	}
}

// close makes the init process kill everything inside.
func (ns *namespaces) close() {
	ns.mu.Lock() // joinNamespaces takes it under the pool's lock, so it is never held across a wait
	ns.closed = true
	ns.mu.Unlock()
	if ns.initProcess != nil {
		_ = ns.initProcess.sendWithin(killTimeout, message{kind: requestKill})
		ns.initProcess.Close()
	}
}

func (ns *namespaces) spawn() (*supervisorConn, error) {
	ends, err := socketPair()
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "supervisor socket")
	defer theirs.Close()
	ours, err := newMessageConn(ends[0])
	if err != nil {
		return nil, err
	}
	reply, err := ns.ask(message{kind: requestSupervisor, files: []*os.File{theirs}})
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &supervisorConn{messageConn: ours, pid: int(reply.value), namespaces: ns}, nil
}

// registerPlaceholders tells the init process which placeholders to remove should the daemon die.
func (ns *namespaces) registerPlaceholders(placeholders []string) error {
	if len(placeholders) == 0 {
		return nil
	}
	_, err := ns.ask(message{kind: requestSweep, body: strings.Join(placeholders, "\x00")})
	return err
}

func (ns *namespaces) ask(request message) (reply message, err error) {
	ns.exchange.Lock()
	defer ns.exchange.Unlock()
	err = ns.initProcess.sendWithin(startTimeout, request)
	if err == nil {
		reply, err = ns.initProcess.receiveWithin(startTimeout)
	}
	if err != nil {
		ns.close()
		return reply, fmt.Errorf("%w: %w", errNamespacesClosed, err)
	}
	return reply, reply.failure()
}
