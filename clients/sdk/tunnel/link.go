package tunnel

import (
	"bufio"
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

const (
	// loginTimeout is how long a login may take until the remote luc first replies.
	loginTimeout = time.Minute
	// exitTimeout is how long ssh may run on after its output has ended.
	exitTimeout = time.Minute
	// goneTimeout is how long Close waits for the line Gone to get through.
	goneTimeout = time.Second
)

// Link is a running ssh. If this process dies, the input of ssh ends. That ends the
// remote luc, and ssh with it.
type Link struct {
	target Target
	ssh    *exec.Cmd
	stdin  *os.File
	stdout *os.File
	// reader buffers stdout.
	reader *bufio.Reader
	// exited is closed once ssh has ended. Only then may stderr be read.
	exited chan struct{}
	stderr tailWriter
	// guardTrigger is the file that startGuard returned. It is nil unless the link has a lease.
	guardTrigger *os.File
}

// Open logs in and returns the last Reply. It returns a Link only if that Reply is Ready.
func Open(ctx context.Context, t Target, hello Hello, notice func(string)) (*Link, Reply, error) {
	l, err := startSSH(t)
	if err != nil {
		return nil, Reply{}, err
	}
	stop := context.AfterFunc(ctx, func() { _ = l.Close() })
	reply, err := l.handshake(hello, notice)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err == nil && reply.Ready && hello.LeaseMS > 0 {
		l.guardTrigger, err = startGuard(l.stdin)
	}
	if err != nil || !reply.Ready {
		_ = l.Close()
		return nil, reply, err
	}
	return l, reply, nil
}

func startSSH(t Target) (*Link, error) {
	if err := CheckHost(t.Host); err != nil {
		return nil, err
	}
	childStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdin.Close()
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childStdout.Close()

	l := &Link{
		target: t,
		ssh:    exec.Command("ssh", t.sshArgs()...),
		stdin:  stdin,
		stdout: stdout,
		reader: bufio.NewReaderSize(stdout, 64<<10),
		exited: make(chan struct{}),
	}
	l.ssh.Env = t.Environ
	l.ssh.Stdin = childStdin
	l.ssh.Stdout = childStdout
	l.ssh.Stderr = &l.stderr
	l.ssh.WaitDelay = 200 * time.Millisecond
	// Without a terminal, no jump host can prompt, and Ctrl-C does not end ssh,
	// which must live on to carry the cancellation.
	l.ssh.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := l.ssh.Start(); err != nil {
		l.closePipes()
		return nil, fmt.Errorf("cannot run ssh to reach %s (%w); install the OpenSSH client", t.Host, err)
	}
	go func() {
		_ = l.ssh.Wait() // The result is in ProcessState.
		l.killGroup()    // This ends what ssh has started, such as a proxy.
		close(l.exited)
	}()
	return l, nil
}

// handshake sends hello and reads up to the last Reply.
func (l *Link) handshake(hello Hello, notice func(string)) (Reply, error) {
	line, err := api.Encode(hello)
	if err != nil {
		return Reply{}, err
	}
	_ = l.SetDeadline(time.Now().Add(loginTimeout))
	_, _ = l.Write(append(line, '\n')) // If this fails, so does the read below.
	for {
		reply, err := readReply(l.reader)
		if errors.Is(err, io.EOF) {
			return reply, l.explainExit()
		}
		if err != nil {
			_ = l.Close()
			return reply, fmt.Errorf("luc on %s does not answer (%w)%s; see that `ssh %[1]s luc --version` works",
				l.target.Host, err, l.stderr.inBrackets())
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
	stop := context.AfterFunc(ctx, func() { _ = l.Close() })
	defer stop()

	inputErr := make(chan error, 1)
	go func() {
		_, err := io.Copy(l, stdin)
		if err != nil && !errors.Is(err, syscall.EPIPE) {
			inputErr <- err
		}
		_ = l.stdin.Close()
	}()
	code, err = l.copyOutput(stdout)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return 0, "", err
	}
	select {
	case err = <-inputErr:
	default:
	}
	return code, l.stderr.text, err
}

// copyOutput copies the output of the remote command to its end, and returns the command's exit code.
func (l *Link) copyOutput(out io.Writer) (int, error) {
	if _, err := io.Copy(out, l); err != nil {
		return 0, err
	}
	code := l.exitCode()
	if sshFailed(code) {
		return 0, fmt.Errorf("the link to %s was lost%s; the command may or may not have finished there",
			l.target.Host, l.stderr.inBrackets())
	}
	return code, nil
}

// exitCode waits for an ssh whose output has ended. The code is negative after a signal.
func (l *Link) exitCode() int {
	select {
	case <-l.exited:
	case <-time.After(exitTimeout):
		_ = l.Close()
	}
	return l.ssh.ProcessState.ExitCode()
}

func (l *Link) Read(p []byte) (int, error)  { return l.reader.Read(p) }
func (l *Link) Write(p []byte) (int, error) { return l.stdin.Write(p) }

// SetDeadline sets the deadline of reads and writes, as on a net.Conn.
func (l *Link) SetDeadline(t time.Time) error {
	return errors.Join(l.stdin.SetDeadline(t), l.stdout.SetDeadline(t))
}

// CloseWrite sends the line End.
func (l *Link) CloseWrite() error {
	_, err := io.WriteString(l, End+"\n")
	return err
}

// Close ends ssh and returns once it is gone. It may be called again.
func (l *Link) Close() error {
	// Closing the trigger makes the guard send Gone. A second Close of the file fails.
	if l.guardTrigger != nil && l.guardTrigger.Close() == nil {
		select {
		case <-l.exited:
		case <-time.After(goneTimeout):
		}
	}
	select {
	case <-l.exited:
	default:
		l.killGroup()
		<-l.exited
	}
	l.closePipes()
	return nil
}

func (l *Link) killGroup() { _ = syscall.Kill(-l.ssh.Process.Pid, syscall.SIGKILL) }

func (l *Link) closePipes() {
	_ = l.stdin.Close()
	_ = l.stdout.Close()
}
