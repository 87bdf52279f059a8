package sandbox

import (
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/luc-harness/luc/adapters/system/netproxy"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// hostPorts makes ports of this machine's loopback appear on a session's, for programs that
// do not ask a proxy, such as a database client. A port is there while a command that
// may use it is alive.
type hostPorts struct {
	mu    sync.Mutex
	ports map[portKey]*hostPort
}

type portKey struct {
	loopback proc.Loopback
	port     int
}

type hostPort struct {
	target netproxy.Target
	// ready is closed once listeners is set. There are none if a sandboxed server has the port.
	ready     chan struct{}
	listeners []net.Listener
	users     []*portUser // oldest first; under hostPorts.mu
}

// portUser is a command that may use host ports.
type portUser struct {
	proxy   *netproxy.Proxy
	started chan struct{} // closed once process is set, or the start has failed
	process tool.Process
}

// join gives a command some ports until it leaves.
func (h *hostPorts) join(loopback proc.Loopback, user *portUser, targets []netproxy.Target) (leave func()) {
	joined := map[portKey]*hostPort{}
	for _, target := range targets {
		key := portKey{loopback, target.Port}
		if joined[key] != nil {
			continue
		}
		port, first := h.add(key, target, user)
		if first {
			h.listen(key, port)
		}
		<-port.ready
		joined[key] = port
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for key, port := range joined {
			port.users = slices.DeleteFunc(port.users, func(other *portUser) bool { return other == user })
			if len(port.users) > 0 {
				continue
			}
			for _, listener := range port.listeners {
				listener.Close()
			}
			if h.ports[key] == port {
				delete(h.ports, key)
			}
		}
	}
}

func (h *hostPorts) add(key portKey, target netproxy.Target, user *portUser) (port *hostPort, first bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	port = h.ports[key]
	if port == nil {
		first = true
		port = &hostPort{target: target, ready: make(chan struct{})}
		h.ports[key] = port
	}
	port.users = append(port.users, user)
	return port, first
}

func (h *hostPorts) listen(key portKey, port *hostPort) {
	defer close(port.ready)
	for _, address := range netproxy.LoopbackAddresses() {
		listener, err := key.loopback.Listen(netip.AddrPortFrom(address, uint16(key.port)).String())
		if err != nil { // the port is taken, or there is no IPv6
			break
		}
		port.listeners = append(port.listeners, listener)
		go netproxy.Accept(listener, func(conn net.Conn) { h.serve(key, port, conn) })
	}
	if len(port.listeners) == 0 { // the next command tries again
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.ports, key)
	}
}

// serve hands a connection to the proxy of the command that made it. If that cannot be told, as
// when the program has closed its end already, the newest command stands in.
func (h *hostPorts) serve(key portKey, port *hostPort, conn net.Conn) {
	h.mu.Lock()
	users := slices.Clone(port.users)
	h.mu.Unlock()
	if len(users) == 0 {
		conn.Close()
		return
	}
	chosen := users[len(users)-1]
	if len(users) > 1 {
		var programs []tool.Process
		for _, user := range users {
			<-user.started
			programs = append(programs, user.process)
		}
		if caller := key.loopback.Caller(conn, programs); caller != nil {
			chosen = users[slices.Index(programs, caller)]
		}
	}
	chosen.proxy.Carry(conn, port.target)
}

// has reports whether a port of a session's loopback leads to this machine's.
func (h *hostPorts) has(loopback proc.Loopback, port int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ports[portKey{loopback, port}] != nil
}
