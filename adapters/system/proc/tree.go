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
	// gracePeriod is the time between TERM and KILL.
	gracePeriod = 500 * time.Millisecond
	// killTimeout bounds each wait for what KILL does not end: a process of another
	// user, or one stuck in the kernel.
	killTimeout = 2 * time.Second
	// startTimeout bounds a start, which can hang on a dead network mount.
	startTimeout = 30 * time.Second
)

var (
	errSupervisorLost = errors.New("the process that supervised the command was killed, so the command was ended")
	errUnkillable     = errors.New("the command was killed and has not ended, so it was given up; " +
		"it may be waiting for a disk or mount that does not answer")
	errEndedAtStart = errors.New("it was ended before it had started")
	errSlowStart    = fmt.Errorf("it did not start within %v; it or its directory may be on a mount that does not answer", startTimeout)
)

// tree is the daemon's view of one program and its descendants.
type tree struct {
	starter
	marker  string
	scratch string
	pid     int
	streams streams

	started chan struct{} // closed when the start has succeeded or failed
	running chan struct{} // gets a token for each reportRunning
	exited  chan struct{} // closed once exit and err are set
	exit    tool.Exit
	err     error
	gone    chan struct{} // closed when no descendant is left

	mu      sync.Mutex
	conn    *supervisorConn // nil once the supervisor may be serving another tree
	givenUp bool
}

// startTree starts the program. The caller runs watch. The pool knows the tree
// from the first, so that a start which hangs can be ended too.
func startTree(s starter, cmd tool.Command) (*tree, error) {
	t := &tree{
		starter: s,
		marker:  markerPrefix + rand.Text(),
		scratch: cmd.Scratch,
		started: make(chan struct{}),
		running: make(chan struct{}, 1),
		exited:  make(chan struct{}),
		gone:    make(chan struct{}),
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
		path:       cmd.Path,
		args:       cmd.Args,
		env:        append(env, t.marker),
		dir:        cmd.Dir,
		umask:      int(cmd.Umask),
		marker:     t.marker,
		scratch:    t.scratch,
		holdsLocks: cmd.HoldsLocks,
		traits:     tool.Getenv(cmd.Env, TraitsVariable),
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
	if err := t.sendToSupervisor(request, p.traits); err != nil {
		return err
	}
	return t.awaitStart()
}

// sendToSupervisor finds a supervisor that accepts the request, passing over dead ones.
func (t *tree) sendToSupervisor(request message, traits string) error {
	for {
		conn, warm, err := t.pool.lease(t.owner.Session, t.confinement.needsNamespaces(), traits)
		if err != nil {
			return err
		}
		if !t.attach(conn) {
			t.pool.release(conn)
			return errEndedAtStart
		}
		conn.traits = traits
		t.pool.assign(conn, assignment{owner: t.owner, marker: t.marker})
		err = t.send(conn, request)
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

// send returns nil once the supervisor has accepted the request.
func (t *tree) send(conn *supervisorConn, request message) error {
	if conn.namespaces != nil {
		if err := conn.namespaces.registerPlaceholders(t.confinement.placeholderPaths()); err != nil {
			return err
		}
	}
	if err := conn.sendWithin(startTimeout, request); err != nil {
		return err
	}
	_, err := conn.receiveWithin(startTimeout)
	return err
}

func (t *tree) awaitStart() error {
	reply, err := t.conn.receiveWithin(startTimeout)
	if err != nil {
		return t.abortStart(err)
	}
	if err := reply.failure(); err != nil {
		t.pool.release(t.detach())
		return err
	}
	t.pid = int(reply.value)
	t.pool.assign(t.conn, assignment{owner: t.owner, marker: t.marker, session: t.pid})
	return nil
}

// abortStart sees to it that a program whose start was not confirmed does not run
// later, and explains the error of the connection.
func (t *tree) abortStart(cause error) error {
	conn := t.detach()
	timedOut := errors.Is(cause, os.ErrDeadlineExceeded)
	ended := errors.Is(cause, net.ErrClosed)
	if conn.namespaces == nil && (timedOut || ended) {
		conn.killChildren()
	}
	t.killWithoutSupervisor(conn, 0)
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
	report, err := t.conn.receive()
	for err == nil && report.kind == reportRunning {
		select {
		case t.running <- struct{}{}:
		default:
		}
		report, err = t.conn.receive()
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
	if report.kind == reportExitedAll {
		t.pool.release(t.detach()) // before Wait returns, so the next command finds it warm
		t.finish()
		close(t.exited)
		return
	}
	close(t.exited)
	if _, err := t.conn.receive(); err != nil {
		t.abandon(0) // the program's pid may be someone else's by now
		return
	}
	t.pool.release(t.detach())
	t.finish()
}

// abandon does the work of a supervisor that was lost.
func (t *tree) abandon(session int) {
	t.killWithoutSupervisor(t.detach(), session)
	removeScratch(t.scratch)
	t.finish()
}

// killWithoutSupervisor ends the tree from the daemon. session is the program's, or 0 if that is unknown.
func (t *tree) killWithoutSupervisor(lost *supervisorConn, session int) {
	lost.Close()
	if lost.namespaces != nil { // a search could miss a process, which would outlive its placeholders
		lost.namespaces.close()
		closesWithin(lost.namespaces.gone, killTimeout)
	} else {
		newTreeFinder(session, t.marker).kill()
	}
	t.pool.drop(lost)
}

// attach reports false if the tree has been given up.
func (t *tree) attach(conn *supervisorConn) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.givenUp {
		t.conn = conn
	}
	return !t.givenUp
}

func (t *tree) detach() *supervisorConn {
	t.mu.Lock()
	defer t.mu.Unlock()
	conn := t.conn
	t.conn = nil
	return conn
}

func (t *tree) finish() {
	if t.ended != nil {
		t.ended()
	}
	t.confinement.Release()
	t.pool.remove(t)
	close(t.gone)
}

// end returns when the tree is gone, or has outlasted all that can be done.
func (t *tree) end() {
	if closesWithin(t.started, killTimeout) {
		t.ask(requestTerminate)
		if closesWithin(t.gone, gracePeriod) {
			return
		}
		t.ask(requestKill)
		if closesWithin(t.gone, killTimeout) {
			return
		}
	}
	t.giveUp()
	if !closesWithin(t.gone, 2*killTimeout) { // even the clearing up hangs
		t.pool.remove(t)
	}
}

// giveUp closes the connection. The goroutine that reads it then does the supervisor's work.
func (t *tree) giveUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.givenUp = true
	if t.conn != nil {
		t.conn.Close()
	}
}

func (t *tree) ask(request kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.conn != nil {
		_ = t.conn.sendWithin(killTimeout, message{kind: request}) // watch notices a lost supervisor
	}
}

// hasExited reports whether the program is over, though the news of that may not
// have been read yet.
func (t *tree) hasExited() bool {
	select {
	case <-t.running: // the late answer to an earlier question
	default:
	}
	t.ask(requestRunning)
	select {
	case <-t.exited:
		return true
	case <-t.running:
		return false
	case <-time.After(killTimeout):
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
	if !closesWithin(t.exited, gracePeriod) {
		return tool.Exit{}, ctx.Err()
	}
	return t.exit, ctx.Err()
}

// Exited reports whether a program that a Pool started has exited. Ask it before
// calling a program timed out: a daemon that was suspended learns of the exit and
// the deadline at once, and the program's own result is then the true one.
func Exited(process tool.Process) bool {
	t, ours := process.(*tree)
	return ours && t.hasExited()
}

// End ends a program that a Pool started and all its descendants, also those that
// are left after Wait has returned, and returns when they are gone.
func End(process tool.Process) {
	if t, ours := process.(*tree); ours {
		t.end()
	}
}

// LeftProcesses reports whether a program that a Pool started, and that has exited, has
// descendants that are not about to follow it.
func LeftProcesses(process tool.Process) bool {
	const stragglers = 20 * time.Millisecond
	t, ours := process.(*tree)
	return ours && !closesWithin(t.gone, stragglers)
}

// Keep makes a program that a Pool started its session's, so that it does not end with its turn.
func Keep(process tool.Process) {
	t, ours := process.(*tree)
	if !ours {
		return
	}
	t.pool.mu.Lock()
	defer t.pool.mu.Unlock()
	if owner, alive := t.pool.trees[t]; alive {
		owner.Turn = ""
		t.pool.trees[t] = owner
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
