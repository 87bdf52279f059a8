package proc

import (
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	supervisorName = "luc-supervisor"
	// superviseFlag also stops a test binary that forgot to call Supervise from
	// running its tests again.
	superviseFlag = "--supervise"
	socketFD      = 3
)

// Supervise never returns if this process was started as a supervisor. Call it
// first thing in main and TestMain.
func Supervise() {
	if len(os.Args) != 2 || os.Args[0] != supervisorName {
		return
	}
	switch os.Args[1] {
	case superviseFlag:
		supervise(adoptOrphans())
	case initFlag:
		runInit()
	}
}

// supervisor runs one program at a time for the daemon.
type supervisor struct {
	daemon messageConn
	// adopts says that orphans become this process's children, so that the
	// kernel knows the tree. Otherwise finder has to search for it.
	adopts    bool
	finder    *treeFinder   // for the latest program
	empty     chan struct{} // closed when the latest program's tree is gone
	signalled chan struct{} // says that the tree is worth a new look
	// holdsLocks is that of the latest program.
	holdsLocks bool

	// mu keeps reportRunning from following the report of the exit.
	mu      sync.Mutex
	running int // the program's pid, until it is reaped
}

// connect takes up the socket to the daemon.
func connect() messageConn {
	// Only the socket ends a supervisor. Catching signals, unlike ignoring them,
	// also gives children the default for any that the daemon ignored; the Go
	// runtime catches the rest.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM,
		unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	daemon, err := newMessageConn(socketFD)
	if err != nil {
		syscall.Exit(2)
	}
	CloseInherited()
	return daemon
}

func supervise(adopts bool) {
	s := &supervisor{daemon: connect(), adopts: adopts, empty: make(chan struct{}), signalled: make(chan struct{}, 1)}
	close(s.empty)
	s.serve()
	if s.holdsLocks {
		s.letUnlock()
	}
	s.kill()
	syscall.Exit(0) // os.Exit lingers for a second under the race detector
}

// CloseInherited closes the descriptors past stderr that came from the parent.
// Whatever this process opened itself is marked close-on-exec, and stays.
func CloseInherited() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

// serve returns when the daemon is gone.
func (s *supervisor) serve() {
	for {
		request, err := s.daemon.receive()
		if err != nil {
			return
		}
		switch request.kind {
		case requestStart:
			s.start(request)
		case requestTerminate:
			s.signal(unix.SIGTERM, unix.SIGCONT) // a stopped process cannot act on TERM
		case requestKill:
			s.kill()
		case requestRunning:
			s.reportIfRunning()
		}
	}
}

// reportIfRunning asks the system, since this process may have been suspended too
// and not yet have noticed an exit.
func (s *supervisor) reportIfRunning() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == 0 {
		return
	}
	if _, alive := processOf(s.running); alive {
		s.report(reportRunning, 0)
	}
}

func (s *supervisor) setRunning(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = pid
}

// report ignores errors, as serve notices that the daemon is gone.
func (s *supervisor) report(k kind, value uint32) {
	_ = s.daemon.send(message{kind: k, value: value})
}

func (s *supervisor) start(request message) {
	s.report(reportAccepted, 0)
	pid := 0
	p, err := decodeProgram(request)
	if err == nil {
		pid, err = p.startWithScratch(request.files)
	}
	request.closeFiles()
	_ = s.daemon.send(startReport(pid, err))
	if err != nil {
		return
	}
	s.holdsLocks = p.holdsLocks
	s.finder = newTreeFinder(pid, p.marker)
	s.empty = make(chan struct{})
	s.setRunning(pid)
	go s.watch(pid, p.scratch, s.finder, s.empty)
}

// watch reports the program's exit, then the end of its tree.
func (s *supervisor) watch(pid int, scratch string, finder *treeFinder, empty chan<- struct{}) {
	status := awaitExit(pid)
	s.setRunning(0)
	hasOrphans := func() bool { return !s.adopts && len(finder.members()) > 0 }
	hasChildren := reapChildren(syscall.WNOHANG)
	if !hasChildren && !hasOrphans() {
		removeScratch(scratch)
		close(empty)
		s.report(reportExitedAll, uint32(status))
		return
	}
	s.report(reportExited, uint32(status))
	reapChildren(0)
	for pause := time.Millisecond; hasOrphans(); pause = min(2*pause, time.Second) {
		if closesWithin(s.signalled, pause) {
			pause = time.Millisecond
		}
	}
	removeScratch(scratch)
	close(empty)
	s.report(reportEmpty, 0)
}

// awaitExit reaps children until it has reaped pid.
func awaitExit(pid int) (status syscall.WaitStatus) {
	for {
		reaped, err := syscall.Wait4(-1, &status, 0, nil)
		if reaped == pid || err == syscall.ECHILD {
			return status
		}
	}
}

// reapChildren reaps until no child is left or, with WNOHANG, none is dead.
func reapChildren(options int) (someLeft bool) {
	for {
		reaped, err := syscall.Wait4(-1, nil, options, nil)
		if reaped == 0 || err == syscall.ECHILD {
			return err == nil
		}
	}
}

// signal sends the signals to the whole tree, unless it is gone.
func (s *supervisor) signal(signals ...syscall.Signal) {
	select {
	case <-s.empty:
		return
	default:
	}
	if s.adopts {
		signalGroups(descendants(), signals...)
		return
	}
	signalGroups(s.finder.members(), signals...)
	select {
	case s.signalled <- struct{}{}:
	default:
	}
}

// letUnlock gives the tree a chance to remove its lock files. Even TERM leaves one that is just being
// made, so a program that is about to end gets a moment first. That is too short to meet the next daemon's.
func (s *supervisor) letUnlock() {
	const moment = 20 * time.Millisecond
	if !closesWithin(s.empty, moment) {
		s.signal(unix.SIGTERM, unix.SIGCONT)
		closesWithin(s.empty, gracePeriod)
	}
}

func (s *supervisor) kill() {
	retry(func(pause time.Duration) bool {
		s.signal(unix.SIGKILL)
		return closesWithin(s.empty, pause)
	})
}
