package proc

import (
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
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
	case keepFlag:
		keep()
	}
}

// supervisor runs one program at a time for the daemon.
type supervisor struct {
	daemon wire
	// adopts says that orphans become this process's children, so that the
	// kernel knows the tree. Otherwise lineage has to search for it.
	adopts    bool
	lineage   *lineage      // of the latest program
	empty     chan struct{} // closed when its tree is gone
	signalled chan struct{} // says that the tree is worth a new look

	// mu keeps saidRunning from following the report of the exit.
	mu      sync.Mutex
	running int // the program's pid, until it is reaped
}

// connect takes up the socket to the daemon.
func connect() wire {
	// Only the socket ends a supervisor. Catching signals, unlike ignoring them,
	// also gives children the default for any that the daemon ignored; the Go
	// runtime catches the rest.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM,
		unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	daemon, err := newWire(socketFD)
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
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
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
		case askStart:
			s.start(request)
		case askTerminate:
			s.signal(unix.SIGTERM, unix.SIGCONT) // a stopped process cannot act on TERM
		case askKill:
			s.kill()
		case askRunning:
			s.sayIfRunning()
		}
	}
}

// sayIfRunning asks the system, since this process may have been suspended too
// and not yet have noticed an exit.
func (s *supervisor) sayIfRunning() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == 0 {
		return
	}
	if _, alive := processOf(s.running); alive {
		s.say(saidRunning, 0)
	}
}

func (s *supervisor) setRunning(pid int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = pid
}

// say ignores errors, as serve notices that the daemon is gone.
func (s *supervisor) say(k kind, value uint32) {
	_ = s.daemon.send(message{kind: k, value: value})
}

func (s *supervisor) start(request message) {
	s.say(saidAccepted, 0)
	pid := 0
	p, err := decodeProgram(request)
	if err == nil {
		pid, err = p.startWithScratch(request.files)
	}
	request.closeFiles()
	_ = s.daemon.send(outcome(pid, err))
	if err != nil {
		return
	}
	s.lineage, s.empty = newLineage(pid, p.marker), make(chan struct{})
	s.setRunning(pid)
	go s.watch(pid, p.scratch, s.lineage, s.empty)
}

// start takes the files of an askStart.
func (p program) start(files []*os.File) (pid int, err error) {
	if len(files) == 0 {
		return 0, syscall.EMFILE // the kernel drops what does not fit
	}
	stdio := []uintptr{0, files[0].Fd(), files[0].Fd()} // this process's input is /dev/null
	if len(files) > 1 {
		stdio[2] = files[1].Fd()
	}
	hasInput := len(files) > 2
	if hasInput {
		stdio[0] = files[2].Fd()
	}
	traits, err := decodeTraits(p.traits)
	if err != nil {
		return 0, err
	}
	traits.adoptLimits()
	if p.spec == "" {
		traits.onThread(func() { pid, err = p.fork(stdio) })
		return pid, err
	}
	spec, err := confine.Decode(p.spec)
	if err != nil {
		return 0, err
	}
	err = spec.Run(func() error {
		if !hasInput {
			null, err := os.Open(os.DevNull) // the sandbox's own, whose mode cannot be changed
			if err != nil {
				return err
			}
			defer null.Close()
			stdio[0] = null.Fd()
		}
		traits.adoptScheduling() // this thread ends afterwards
		pid, err = p.fork(stdio)
		return err
	})
	return pid, err
}

func (p program) fork(stdio []uintptr) (pid int, err error) {
	withSignalsUnblocked(func() {
		defer syscall.Umask(syscall.Umask(p.umask))
		pid, err = syscall.ForkExec(p.path, p.args, &syscall.ProcAttr{
			Dir:   p.dir,
			Env:   p.env,
			Files: stdio,
			Sys:   &syscall.SysProcAttr{Setsid: true},
		})
	})
	return pid, err
}

// watch reports the program's exit, then the end of its tree.
func (s *supervisor) watch(pid int, scratch string, l *lineage, empty chan<- struct{}) {
	status := awaitExit(pid)
	s.setRunning(0)
	if !reapChildren(syscall.WNOHANG) && (s.adopts || len(l.members()) == 0) {
		removeScratch(scratch)
		close(empty)
		s.say(saidExitedAll, uint32(status))
		return
	}
	s.say(saidExited, uint32(status))
	reapChildren(0)
	for pause := time.Millisecond; !s.adopts && len(l.members()) > 0; pause = min(2*pause, time.Second) {
		if closesWithin(s.signalled, pause) {
			pause = time.Millisecond
		}
	}
	removeScratch(scratch)
	close(empty)
	s.say(saidEmpty, 0)
}

// awaitExit reaps children until it has reaped pid.
func awaitExit(pid int) (status syscall.WaitStatus) {
	for {
		if reaped, err := syscall.Wait4(-1, &status, 0, nil); reaped == pid || err == syscall.ECHILD {
			return status
		}
	}
}

// reapChildren reaps until no child is left or, with WNOHANG, none is dead.
func reapChildren(options int) (someLeft bool) {
	for {
		if reaped, err := syscall.Wait4(-1, nil, options, nil); reaped == 0 || err == syscall.ECHILD {
			return err == nil
		}
	}
}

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
	signalGroups(s.lineage.members(), signals...)
	select {
	case s.signalled <- struct{}{}:
	default:
	}
}

func (s *supervisor) kill() {
	persist(func(pause time.Duration) bool {
		s.signal(unix.SIGKILL)
		return closesWithin(s.empty, pause)
	})
}
