package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func (w *world) pid() int64 { return w.json("daemon", "status").Get("pid").Int() }

func TestStartStopStatusAndLogs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	equal(t, "running", w.json("daemon", "status").Get("running").Bool(), false)
	w.luc(0, "daemon", "stop")
	if _, err := os.Stat(filepath.Join(w.Home, "state")); err == nil {
		t.Error("status or stop started something")
	}
	equal(t, "start may be repeated", w.luc(0, "daemon", "start").Stdout, w.luc(0, "daemon", "start").Stdout)
	socket := w.json("daemon", "status").Get("socket").Str
	for path, mode := range map[string]os.FileMode{socket: 0o600, filepath.Dir(socket): 0o700} {
		info, err := os.Stat(path)
		must(t, err)
		equal(t, path, info.Mode().Perm(), mode)
	}
	has(t, w.luc(1, "daemon", "run").Stderr, "already running")
	equal(t, "log", lines(w.luc(0, "daemon", "logs").Stdout)[0].Get("pid").Int(), w.pid())

	pid := w.pid()
	must(t, os.Remove(socket))
	equal(t, "a removed socket comes back", w.pid(), pid)
	w.luc(0, "daemon", "stop")

	foreground := w.Command("daemon", "run", "--debug")
	wait := rig.Start(foreground)
	eventually(t, "the daemon", func() bool { return int(w.pid()) == foreground.Process.Pid })
	must(t, foreground.Process.Signal(syscall.SIGTERM))
	has(t, w.exits(0, wait).Stderr, "listening", "daemon/status", "stopped")
}

func TestTenClientsStartOneDaemon(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply { return say("ok") })
	for round := 1; round <= 2; round++ { // the second meets a stale socket
		var waits []func() rig.Result
		for range 10 {
			waits = append(waits, rig.Start(w.Command("-p", "go")))
		}
		for _, wait := range waits {
			w.exits(0, wait)
		}
		equal(t, "daemons", strings.Count(w.luc(0, "daemon", "logs").Stdout, `"listening"`), round)
		w.kill()
	}
	equal(t, "sessions", w.json("sessions", "list").Get("#").Int(), 20)
}

func TestTheDaemonKeepsNothingOfTheClientThatStartedIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), calls(bash("pwd")), say("b"))
	w.put("gone/luc", w.file(binary))
	inherited, keptOpen, err := os.Pipe()
	must(t, err)
	cmd := w.Command("-p", "go")
	cmd.Path, cmd.Dir = w.path("gone/luc"), w.path("gone")
	cmd.ExtraFiles = []*os.File{keptOpen, keptOpen, keptOpen, keptOpen}
	old := time.Now().Add(time.Hour) // so that the other binary does not replace it
	must(t, os.Chtimes(cmd.Path, old, old))
	eventually(t, "the copy to be runnable", func() bool { return exec.Command(cmd.Path, "--version").Run() == nil })
	w.exits(0, rig.Start(cmd))
	must(t, keptOpen.Close())
	closed := make(chan []byte)
	go func() { rest, _ := io.ReadAll(inherited); closed <- rest }()
	receive(t, closed, "the daemon to let go of an inherited pipe")

	pid := w.pid()
	must(t, os.RemoveAll(w.path("gone"))) // its directory, and its binary as `go run` would
	w.auto("where?")
	same(t, "a command", w.texts(3, "tool"), w.Repo+"\n")
	equal(t, "pid", w.pid(), pid)
}

func TestAStartUpErrorReachesTheClient(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.put(filepath.Join(w.Home, "state/blobs"), "a file in a folder's place")
	has(t, w.luc(1, "-p", "go").Stderr, "could not start", "blobs")
}

func TestALongHomeGetsAShortSocket(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	w = w.with("LUC_HOME=" + filepath.Join(w.Home, strings.Repeat("long", 40)))
	defer w.luc(0, "daemon", "stop")
	w.luc(0, "-p", "go")
	if socket := w.json("daemon", "status").Get("socket").Str; len(socket) > 103 {
		t.Errorf("socket: %s", socket)
	}
}

func TestANewerBinaryReplacesAnIdleDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("busy"))
	newer := w.with()
	newer.Luc = w.path("luc")
	w.put("luc", w.file(binary))
	eventually(t, "the copy to be runnable", func() bool { return newer.Run("--version").Code == 0 })
	w.luc(0, "-p", "-n", "s", "--detach", "go")
	old := w.pid()
	has(t, newer.luc(0, "sessions", "list").Stderr, "older than this luc, and is busy")
	equal(t, "pid while busy", w.pid(), old)

	w.luc(0, "cancel", "s")
	eventually(t, "the replacement", func() bool { newer.luc(0, "sessions", "list"); return w.pid() != old })
	current := w.pid()
	equal(t, "an older client", w.luc(0, "sessions", "list").Stderr, "")
	equal(t, "pid after an older client", w.pid(), current)
}

func TestAnIdleDaemonUnloadsAndExits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), calls(bash("touch f")), say("b"))
	p := w.client("c")
	w.configure("daemon: {idle_exit: 1ms, unload_after: 1ms}")
	w.luc(0, "-p", "idle")
	w.luc(0, "-p", "-n", "s", "--detach", "--approvals", "wait", "waiting")
	pid := w.pid()
	eventually(t, "the idle session to leave memory", func() bool {
		return p.call("daemon/status", nil).Get("[loaded_sessions,active_sessions]").Raw == "[1,1]"
	})
	// With no client left, only the approval holds the daemon. The return of a
	// removed socket shows that its upkeep has run.
	socket := p.call("daemon/status", nil).Get("socket").Str
	must(t, p.out.Close())
	for range 2 {
		must(t, os.Remove(socket))
		eventually(t, "upkeep", func() bool { _, err := os.Stat(socket); return err == nil })
	}
	equal(t, "pid", w.pid(), pid)
	w.luc(0, "approve", w.json("approvals").Get("approvals.0.approval_id").Str)
	eventually(t, "the daemon to exit", func() bool { _, err := os.Stat(socket); return err != nil })
	equal(t, "answer", w.luc(0, "wait", "s").Stdout, "b\n")
}
