package daemon

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/wire"
)

// These tests need what no client can cause: a turn that panics, and the passing of
// days. The rest of the daemon is tested through the binary.

// runs is a session.Caller whose turns all run one function.
type runs func(context.Context, *session.Turn) error

func (runs) Name() string { return "test" }

func (r runs) Plan(api.Session, api.TurnOptions) (session.Plan, error) {
	return session.Plan{Run: r}, nil
}

func (r runs) PlanWithoutModel(api.Session, api.TurnOptions, api.Route) (session.Plan, error) {
	return session.Plan{Run: r}, nil
}

func testServices(t *testing.T, log io.Writer) *services {
	t.Helper()
	places := wire.Places{State: t.TempDir(), User: t.TempDir(), Home: t.TempDir(), Config: t.TempDir()}
	s, err := openServices(places, nil, api.Build{}, zerolog.New(zerolog.SyncWriter(log)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.close() })
	return s
}

// newSession makes a session, and starts a turn in it unless run is nil.
func newSession(t *testing.T, s *services, name string, run runs) (sessionID, turnID string) {
	t.Helper()
	created, err := s.sessions.Create(api.SessionCreated{Name: name, Cwd: "/", Workspace: "/"})
	if err == nil && run != nil {
		turnID, err = session.With(s.sessions, created.ID, func(found *session.Session) (string, error) {
			return found.Turns.Start(session.Request{Caller: run}, session.Prompt{Input: api.Input{Text: "go"}})
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return created.ID, turnID
}

func TestAPanicIsLoggedWithItsStack(t *testing.T) {
	var log strings.Builder
	s := testServices(t, &log)
	panics := runs(func(context.Context, *session.Turn) error { panic("a bug") })
	id, turnID := newSession(t, s, "", panics)
	ended, err := session.With(s.sessions, id, func(found *session.Session) (api.TurnEnded, error) {
		return found.Turns.Wait(t.Context(), panics, turnID)
	})
	if err != nil || ended.Status != api.TurnFailed {
		t.Errorf("the turn ended as %+v, %v", ended, err)
	}
	if !strings.Contains(log.String(), "a bug") || !strings.Contains(log.String(), "services_test.go") {
		t.Errorf("the log lacks the panic or its stack: %s", log.String())
	}
}

func TestRetentionRemovesOnlyOldIdleSessions(t *testing.T) {
	s := testServices(t, io.Discard)
	newSession(t, s, "old", nil)
	newSession(t, s, "old and running", func(ctx context.Context, _ *session.Turn) error {
		<-ctx.Done()
		return context.Cause(ctx)
	})
	cutoff := time.Now()
	newSession(t, s, "new", nil)

	removed, err := s.closer.DeleteUnusedSince(cutoff)
	left, _ := s.store.List(api.ListParams{Limit: 10})
	if err != nil || removed != 1 || len(left.Sessions) != 2 || left.Sessions[0].Name != "new" || left.Sessions[1].Name != "old and running" {
		t.Errorf("removed %d (%v), and left %+v", removed, err, left.Sessions)
	}
}

func TestEveryMethodOfTheProtocolHasAHandler(t *testing.T) {
	c := &connection{services: testServices(t, io.Discard), subscriptions: &subscriptions{}}
	router := c.RouterFor(session.ClientEnv{})
	for _, method := range api.Methods() {
		if router[method.Name] == nil {
			t.Errorf("%s has no handler", method.Name)
		}
	}
}
