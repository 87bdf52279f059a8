package tunnel

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/luc-harness/luc/api"
)

// patience is how long a login may take until luc first replies.
const patience = time.Minute

// farewell is how long Close waits for Gone to get through.
const farewell = time.Second

// Link is a running ssh. Should this process die, the end of its input ends the
// far luc, and with that ssh.
type Link struct {
	target   Target
	ssh      *exec.Cmd
	to, from *os.File
	lifeline *os.File // of the guard, if the link has a lease
	in       *bufio.Reader
	exited   chan struct{}
	stderr   lastWords // to be read once it has exited
}

// Open logs in and returns the last Reply. There is a Link only if that is Ready.
func Open(ctx context.Context, t Target, hello Hello, notice func(string)) (*Link, Reply, error) {
	l, err := start(t)
	if err != nil {
		return nil, Reply{}, err
	}
	stop := context.AfterFunc(ctx, func() { _ = l.Close() })
	reply, err := l.greet(hello, notice)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err == nil && reply.Ready && hello.LeaseMS > 0 {
		l.lifeline, err = startGuard(l.to)
	}
	if err != nil || !reply.Ready {
		_ = l.Close()
		return nil, reply, err
	}
	return l, reply, nil
}

func start(t Target) (*Link, error) {
	if err := CheckHost(t.Host); err != nil {
		return nil, err
	}
	stdin, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	from, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, to.Close())
	}
	defer stdout.Close()
	l := &Link{target: t, ssh: exec.Command("ssh", t.arguments()...), to: to, from: from, in: bufio.NewReaderSize(from, 64<<10), exited: make(chan struct{})}
	l.ssh.Env, l.ssh.Stdin, l.ssh.Stdout, l.ssh.Stderr, l.ssh.WaitDelay = t.Environ, stdin, stdout, &l.stderr, 200*time.Millisecond
	// Without the terminal it gets no Ctrl-C, which must travel through it, and no
	// jump host can prompt.
	l.ssh.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := l.ssh.Start(); err != nil {
		_, _ = to.Close(), from.Close()
		return nil, fmt.Errorf("cannot run ssh to reach %s (%w); install the OpenSSH client", t.Host, err)
	}
	go func() {
		_ = l.ssh.Wait() // ProcessState has it
		l.kill()         // what it has started, such as a proxy
		close(l.exited)
	}()
	return l, nil
}

func (l *Link) kill() { _ = syscall.Kill(-l.ssh.Process.Pid, syscall.SIGKILL) }

func (l *Link) greet(hello Hello, notice func(string)) (Reply, error) {
	line, err := api.Encode(hello)
	if err != nil {
		return Reply{}, err
	}
	_ = l.SetDeadline(time.Now().Add(patience))
	_, _ = l.Write(append(line, '\n')) // reading meets the failure too
	for {
		reply, err := readReply(l.in)
		if errors.Is(err, io.EOF) {
			return reply, l.failure()
		}
		if err != nil {
			_ = l.Close()
			return reply, fmt.Errorf("luc on %s does not answer (%w)%s; see that `ssh %[1]s luc --version` works", l.target.Host, err, l.stderr.aside())
		}
		_ = l.SetDeadline(time.Time{})
		if reply.Notice != "" {
			notice(reply.Notice)
		}
		if reply.Error != nil {
			return reply, api.Errorf(reply.Error.Code, "on %s: %s", l.target.Host, reply.Error.Message)
		}
		if reply.Ready || reply.NotRunning {
			return reply, nil
		}
	}
}

// Pipe feeds the command of Hello.Args, copies its output, and closes the link.
// It returns the command's exit code and the end of its stderr.
func (l *Link) Pipe(ctx context.Context, stdin io.Reader, stdout io.Writer) (code int, stderr string, err error) {
	defer l.Close()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	unreadable := make(chan error, 1)
	go func() {
		if _, err := io.Copy(l, stdin); err != nil && !errors.Is(err, syscall.EPIPE) {
			unreadable <- err
		}
		_ = l.to.Close()
	}()
	if _, err := io.Copy(stdout, l); err != nil {
		return 0, "", cmp.Or(context.Cause(ctx), err)
	}
	if code = l.exitCode(); code < 0 || code == sshFailed {
		return 0, "", cmp.Or(context.Cause(ctx), fmt.Errorf("the link to %s was lost%s; the command may or may not have finished there", l.target.Host, l.stderr.aside()))
	}
	select {
	case err = <-unreadable:
	default:
	}
	return code, string(l.stderr), err
}

// exitCode waits for an ssh whose output has ended. It is negative after a signal.
func (l *Link) exitCode() int {
	select {
	case <-l.exited:
	case <-time.After(patience):
		_ = l.Close()
	}
	return l.ssh.ProcessState.ExitCode()
}

func (l *Link) Read(p []byte) (int, error)  { return l.in.Read(p) }
func (l *Link) Write(p []byte) (int, error) { return l.to.Write(p) }

// SetDeadline is as for a net.Conn.
func (l *Link) SetDeadline(t time.Time) error {
	return errors.Join(l.to.SetDeadline(t), l.from.SetDeadline(t))
}

// CloseWrite sends End.
func (l *Link) CloseWrite() error {
	_, err := io.WriteString(l, End+"\n")
	return err
}

// Close ends ssh and returns once it is gone. It may be called again.
func (l *Link) Close() error {
	if l.lifeline != nil && l.lifeline.Close() == nil {
		select {
		case <-l.exited:
		case <-time.After(farewell):
		}
	}
	select {
	case <-l.exited:
	default:
		l.kill()
		<-l.exited
	}
	_, _ = l.to.Close(), l.from.Close()
	return nil
}
