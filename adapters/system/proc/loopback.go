package proc

import (
	"context"
	"net"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/engine/tool"
)

// Loopback is the network of a session's namespaces. The daemon reaches it with sockets that
// the init process makes: a socket stays in the network in which it was made, whoever holds it.
// Two values are equal if they stand for the same namespaces.
type Loopback struct{ ns *namespaces }

// ListenInside listens on a free port of a session's loopback, and makes the namespaces if need be.
// They last at least until release is called.
func (p *Pool) ListenInside(session string) (l Loopback, listener net.Listener, release func(), err error) {
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return l, nil, nil, errClosed
	}
	p.alive.Add(1)
	p.mu.Unlock()
	defer p.alive.Done()
	l.ns, err = p.useNamespaces(session, func(ns *namespaces) (err error) {
		listener, err = Loopback{ns}.Listen("127.0.0.1:0")
		return err
	})
	if err != nil {
		return l, nil, nil, err
	}
	return l, listener, l.ns.leave, nil
}

// FindLoopback returns the loopback of a session that has namespaces now.
func (p *Pool) FindLoopback(session string) (Loopback, bool) {
	p.mu.Lock()
	ns := p.namespaces[session]
	p.mu.Unlock()
	if ns == nil {
		return Loopback{}, false
	}
	<-ns.ready
	return Loopback{ns}, ns.err == nil
}

// Listen listens on a TCP address inside.
func (l Loopback) Listen(address string) (net.Listener, error) {
	config := net.ListenConfig{Control: l.moveInside}
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), "tcp", address)
}

// Dialer returns a dialer for TCP addresses inside.
func (l Loopback) Dialer() net.Dialer { return net.Dialer{Control: l.moveInside} }

// moveInside replaces a socket that package net has made, and not yet used, with one from inside.
func (l Loopback) moveInside(network, _ string, socket syscall.RawConn) error {
	family := unix.AF_INET
	if strings.HasSuffix(network, "6") {
		family = unix.AF_INET6
	}
	reply, err := l.ns.ask(message{kind: requestSocket, value: uint32(family)})
	defer reply.closeFiles()
	if err != nil {
		return err
	}
	if len(reply.files) == 0 {
		return syscall.EMFILE // the kernel drops what does not fit
	}
	controlErr := socket.Control(func(fd uintptr) { err = replaceSocket(int(fd), int(reply.files[0].Fd())) })
	if controlErr != nil {
		return controlErr
	}
	return err
}

func replaceSocket(fd, with int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Dup2(with, fd); err != nil {
		return err
	}
	unix.CloseOnExec(fd)
	if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return unix.SetNonblock(fd, true)
}

// socketReport runs in the init process, and answers a requestSocket.
func socketReport(family int) message {
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	report := startReport(0, err)
	if err == nil {
		report.files = []*os.File{os.NewFile(uintptr(fd), "socket")}
	}
	return report
}

// Caller returns the one among some sandboxed programs whose tree made a connection that was accepted
// inside. It returns nil if none of them holds the other end.
func (l Loopback) Caller(conn net.Conn, programs []tool.Process) tool.Process {
	from, isTCP := conn.RemoteAddr().(*net.TCPAddr)
	to, _ := conn.LocalAddr().(*net.TCPAddr)
	if !isTCP {
		return nil
	}
	ancestors, found := ancestry(socketHolder(l.ns.initProcess.pid, from.Port, to.Port))
	for _, program := range programs {
		if t, ours := program.(*tree); ours && found && t.isAncestorIn(ancestors) {
			return program
		}
	}
	return nil
}

// isAncestorIn reports whether the tree's supervisor is among a process's ancestors.
func (t *tree) isAncestorIn(ancestors []int) bool {
	t.mu.Lock()
	conn := t.conn
	t.mu.Unlock()
	return conn != nil && conn.isAncestorIn(ancestors)
}
