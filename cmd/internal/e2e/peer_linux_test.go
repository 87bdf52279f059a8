package e2e

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

func TestAnotherUserIsRefused(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("acting as another user needs root")
	}
	w := newWorld(t)
	w.luc(0, "daemon", "start")
	socket := w.json("daemon", "status").Get("socket").Str
	for path := socket; path != filepath.Dir(w.Dir); path = filepath.Dir(path) {
		must(t, os.Chmod(path, 0o777)) // leave only the check of the peer
	}
	answer := make(chan string)
	go func() {
		const nobody, unchanged = 65534, ^uintptr(0)
		runtime.LockOSThread() // for good: only this thread changes user, and it ends with the goroutine
		_, _, _ = syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, nobody, unchanged)
		conn, err := net.Dial("unix", socket)
		if err != nil {
			answer <- err.Error()
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, `{"jsonrpc":"2.0","id":1,"method":"daemon/status"}`+"\n")
		text, _ := io.ReadAll(io.LimitReader(conn, 1))
		answer <- string(text)
	}()
	equal(t, "answer", receive(t, answer, "the daemon to hang up"), "")
	has(t, w.luc(0, "daemon", "logs").Stdout, "refused a client", "user 65534")
}
