package daemon

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/wire"
)

// These tests need what no client can cause: a tool that panics, and the passing
// of days. The rest of the daemon is tested through the binary, in cmd/luc.

// callsThenDone is a provider that makes the given calls, and then says "done".
type callsThenDone []string

func (tools callsThenDone) Stream(_ context.Context, req model.Request, _ model.Progress) (model.Reply, error) {
	if len(req.Messages) > 1 {
		return model.Reply{Stop: model.StopEnd, Blocks: []model.Block{{Type: api.BlockText, Text: "done"}}}, nil
	}
	reply := model.Reply{Stop: model.StopToolUse}
	for _, name := range tools {
		reply.Blocks = append(reply.Blocks, model.Block{Type: api.BlockToolCall, Call: model.Call{Name: name}})
	}
	return reply, nil
}

type fixedCaller struct {
	*caller
	provider model.Provider
}

func (c fixedCaller) Plan(s api.Session, options api.TurnOptions) (session.Plan, error) {
	a, err := c.assemble(s, options)
	if err != nil {
		return session.Plan{}, err
	}
	a.connection = &provider.Connection{Provider: c.provider}
	return a.plan(), nil
}

func testServices(t *testing.T, log io.Writer) *services {
	t.Helper()
	s, err := openServices(wire.Places{State: t.TempDir(), User: t.TempDir(), Home: t.TempDir(), Config: t.TempDir()}, nil, "", zerolog.New(zerolog.SyncWriter(log)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.close() })
	testTool := func(name string, run func(context.Context) error) tool.Tool {
		return tool.New(api.ToolSpec{Name: name, InputSchema: json.RawMessage("{}")}, func(*tool.Env, struct{}) (tool.Call, error) {
			return tool.Call{Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) { return tool.Result{}, run(ctx) }}, nil
		})
	}
	if s.tools, err = tool.NewSet(
		testTool("Panic", func(context.Context) error { panic("a bug") }),
		testTool("Hang", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }),
	); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *services) inNewSession(t *testing.T, name string, fn func(*session.Session) error) {
	t.Helper()
	created, err := s.sessions.Create(api.SessionCreated{Name: name, Cwd: "/", Workspace: "/", PermissionMode: api.ModeAuto})
	if err == nil {
		err = s.sessions.With(created.ID, fn)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPanicCostsOneTurn(t *testing.T) {
	for _, calls := range []callsThenDone{{"Panic"}, {"Hang", "Panic"}} {
		var log strings.Builder
		s := testServices(t, &log)
		c := fixedCaller{&caller{services: s}, calls}
		s.inNewSession(t, "", func(found *session.Session) error {
			for _, want := range []api.TurnStatus{api.TurnFailed, api.TurnCompleted} {
				id, err := found.Start(session.Request{Caller: c}, session.Prompt{Input: api.Input{Text: "go"}})
				if err != nil {
					return err
				}
				if ended, err := found.Wait(t.Context(), c, id); err != nil || ended.Status != want {
					t.Errorf("%v: want a turn that %s, got %+v, %v", calls, want, ended, err)
				}
			}
			page, err := found.Events(0, 100)
			if results := slices.DeleteFunc(page.Events, func(e api.Event) bool { return e.Type != "tool.finished" }); len(results) != len(calls) {
				t.Errorf("%v got %d results", calls, len(results))
			}
			return err
		})
		if !strings.Contains(log.String(), "a bug") || !strings.Contains(log.String(), "daemon_test.go") {
			t.Errorf("the log lacks the panic or its stack: %s", log.String())
		}
	}
}

func TestRetentionRemovesOnlyOldIdleSessions(t *testing.T) {
	s := testServices(t, io.Discard)
	nothing := func(*session.Session) error { return nil }
	s.inNewSession(t, "old", nothing)
	s.inNewSession(t, "old and running", func(found *session.Session) error {
		_, err := found.Start(session.Request{Caller: fixedCaller{&caller{services: s}, callsThenDone{"Hang"}}}, session.Prompt{Input: api.Input{Text: "go"}})
		return err
	})
	cutoff := time.Now()
	s.inNewSession(t, "new", nothing)

	removed, err := s.removeUnusedSince(cutoff)
	left, _ := s.store.List(api.ListParams{Limit: 10})
	if err != nil || removed != 1 || len(left.Sessions) != 2 || left.Sessions[0].Name != "new" || left.Sessions[1].Name != "old and running" {
		t.Errorf("removed %d (%v), and left %+v", removed, err, left.Sessions)
	}
}
