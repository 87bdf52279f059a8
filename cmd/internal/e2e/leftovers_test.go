package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestTheNextDaemonRemovesTheTemporaryFileOfAKilledEdit(t *testing.T) {
	t.Parallel()
	var edits atomic.Int64
	w := scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply {
		return calls(edit("big", "mark", fmt.Sprint("mark ", edits.Add(1))))
	})
	body := strings.Repeat("a line\n", 300_000)
	w.put("big", "mark\n"+body)
	leftovers := func() []string {
		found, _ := filepath.Glob(w.path(".luc-*"))
		return found
	}
	// The file is there for some milliseconds of each edit, so a kill may come too late.
	deadline := time.Now().Add(patience)
	for len(leftovers()) == 0 {
		p := w.client("c").open("auto")
		watcher, err := sdk.Connect(t.Context(), w.Options())
		must(t, err)
		p.start("go")
		for len(leftovers()) == 0 {
			if time.Now().After(deadline) {
				t.Fatal("no kill met a temporary file")
			}
		}
		must(t, syscall.Kill(watcher.Daemon.PID, syscall.SIGKILL))
		for err == nil {
			_, err = watcher.Receive()
		}
		watcher.Close()
		if len(leftovers()) == 0 {
			w.luc(0, "sessions", "delete", "s")
		}
	}
	w.luc(0, "sessions", "list")
	same(t, "left behind", leftovers())
	equal(t, "the file is whole", strings.HasSuffix(w.file("big"), body), true)
}

func TestAWorktreeWhoseCheckoutWasKilledIsFinished(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("cat a b m z; git status --short")), say("done"))
	for _, name := range []string{"a", "b", "m", "z"} {
		w.put(name, name+name+"\n")
	}
	w.git("add", ".")
	w.git("commit", "-m", "first")
	// The checkout of m waits for as long as there is a gate.
	gate, life := filepath.Join(w.Dir, "gate"), w.lifeline()
	w.put(gate, "")
	w.put(".git/info/attributes", "m filter=gate\n")
	w.git("config", "--global", "filter.gate.smudge", fmt.Sprintf("if [ -e %s ]; then exec 9>%s; echo up >&9; sleep 600; fi; cat", gate, w.path("life")))

	client := w.Command("-p", "--worktree=x", "--permission-mode", "auto", "go")
	wait := rig.Start(client)
	life.waitUp()
	must(t, client.Process.Signal(syscall.SIGSTOP)) // or it would start the next daemon
	w.kill()
	must(t, client.Process.Kill())
	wait()
	life.waitGone()
	must(t, os.Remove(gate))

	parents, _ := filepath.Glob(filepath.Join(w.Home, "worktrees/*"))
	tree := filepath.Join(parents[0], "x")
	w.put(filepath.Join(tree, "a"), "a") // as if the kill had cut it short
	w.put(filepath.Join(tree, "b"), "the user's\n")
	w.put(filepath.Join(tree, "notes/new"), "the user's\n")

	w.luc(0, "-p", "--worktree=x", "--permission-mode", "auto", "go")
	same(t, "the checkout", w.texts(2, "tool"), "aa\nthe user's\nmm\nzz\n M b\n?? notes/\n")
	entries, err := os.ReadDir(parents[0])
	must(t, err)
	equal(t, "entries beside the worktree", len(entries), 1)
}
