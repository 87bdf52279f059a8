package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// pipeEnds and socketEnds return the two kinds of channel that callers give a child.
func pipeEnds(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func socketEnds(t *testing.T) (reader, writer *os.File) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	reader = os.NewFile(uintptr(fds[0]), "reader")
	writer = os.NewFile(uintptr(fds[1]), "writer")
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

// startUntilItSpeaks returns the first line of a command's stderr.
func startUntilItSpeaks(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	line := make(chan string, 1)
	go func() {
		text, _ := bufio.NewReader(stderr).ReadString('\n')
		line <- text
	}()
	return receive(t, line, "a line on stderr")
}

func TestASlowProducerIsWaitedFor(t *testing.T) {
	t.Parallel()
	const producer = `{ read -r go <&3; echo FAIL; }`
	for name, script := range map[string]string{
		"pipeline":     producer + ` | luc -p review`,
		"script":       producer + ` | sh -c 'luc -p review; exit $?'`,
		"substitution": `luc -p review < <(` + producer + `)`,
		"fifo":         `mkfifo f; ` + producer + ` >f & luc -p review <f`,
		"send":         `luc -p -n s /status; ` + producer + ` | luc send s review`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, say("ok"))
			gate, release := pipeEnds(t)
			cmd := w.program("bash", "-c", script)
			cmd.ExtraFiles = []*os.File{gate}
			has(t, startUntilItSpeaks(t, cmd), "waiting for standard input")
			must(t, release.Close())
			must(t, cmd.Wait())
			same(t, "prompt", w.texts(1, "user"), "review\n\nFAIL\n")
		})
	}
}

func TestAProducerOnASocketIsWaitedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	reader, writer := socketEnds(t)
	producer := exec.Command("cat")
	producer.Stdout = writer
	feed, err := producer.StdinPipe()
	must(t, err)
	must(t, producer.Start())
	must(t, writer.Close())
	cmd := w.Command("-p", "review")
	cmd.Stdin = reader
	has(t, startUntilItSpeaks(t, cmd), "waiting for standard input")
	_, _ = io.WriteString(feed, "FAIL")
	must(t, feed.Close())
	must(t, producer.Wait())
	must(t, cmd.Wait())
	same(t, "prompt", w.texts(1, "user"), "review\n\nFAIL")
}

func TestInputThatTheCallerLeftOpen(t *testing.T) {
	t.Parallel()
	for name, ends := range map[string]func(*testing.T) (*os.File, *os.File){"pipe": pipeEnds, "socket": socketEnds} {
		t.Run(name+" stays silent", func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, say("ok"))
			cmd := w.program("sh", "-c", "luc -p go; exit $?")
			cmd.Stdin, _ = ends(t)
			equal(t, "answer", w.exits(0, rig.Start(cmd)).Stdout, "ok\n")
		})
		t.Run(name+" speaks late", func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, forever("all is well"))
			reader, writer := ends(t)
			cmd := w.Command("-p", "-n", "s", "review")
			cmd.Stdin = reader
			wait := rig.Start(cmd)
			w.rawRequest(1)
			_, _ = io.WriteString(writer, "FAIL\n")
			result := w.exits(1, wait)
			has(t, result.Stderr, "standard input came after")
			equal(t, "answer", result.Stdout, "")
			w.luc(130, "wait", "s")
		})
	}
}

func TestInputFromAWriterOutOfSightIsNotPassedOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	// The write end lives on only inside a message that nobody receives.
	reader, writer := pipeEnds(t)
	_, mailbox := socketEnds(t)
	must(t, syscall.Sendmsg(int(mailbox.Fd()), []byte{0}, syscall.UnixRights(int(writer.Fd())), nil, 0))
	must(t, writer.Close())
	if os.Getuid() != 0 {
		t.Skip("only root sees enough to know that no caller holds the pipe")
	}
	cmd := w.Command("-p", "review")
	cmd.Stdin = reader
	has(t, w.exits(2, rig.Start(cmd)).Stderr, "cannot see whether")
}

func TestPipedUTF16IsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	cmd := w.Command("-p")
	cmd.Stdin = strings.NewReader("\xff\xfeh\x00\xe9\x00")
	w.exits(0, rig.Start(cmd))
	same(t, "prompt", w.texts(1, "user"), "hé")
}
