package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luc-harness/luc/engine/hook"
)

func TestAnInstanceNeedsNothingOfItsSession(t *testing.T) {
	pool := NewPool(nil)
	defer pool.Close()
	instance := pool.Extension(nil)(hook.Session{})
	tools := instance.Tools(t.Context())
	equal(t, tools[0].Spec.Name, "LSP")
	equal(t, tools[0].Deferred, true)
	equal(t, &instance.Tools(t.Context())[0], &tools[0])
}

func TestSessionsShareTheServerOfTheirWorkspace(t *testing.T) {
	w := newWorld(t, "pull")
	equal(t, w.starts.Load(), 0)
	pids := make([]string, 8)
	var calls sync.WaitGroup
	for i := range pids {
		calls.Go(func() { pids[i] = w.user().hoverIn(fmt.Sprint(i, ".fake"), "pid") })
	}
	calls.Wait()
	equal(t, strings.Join(pids, ""), strings.Repeat(pids[0], len(pids)))
	equal(t, w.starts.Load(), 1)

	other := w.user()
	other.env.Dir = tempDir(t)
	other.env.Workspace = other.env.Dir
	equal(t, other.hover("hello"), "hello")
	equal(t, w.starts.Load(), 2)
}

func TestAnIdleServerEnds(t *testing.T) {
	w := newWorld(t, "pull")
	w.pool.limits.idle = time.Millisecond
	equal(t, w.user().hover("one"), "one")
	<-w.exits
	equal(t, w.user().hover("two"), "two")
	equal(t, w.starts.Load(), 2)
}

func TestCrashesAreSurvivedUpToALimit(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	equal(t, u.hover("crashonce"), "crashonce")
	equal(t, w.starts.Load(), 2)
	has(t, u.hover("crash"), "the language server fake failed: it exited with code 7")
	has(t, u.hover("hello"), "has failed 3 times", "code 7")
	equal(t, w.starts.Load(), 3)
	w.pool.limits.crashWindow = 0
	equal(t, u.hover("hello"), "hello")
}

func TestServersThatMisbehave(t *testing.T) {
	t.Run("at the start", func(t *testing.T) {
		has(t, newWorld(t, "broken").user().hover("x"), "exited with code 3", "no licence")
	})
	t.Run("with garbage", func(t *testing.T) {
		has(t, newWorld(t, "pull").user().hover("garble"), "does not speak the protocol")
	})
	t.Run("with silence", func(t *testing.T) {
		w := newWorld(t, "pull")
		u, patience := w.user(), w.pool.limits.answer
		equal(t, u.hover("one"), "one")
		w.pool.limits.answer = 100 * time.Millisecond
		for got := ""; !strings.Contains(got, "was ended"); {
			if got = u.hover("hang"); !strings.Contains(got, "answer") {
				t.Fatal(got)
			}
		}
		<-w.exits
		w.pool.limits.answer = patience
		equal(t, u.hover("two"), "two")
	})
}

func TestChangesOnDiskReachTheServer(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	gone, kept := w.put("gone.fake", "x"), w.put("a b/kept.fake", "x")
	u.hover("heard")
	must(t, os.Remove(gone))
	w.put(kept, "xy")
	for _, name := range []string{"new.fake", "new.txt", "node_modules/new.fake", ".cache/new.fake"} {
		w.put(name, "x")
	}
	heard := strings.ReplaceAll(u.call(object{"operation": "hover", "file_path": "word.fake", "line": 1, "symbol": "heard"}), uriOf(w.dir), "")
	equal(t, heard, "{}\n2 /a%20b/kept.fake\n3 /gone.fake\n1 /new.fake")

	for i := range maxOpen + 5 {
		u.hoverIn(fmt.Sprint(i, ".fake"), "x")
	}
	equal(t, u.hover("open"), fmt.Sprint(maxOpen))
}

// install puts the fake on a session's PATH under the name of a built-in server.
func (u *user) install(dir, name string) {
	u.put(filepath.Join(dir, name), fmt.Sprintf("#!/bin/sh\nexec '%s' serve pull\n", self(u.T)))
	u.env.Environ = append(u.env.Environ, "PATH="+u.dir+"/.venv/bin:.:"+dir)
}

func TestAServerThatLagsIsStartedAfresh(t *testing.T) {
	w := newWorld(t, "pull")
	u := w.user()
	u.install(tempDir(t), "pyright-langserver")
	equal(t, u.hoverIn("a.py", "open"), "1")
	other := w.put("b.py", "x")
	equal(t, u.hoverIn("a.py", "open"), "2")
	equal(t, w.starts.Load(), 1)
	for range maxCrashes + 1 {
		w.put(other, "x")
		u.hoverIn("a.py", "x")
		must(t, os.Remove(other))
		equal(t, u.hoverIn("a.py", "open"), "1")
	}
	equal(t, w.starts.Load(), maxCrashes+2)
}
