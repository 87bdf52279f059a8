package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/engine/hook"
)

func alive(pid string) bool {
	n, _ := strconv.Atoi(pid)
	return syscall.Kill(n, 0) == nil
}

func TestSessionsShareOneProcess(t *testing.T) {
	w, defs := newWorld(t), fakes(t, "plain")
	var sessions []*session
	for i := range 25 {
		sessions = append(sessions, w.session(defs, fmt.Sprint("TMUX_PANE=", i), fmt.Sprint("PWD=/", i), fmt.Sprint("LUC_X=", i)))
	}
	equal(t, w.States(t.Context(), sessions[0].Session, defs, false)[0].Status, "idle")
	equal(t, w.starts.Load(), 0)
	var wg sync.WaitGroup
	for _, s := range sessions {
		wg.Go(func() { s.call("mcp__plain__pid", `{}`) })
	}
	wg.Wait()
	pid := sessions[0].call("mcp__plain__pid", `{}`)
	for _, s := range sessions {
		s.Close(hook.Ending)
	}
	equal(t, w.session(defs).call("mcp__plain__pid", `{}`), pid)
	equal(t, w.starts.Load(), 1)
}

func TestWhatDiffersIsNotShared(t *testing.T) {
	w, defs := newWorld(t), fakes(t, "plain")
	defs[0].Env = map[string]string{"SEEN": "${LUC_KEY:-none} ${ROOT} ${CLAUDE_PROJECT_DIR}"}
	defs[0].Origin.Variables = map[string]string{"ROOT": "/plugin"}
	const seen = `{"what":"getenv","name":"SEEN"}`
	s := w.session(defs, "ROOT=/other")
	equal(t, s.call("mcp__plain__do", seen), "none /plugin "+w.dir)
	equal(t, s.call("mcp__plain__do", `{"what":"getenv","name":"ROOT"}`), "/plugin")

	s.environ = append(s.environ, "LUC_KEY=${HOME}") // a later turn, from another shell
	equal(t, s.call("mcp__plain__do", seen), "${HOME} /plugin "+w.dir)
	equal(t, w.session(defs, "AWS_PROFILE=b").call("mcp__plain__do", `{"what":"getenv","name":"AWS_PROFILE"}`), "b")
	w.dir = t.TempDir()
	equal(t, w.session(defs, "ROOT=/other").call("mcp__plain__do", seen), "none /plugin "+w.dir)
	equal(t, w.starts.Load(), 4)
}

func TestServersStartTogether(t *testing.T) {
	s := newWorld(t).session(fakes(t, "gated", "gatekeeper"))
	equal(t, fmt.Sprint(s.set().Names()), "[mcp__gated__do mcp__gated__pid mcp__gatekeeper__do mcp__gatekeeper__pid]")
}

func TestAnIdleServerEndsWithItsGrandchildren(t *testing.T) {
	w := newWorld(t, func(o *mcp.Options) { o.IdleAfter = time.Millisecond })
	s, other := w.session(fakes(t, "plain")), w.session(fakes(t, "plain"))
	pid, grandchild := s.call("mcp__plain__pid", `{}`), other.call("mcp__plain__do", `{"what":"spawn"}`)
	other.Close(hook.Ending)
	equal(t, s.call("mcp__plain__pid", `{}`), pid)
	equal(t, alive(grandchild), true)
	s.Close(hook.Ending)
	eventually(t, "both are gone", func() bool { return !alive(pid) && !alive(grandchild) })
	equal(t, len(s.Tools(t.Context())), 0)
	equal(t, w.starts.Load(), 1)
}

func TestASilentServerIsNamedAndAddedLater(t *testing.T) {
	w := newWorld(t, func(o *mcp.Options) { o.Wait = func() time.Duration { return 20 * time.Millisecond } })
	defs := fakes(t, "mute", "listless", "gated")
	s := w.session(defs)
	equal(t, len(s.Tools(t.Context())), 0)
	contains(t, s.reported(), "server mute (/p/.mcp.json): it has not answered", "server listless", "server gated")
	equal(t, w.States(t.Context(), s.Session, defs, false)[0].Status, "pending")
	equal(t, w.States(t.Context(), s.Session, defs, true)[0].Status, "failed")

	must(t, os.WriteFile(filepath.Join(w.dir, "gate"), nil, 0o600))
	eventually(t, "its tools are there", func() bool { return len(s.Tools(t.Context())) == 2 })
	lacks(t, s.reported(), "gated")
	equal(t, strings.Count(s.reported(), "mute"), 1)
}

func TestOnlyTheFirstTurnWaits(t *testing.T) {
	wait := 20 * time.Millisecond
	w := newWorld(t, func(o *mcp.Options) { o.Wait = func() time.Duration { return wait } })
	s := w.session(fakes(t, "mute"))
	s.Tools(t.Context())
	wait = time.Hour // what waited again would hang
	s.Tools(t.Context())
	later := w.session(fakes(t, "mute"))
	later.Tools(t.Context())
	contains(t, later.reported(), "has not answered")
}

func TestFailuresAreExplainedAndBackOff(t *testing.T) {
	w := newWorld(t)
	defs := append(fakes(t, "crashing", "plain", "endless"), define(t, `{"missing": {"command": "no-such-program"}, "unset": {"url": "${BASE}/mcp"}}`)...)
	defs[0].Env = map[string]string{"API_KEY": "sk-0123456789abcdef"}
	s := w.session(defs[:2])
	equal(t, len(s.Tools(t.Context())), 2)
	contains(t, s.reported(), "server crashing", "exited with code 3, after printing: bad key [redacted]")
	s.Tools(t.Context())
	equal(t, w.starts.Load(), 2)

	w.Retry()
	w.session(defs[:2]).Tools(t.Context())
	equal(t, w.starts.Load(), 3)

	states := w.States(t.Context(), s.Session, defs, true)
	for i, want := range []string{"failed it exited", "connected  [mcp__plain__do mcp__plain__pid]", "failed its list is over the limit",
		`failed its command "no-such-program" cannot be run`, "failed it needs BASE, which the environment does not set"} {
		contains(t, states[i], want)
	}
	lacks(t, states, "sk-0123")
}

func TestBannersAndFloodsAreSkipped(t *testing.T) {
	s := newWorld(t).session(fakes(t, "noisy", "circular"))
	equal(t, s.call("mcp__noisy__do", `{"what":"echo","n":12345678901234567890}`), `{"what":"echo","n":12345678901234567890}`)
	equal(t, len(s.Tools(t.Context())), 3)
	equal(t, s.reported(), "")
}

func TestDeathFailsTheCallAndKeepsTheTools(t *testing.T) {
	w := newWorld(t)
	s := w.session(fakes(t, "plain"))
	before, pid := s.Tools(t.Context()), s.call("mcp__plain__pid", `{}`)
	grandchild := s.call("mcp__plain__do", `{"what":"spawn"}`) // it holds the output open
	contains(t, s.fail("mcp__plain__do", `{"what":"die"}`), "the MCP server plain failed: it exited with code 7, after printing: out of luck")
	if s.call("mcp__plain__pid", `{}`) == pid {
		t.Fatal("it has not restarted")
	}
	equal(t, &s.Tools(t.Context())[0], &before[0])
	equal(t, s.reported(), "")
	eventually(t, "the grandchild is gone", func() bool { return !alive(grandchild) })

	s.fail("mcp__plain__do", `{"what":"die"}`)
	contains(t, s.fail("mcp__plain__pid", `{}`), "code 7")
	equal(t, w.starts.Load(), 2)
	equal(t, &s.Tools(t.Context())[0], &before[0])
}

func TestListChanged(t *testing.T) {
	w := newWorld(t)
	s, other := w.session(fakes(t, "plain")), w.session(fakes(t, "plain"))
	before := other.Tools(t.Context())
	s.call("mcp__plain__do", `{"what":"grow"}`)
	eventually(t, "the list has grown", func() bool { return len(other.Tools(t.Context())) == 3 })
	equal(t, s.call("mcp__plain__new", `{}`), "new")
	equal(t, before[1].Spec.Name, "mcp__plain__pid")
}

// hang returns once the server has a call that it will never answer.
func (s *session) hang(ctx context.Context, name string) <-chan error {
	failed := make(chan error, 1)
	go func() {
		_, err := s.try(ctx, name, `{"what":"hang"}`)
		failed <- err
	}()
	eventually(s, "the call has arrived", func() bool { return strings.HasPrefix(s.call(name, `{"what":"count"}`), "1 hanging") })
	return failed
}

func TestCancelEndsTheCallAndNotTheServer(t *testing.T) {
	w := newWorld(t)
	s := w.session(fakes(t, "plain"))
	ctx, cancel := context.WithCancel(t.Context())
	failed := s.hang(ctx, "mcp__plain__do")
	cancel()
	equal(t, errors.Is(<-failed, context.Canceled), true)
	eventually(t, "the server is told", func() bool { return s.call("mcp__plain__do", `{"what":"count"}`) == "1 hanging, 1 cancelled" })
	equal(t, w.starts.Load(), 1)
}

func TestCloseEndsCallsUnderWay(t *testing.T) {
	w := newWorld(t)
	s := w.session(fakes(t, "plain"))
	failed := s.hang(t.Context(), "mcp__plain__do")
	w.Close()
	contains(t, <-failed, "luc has stopped it")
	contains(t, s.fail("mcp__plain__pid", `{}`), "luc has stopped it")
}

func TestAServerThatStopsReadingTimesOut(t *testing.T) {
	t.Parallel()
	defs := fakes(t, "plain")
	defs[0].Timeout = time.Second
	s := newWorld(t).session(defs)
	_, _ = s.try(t.Context(), "mcp__plain__do", `{"what":"deafen"}`)
	contains(t, s.fail("mcp__plain__do", `{"what":"`+strings.Repeat("x", 1<<20)+`"}`), "did not answer within 1s")
}

func BenchmarkWarmServers(b *testing.B) {
	w, defs := newWorld(b), fakes(b, "a", "b", "c", "d", "e")
	var environ []string
	for i := range 60 {
		environ = append(environ, fmt.Sprintf("VARIABLE_%d=some value", i))
	}
	s := w.session(defs, environ...)
	s.Tools(b.Context())
	b.Run("round", func(b *testing.B) {
		for b.Loop() {
			s.Tools(b.Context())
		}
	})
	b.Run("session", func(b *testing.B) {
		for b.Loop() {
			in := w.Extension(defs)(s.Session)
			in.Tools(b.Context())
			in.Close(hook.Ending)
		}
	})
}
