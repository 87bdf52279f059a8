package daemon

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/server"
	"github.com/luc-harness/luc/rpc/wire"
)

// listener owns the socket and the connections on it.
type listener struct {
	services   *services
	options    Options
	places     wire.Places
	socketPath string
	socket     *net.UnixListener
	startedAt  time.Time
	running    sync.WaitGroup
	memory     memoryFreer
	// stop is closed when a stop is decided. No client is admitted after that.
	stop chan struct{}

	mu sync.Mutex
	// conns has the pid of each connection's client.
	conns    map[*server.Conn]int
	lastBusy time.Time
}

func newListener(s *services, o Options, places wire.Places) *listener {
	return &listener{
		services:   s,
		options:    o,
		places:     places,
		socketPath: places.Socket(),
		startedAt:  time.Now().UTC(),
		stop:       make(chan struct{}),
		conns:      map[*server.Conn]int{},
		lastBusy:   time.Now(),
	}
}

// listen replaces whatever is at the socket's path: the lock says that it is ours.
func (l *listener) listen() error {
	if err := wire.MakePrivate(filepath.Dir(l.socketPath)); err != nil {
		return err
	}
	_ = os.Remove(l.socketPath)
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: l.socketPath, Net: "unix"})
	if err != nil {
		return err
	}
	socket.SetUnlinkOnClose(false)
	if err := os.Chmod(l.socketPath, 0o600); err != nil {
		return errors.Join(err, socket.Close())
	}
	l.socket = socket
	l.running.Go(func() { l.accept(socket) })
	return nil
}

func (l *listener) accept(listening *net.UnixListener) {
	for {
		socket, err := listening.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // such as too many open files
			l.services.log.Error().Err(err).Msg("cannot accept a client")
			time.Sleep(100 * time.Millisecond)
		default:
			l.running.Go(func() { l.serveClient(socket) })
		}
	}
}

func (l *listener) serveClient(socket *net.UnixConn) {
	defer socket.Close()
	pid, err := wire.CheckPeer(socket)
	if err != nil {
		l.services.log.Warn().Err(err).Msg("refused a client")
		return
	}
	own := l.services.ownSettings().Limits
	limits := server.Limits{MessageBytes: own.MessageBytes, JSONDepth: own.JSONDepth, QueueBytes: own.ClientQueueBytes}
	conn := server.NewConn(socket, limits, l.services.log)
	conn.Budget = l.services.agents.Memory
	if !l.admit(conn, pid) {
		return
	}
	defer l.dismiss(conn)
	newConnection(l, conn, pid, limits).serve()
}

func (l *listener) admit(conn *server.Conn, pid int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopping() {
		return false
	}
	l.conns[conn] = pid
	return true
}

func (l *listener) dismiss(conn *server.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, conn)
	l.lastBusy = time.Now()
}

func (l *listener) stopping() bool {
	select {
	case <-l.stop:
		return true
	default:
		return false
	}
}

// stopIf decides on a stop if allowed says so. No client can arrive in between.
func (l *listener) stopIf(allowed func() bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopping() && allowed() {
		close(l.stop)
	}
	return l.stopping()
}

// shutDown ends the turns before the connections, so that clients see them end
// and no disconnect cancels one. Clients that are told stay away.
func (l *listener) shutDown(tellClients bool) error {
	l.stopIf(func() bool { return true })
	if l.ownsPlace() {
		_ = os.Remove(l.socketPath)
	}
	_ = l.socket.Close()
	l.mu.Lock()
	conns := slices.Collect(maps.Keys(l.conns))
	l.mu.Unlock()
	for _, conn := range conns {
		if tellClients {
			conn.Outbox.Push(wire.Notice(api.StoppingNotice.Name, []byte("{}")))
		}
	}
	const requestWait = time.Second
	stopWait := 12 * time.Second // less than clients wait before they call a daemon stuck
	if l.options.Embedded {      // its one client waits for the hooks of its session's end
		stopWait = 2 * time.Minute
	}
	var err error
	stopped := finishes(stopWait, func() {
		l.services.scheduler.Close()
		l.services.sessions.Close()
		for _, conn := range conns {
			conn.Close()
		}
		finishes(requestWait, l.running.Wait) // a request that is stuck on a file holds nothing that matters
		err = l.services.close()
	})
	if !stopped {
		return fmt.Errorf("%w within %s; the next daemon settles what it left open", errStuck, stopWait)
	}
	return err
}

var errStuck = errors.New("the daemon did not stop in good order")

// ownsPlace is false once the state folder was deleted, after which the socket's
// path may be another daemon's.
func (l *listener) ownsPlace() bool {
	held, err := l.options.lock.Stat()
	found, foundErr := os.Stat(l.places.Lock())
	return err == nil && foundErr == nil && os.SameFile(held, found)
}

func (l *listener) notices() []string {
	if l.services.store.Repair == "" {
		return nil
	}
	return []string{l.services.store.Repair}
}

func (l *listener) status() api.DaemonState {
	loaded, active := l.services.sessions.Count()
	l.mu.Lock()
	defer l.mu.Unlock()
	return api.DaemonState{
		Running: true, PID: os.Getpid(), Build: l.options.Build, Socket: l.socketPath, StartedAt: l.startedAt,
		Clients: len(l.conns), ActiveSessions: active, LoadedSessions: loaded, Goroutines: runtime.NumGoroutine(), Notices: l.notices(),
	}
}

// startedOnDemand reports whether some client started the daemon in passing. A daemon that
// the user started has its priority and limits on purpose, and its shell's variables.
func (l *listener) startedOnDemand() bool {
	for name := range l.services.variables {
		if name != "PWD" && !wire.DaemonKeeps(name) {
			return false
		}
	}
	return l.options.idleExit
}

// finishes runs fn and reports whether it returned in time.
func finishes(limit time.Duration, fn func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
