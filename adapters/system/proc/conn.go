package proc

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// link is the daemon's hold on one supervisor. Closing it makes the supervisor
// kill its tree and exit.
type link struct {
	wire
	pid   int   // as its room numbers it, if it is in one
	room  *room // nil unless it serves a sandbox
	leave sync.Once
	// traits are those that it has taken on for a program, and cannot shed.
	traits string
}

// Close may be called more than once.
func (l *link) Close() {
	l.wire.Close()
	if l.room != nil {
		l.leave.Do(l.room.leave)
	}
}

// killChildren frees a supervisor that is stuck in the start of a program. Until
// its exec, that child has no marker by which a search could find it.
func (l *link) killChildren() {
	table := processTable()
	ours := slices.ContainsFunc(table, func(p process) bool { return p.pid == l.pid && p.parent == os.Getpid() })
	for _, p := range table {
		if ours && p.parent == l.pid {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
	}
}

// spawn starts a supervisor or a keeper. The attributes give it a session of its
// own, so that no signal from a terminal reaches it.
func spawn(binary *image, flag string, attributes *syscall.SysProcAttr) (l *link, err error) {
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
	ours, err := newWire(ends[0])
	if err != nil {
		return nil, err
	}
	pid, err := forkSelf(path, flag, uintptr(ends[1]), attributes)
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &link{wire: ours, pid: pid}, nil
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
// stops it. A wait that blocks would cost a thread each, which Go never gives back.
func (l *link) reap() {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGCHLD)
	defer signal.Stop(changed)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(l.pid, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch {
		case err == syscall.EINTR:
		case err == nil && pid == 0:
			<-changed
		case err != nil || status.Exited() || status.Signaled():
			return
		default:
			_ = syscall.Kill(l.pid, syscall.SIGCONT)
		}
	}
}
