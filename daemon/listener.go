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

// host owns the socket and the connections on it.
type host struct {
	*services
	options   Options
	places    wire.Places
	socket    string
	startedAt time.Time
	listener  *net.UnixListener
	running   sync.WaitGroup
	sweeper   sweeper
	stop      chan struct{} // closed when a stop is decided; no client is admitted after that

	mu       sync.Mutex
	conns    map[*server.Conn]int // the client's pid
	lastBusy time.Time
}

func newHost(s *services, o Options, places wire.Places) *host {
	return &host{
		services: s, options: o, places: places, socket: places.Socket(), startedAt: time.Now().UTC(), lastBusy: time.Now(),
		stop: make(chan struct{}), conns: map[*server.Conn]int{},
	}
}

// listen replaces whatever is at the socket's path: the lock says that it is ours.
func (h *host) listen() error {
	if err := wire.MakePrivate(filepath.Dir(h.socket)); err != nil {
		return err
	}
	_ = os.Remove(h.socket)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: h.socket, Net: "unix"})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(h.socket, 0o600); err != nil {
		return errors.Join(err, listener.Close())
	}
	h.listener = listener
	h.running.Go(func() { h.accept(listener) })
	return nil
}

func (h *host) accept(listener *net.UnixListener) {
	for {
		socket, err := listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // such as too many open files
			h.log.Error().Err(err).Msg("cannot accept a client")
			time.Sleep(100 * time.Millisecond)
		default:
			h.running.Go(func() { h.serveClient(socket) })
		}
	}
}

func (h *host) serveClient(socket *net.UnixConn) {
	defer socket.Close()
	pid, err := wire.CheckPeer(socket)
	if err != nil {
		h.log.Warn().Err(err).Msg("refused a client")
		return
	}
	own := h.ownSettings().Limits
	limits := server.Limits{MessageBytes: own.MessageBytes, JSONDepth: own.JSONDepth, QueueBytes: own.ClientQueueBytes}
	conn := server.NewConn(socket, limits, h.log)
	conn.Budget = h.memory
	if !h.admit(conn, pid) {
		return
	}
	defer h.dismiss(conn)
	c := newClient(h, conn, pid, limits)
	defer c.close()
	conn.Serve(c.router())
}

func (h *host) admit(conn *server.Conn, pid int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopping() {
		return false
	}
	h.conns[conn] = pid
	return true
}

func (h *host) dismiss(conn *server.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.conns, conn)
	h.lastBusy = time.Now()
}

func (h *host) stopping() bool {
	select {
	case <-h.stop:
		return true
	default:
		return false
	}
}

// stopIf decides on a stop if allowed says so. No client can arrive in between.
func (h *host) stopIf(allowed func() bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.stopping() && allowed() {
		close(h.stop)
	}
	return h.stopping()
}

// shutDown ends the turns before the connections, so that clients see them end
// and no disconnect cancels one. Clients that are told stay away.
func (h *host) shutDown(tellClients bool) error {
	h.stopIf(func() bool { return true })
	if h.ownsPlace() {
		_ = os.Remove(h.socket)
	}
	_ = h.listener.Close()
	h.mu.Lock()
	conns := slices.Collect(maps.Keys(h.conns))
	h.mu.Unlock()
	for _, conn := range conns {
		if tellClients {
			conn.Outbox.Push(wire.Notice(api.StoppingNotice.Name, []byte("{}")))
		}
	}
	const requestWait = time.Second
	stopWait := 12 * time.Second // less than clients wait before they call a daemon stuck
	if h.options.Passing {       // its one client waits for the hooks of its session's end
		stopWait = 2 * time.Minute
	}
	var err error
	stopped := finishes(stopWait, func() {
		h.scheduler.Close()
		h.sessions.Close()
		for _, conn := range conns {
			conn.Close()
		}
		finishes(requestWait, h.running.Wait) // one that is stuck on a file holds nothing that matters
		err = h.close()
	})
	if !stopped {
		return fmt.Errorf("%w within %s; the next daemon settles what it left open", errStuck, stopWait)
	}
	return err
}

var errStuck = errors.New("the daemon did not stop in good order")

// ownsPlace is false once the state folder was deleted, after which the socket's
// path may be another daemon's.
func (h *host) ownsPlace() bool {
	held, err := h.options.lock.Stat()
	found, foundErr := os.Stat(h.places.Lock())
	return err == nil && foundErr == nil && os.SameFile(held, found)
}

func (h *host) notices() []string {
	if h.store.Repair == "" {
		return nil
	}
	return []string{h.store.Repair}
}

func (h *host) status(*server.Call, api.Empty) (api.DaemonState, error) {
	loaded, active := h.sessions.Count()
	h.mu.Lock()
	defer h.mu.Unlock()
	return api.DaemonState{
		Running: true, PID: os.Getpid(), Build: h.options.Build, Socket: h.socket, StartedAt: h.startedAt,
		Clients: len(h.conns), ActiveSessions: active, LoadedSessions: loaded, Goroutines: runtime.NumGoroutine(), Notices: h.notices(),
	}, nil
}
