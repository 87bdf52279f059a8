package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// grace is the time between TERM and KILL.
	grace = 500 * time.Millisecond
	// patience bounds each wait for what KILL does not end: a process of another
	// user, or one stuck in the kernel.
	patience = 2 * time.Second
	// startLimit bounds a start, which can hang on a dead network mount.
	startLimit = 30 * time.Second
)

var (
	errSupervisorLost = errors.New("the process that supervised the command was killed, so the command was ended")
	errUnkillable     = errors.New("the command was killed and has not ended, so it was given up; it may be waiting for a disk or mount that does not answer")
	errEndedAtStart   = errors.New("it was ended before it had started")
	errSlowStart      = fmt.Errorf("it did not start within %v; it or its directory may be on a mount that does not answer", startLimit)
)

// tree is the daemon's view of one program and its descendants.
type tree struct {
	starter
	marker  string
	scratch string
	pid     int
	streams streams

	started chan struct{} // closed when the start has succeeded or failed
	running chan struct{} // gets a token for each saidRunning
	exited  chan struct{} // closed once exit and err are set
	exit    tool.Exit
	err     error
	gone    chan struct{} // closed when no descendant is left

	mu      sync.Mutex
	link    *link // nil once the supervisor may be serving another tree
	givenUp bool
}

// startTree starts the program. The caller runs watch. The pool knows the tree
// from the first, so that a start which hangs can be ended too.
func startTree(s starter, cmd tool.Command) (*tree, error) {
	t := &tree{
		starter: s, marker: markerPrefix + rand.Text(), scratch: cmd.Scratch,
		started: make(chan struct{}), running: make(chan struct{}, 1), exited: make(chan struct{}), gone: make(chan struct{}),
	}
	s.pool.add(t)
	err := t.start(cmd)
	close(t.started)
	if err == nil {
		return t, nil
	}
	t.streams.finish()
	t.finish()
	// After a hang, a look at the directory would hang too.
	answered := !errors.Is(err, errSlowStart) && !errors.Is(err, errEndedAtStart)
	if answered && cmd.Dir != "" && cmd.Dir != cmd.Scratch {
		if _, dirErr := os.Stat(cmd.Dir); dirErr != nil {
			err = fmt.Errorf("working directory: %w", dirErr)
		}
	}
	return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
}

func (t *tree) start(cmd tool.Command) error {
	env := slices.DeleteFunc(slices.Clone(cmd.Env), func(entry string) bool {
		return strings.HasPrefix(entry, markerPrefix) || strings.HasPrefix(entry, TraitsVariable+"=")
	})
	p := program{
		path: cmd.Path, dir: cmd.Dir, umask: int(cmd.Umask), marker: t.marker, scratch: t.scratch,
		traits: tool.Getenv(cmd.Env, TraitsVariable), args: cmd.Args, env: append(env, t.marker),
	}
	if t.confinement != nil {
		p.spec = t.confinement.Spec.Encode()
	}
	request, err := p.encode()
	if err != nil {
		return err
	}
	request.files, err = t.streams.open(cmd)
	defer request.closeFiles()
	if err != nil {
		return err
	}
	if err := t.offer(request, p.traits); err != nil {
		return err
	}
	return t.awaitStart()
}

// offer finds a supervisor that accepts the request, passing over dead ones.
func (t *tree) offer(request message, traits string) error {
	for {
		l, warm, err := t.pool.lease(t.owner.Session, t.confinement.needsRoom(), traits)
		if err != nil {
			return err
		}
		if !t.attach(l) {
			t.pool.giveBack(l)
			return errEndedAtStart
		}
		l.traits = traits
		t.pool.claim(l, claim{owner: t.owner, marker: t.marker})
		if l.room != nil {
			err = l.room.entrust(t.confinement.placeholderPaths())
		}
		if err == nil {
			err = l.sendWithin(startLimit, request)
		}
		if err == nil {
			_, err = l.receiveWithin(startLimit)
		}
		if err == nil {
			return nil
		}
		if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, net.ErrClosed) {
			return t.abortStart(err) // the supervisor is alive and may have the request, so no other gets it
		}
		t.pool.drop(t.detach())
		if !warm {
			return fmt.Errorf("a new supervisor did not answer: %w", err)
		}
	}
}

func (t *tree) awaitStart() error {
	reply, err := t.link.receiveWithin(startLimit)
	if err != nil {
		return t.abortStart(err)
	}
	if err := reply.failure(); err != nil {
		t.pool.giveBack(t.detach())
		return err
	}
	t.pid = int(reply.value)
	t.pool.claim(t.link, claim{owner: t.owner, marker: t.marker, session: t.pid})
	return nil
}

// abortStart sees to it that a program whose start was not confirmed does not run
// later, and explains the error of the link.
func (t *tree) abortStart(cause error) error {
	l := t.detach()
	timedOut := errors.Is(cause, os.ErrDeadlineExceeded)
	ended := errors.Is(cause, net.ErrClosed)
	if l.room == nil && (timedOut || ended) {
		l.killChildren()
	}
	t.killWithout(l, 0)
	switch {
	case timedOut:
		return errSlowStart
	case ended:
		return errEndedAtStart
	}
	return errSupervisorLost
}

// watch follows the supervisor's reports until the tree is gone.
func (t *tree) watch() {
	report, err := t.link.receive()
	for err == nil && report.kind == saidRunning {
		select {
		case t.running <- struct{}{}:
		default:
		}
		report, err = t.link.receive()
	}
	if err != nil {
		t.err = errSupervisorLost
		if errors.Is(err, net.ErrClosed) {
			t.err = errUnkillable
		}
		t.abandon(t.pid)
		close(t.exited)
		return
	}
	t.exit = exitOf(syscall.WaitStatus(report.value))
	if report.kind == saidExitedAll {
		t.pool.giveBack(t.detach()) // before Wait returns, so the next command finds it warm
		t.finish()
		close(t.exited)
		return
	}
	close(t.exited)
	if _, err := t.link.receive(); err != nil {
		t.abandon(0) // the program's pid may be someone else's by now
		return
	}
	t.pool.giveBack(t.detach())
	t.finish()
}

// abandon does the work of a supervisor that was lost.
func (t *tree) abandon(session int) {
	t.killWithout(t.detach(), session)
	removeScratch(t.scratch)
	t.finish()
}

func (t *tree) killWithout(lost *link, session int) {
	lost.Close()
	if lost.room != nil { // a search could miss a process, which would outlive its placeholders
		lost.room.close()
		closesWithin(lost.room.gone, patience)
	} else {
		newLineage(session, t.marker).kill()
	}
	t.pool.drop(lost)
}

// attach reports false if the tree has been given up.
func (t *tree) attach(l *link) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.givenUp {
		t.link = l
	}
	return !t.givenUp
}

func (t *tree) detach() *link {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.link
	t.link = nil
	return l
}

func (t *tree) finish() {
	t.confinement.Release()
	t.pool.remove(t)
	close(t.gone)
}

// end returns when the tree is gone, or has outlasted all that can be done.
func (t *tree) end() {
	if closesWithin(t.started, patience) {
		t.ask(askTerminate)
		if closesWithin(t.gone, grace) {
			return
		}
		t.ask(askKill)
		if closesWithin(t.gone, patience) {
			return
		}
	}
	t.giveUp()
	if !closesWithin(t.gone, 2*patience) { // even the clearing up hangs
		t.pool.remove(t)
	}
}

// giveUp closes the link, upon which whoever reads it does the supervisor's work.
func (t *tree) giveUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.givenUp = true
	if t.link != nil {
		t.link.Close()
	}
}

func (t *tree) ask(request kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.link != nil {
		_ = t.link.sendWithin(patience, message{kind: request}) // watch notices a lost supervisor
	}
}

// hasExited reports whether the program is over, though the news of that may not
// have been read yet.
func (t *tree) hasExited() bool {
	select {
	case <-t.running: // the late answer to an earlier question
	default:
	}
	t.ask(askRunning)
	select {
	case <-t.exited:
		return true
	case <-t.running:
		return false
	case <-time.After(patience):
		return false
	}
}

func (t *tree) PID() int { return t.pid }

func (t *tree) Wait(ctx context.Context) (tool.Exit, error) {
	defer t.streams.finish()
	select {
	case <-t.exited:
		return t.exit, t.err
	case <-ctx.Done():
	}
	if t.hasExited() {
		return t.exit, t.err
	}
	t.end()
	if !closesWithin(t.exited, grace) {
		return tool.Exit{}, ctx.Err()
	}
	return t.exit, ctx.Err()
}

// Exited reports whether a program of this package's has exited. Ask it before
// calling a program timed out: a daemon that was suspended learns of the exit and
// the deadline at once, and the program's own result is then the true one.
func Exited(process tool.Process) bool {
	t, ours := process.(*tree)
	return ours && t.hasExited()
}

// End ends a program of this package's and all its descendants, also those that
// are left after Wait has returned, and returns when they are gone.
func End(process tool.Process) {
	if t, ours := process.(*tree); ours {
		t.end()
	}
}

// exitOf gives a death by signal the code that a shell would.
func exitOf(status syscall.WaitStatus) tool.Exit {
	if !status.Signaled() {
		return tool.Exit{Code: status.ExitStatus()}
	}
	signal := status.Signal()
	return tool.Exit{Code: 128 + int(signal), Signal: cmp.Or(unix.SignalName(signal), signal.String())}
}
