package proc

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// supervisorConn is the daemon's connection to one supervisor or init process. Closing it
// makes a supervisor kill its tree and exit.
type supervisorConn struct {
	messageConn
	pid        int         // as numbered inside its namespaces, if it has any
	namespaces *namespaces // nil unless the supervisor serves a sandbox
	leave      sync.Once
	// traits are those that the supervisor has taken on for a program. It cannot shed them.
	traits string
}

// canServe reports whether an idle supervisor suits a command.
func (conn *supervisorConn) canServe(session string, sandboxed bool, traits string) bool {
	if conn.traits != "" && conn.traits != traits {
		return false
	}
	if conn.namespaces == nil {
		return !sandboxed
	}
	return sandboxed && conn.namespaces.session == session
}

// Close may be called more than once.
func (conn *supervisorConn) Close() {
	conn.messageConn.Close()
	if conn.namespaces != nil {
		conn.leave.Do(conn.namespaces.leave)
	}
}

// killChildren frees a supervisor that is stuck in the start of a program. Until
// its exec, that child has no marker by which a search could find it.
func (conn *supervisorConn) killChildren() {
	table := processTable()
	ours := slices.ContainsFunc(table, func(p process) bool { return p.pid == conn.pid && p.parent == os.Getpid() })
	for _, p := range table {
		if ours && p.parent == conn.pid {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
	}
}

// spawn starts a supervisor or an init process. The attributes give it a session of its
// own, so that no signal from a terminal reaches it.
func spawn(binary *executable, flag string, attributes *syscall.SysProcAttr) (conn *supervisorConn, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("start a supervisor: %w", err)
		}
	}()
	path, err := binary.locate()
	if err != nil {
		return nil, err
	}
	ends, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer syscall.Close(ends[1])
	ours, err := newMessageConn(ends[0])
	if err != nil {
		return nil, err
	}
	pid, err := forkSelf(path, flag, uintptr(ends[1]), attributes)
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &supervisorConn{messageConn: ours, pid: pid}, nil
}

// forkSelf runs this program again, with an empty environment and no files but
// its socket.
func forkSelf(path, flag string, socket uintptr, attributes *syscall.SysProcAttr) (pid int, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	return syscall.ForkExec(path, []string{supervisorName, flag}, &syscall.ProcAttr{
		Dir:   "/",
		Files: []uintptr{null.Fd(), null.Fd(), null.Fd(), socketFD: socket},
		Sys:   attributes,
	})
}

// socketPair returns ends that no child inherits: a stray copy would hide the
// daemon's death from the supervisor.
func socketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends, err
}

// reap returns when the supervisor has exited, and wakes it whenever a command
// stops it. A blocking wait would cost a thread for each supervisor, which Go never gives back.
func (conn *supervisorConn) reap() {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGCHLD)
	defer signal.Stop(changed)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(conn.pid, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch {
		case err == syscall.EINTR:
		case err == nil && pid == 0:
			<-changed
		case err != nil || status.Exited() || status.Signaled():
			return
		default:
			_ = syscall.Kill(conn.pid, syscall.SIGCONT)
		}
	}
}
