package session

import (
	"context"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/store"
)

// planned is a Caller whose turns all run one function.
type planned func(context.Context, *Turn) error

func (planned) Name() string { return "test" }

func (p planned) Plan(api.Session, api.TurnOptions) (Plan, error) { return Plan{Run: p}, nil }

func (p planned) Stranded(api.Session, api.TurnOptions, api.Route) (Plan, error) {
	return Plan{Run: p}, nil
}

func TestAnObserverThatPanicsFailsOneTurn(t *testing.T) {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	registry := NewRegistry(db, db.Blobs, nil, Hooks{
		StatusChanged: func(api.Session) {},
		Panicked:      func(any, []byte) {},
		Observed: func(_ api.Event, p api.Payload) {
			if _, isNote := p.(api.Note); isNote {
				panic("an extension is broken")
			}
		},
	})
	defer registry.Close()
	created, err := registry.Create(api.SessionCreated{Cwd: "/", Workspace: "/", Origin: api.OriginUser})
	if err != nil {
		t.Fatal(err)
	}
	run := func(turn planned) (ended api.TurnEnded) {
		err := registry.With(created.ID, func(s *Session) error {
			id, err := s.Start(Request{Caller: turn}, Prompt{Input: api.Input{Text: "go"}})
			if err == nil {
				ended, err = s.Wait(t.Context(), turn, id)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return ended
	}

	failed := run(func(ctx context.Context, turn *Turn) error {
		turn.Record(api.Note{Text: "news"})
		<-ctx.Done()
		return context.Cause(ctx)
	})
	if failed.Status != api.TurnFailed || failed.Reason != api.ReasonInternal {
		t.Errorf("the observed turn ended as %+v", failed)
	}
	if next := run(func(context.Context, *Turn) error { return nil }); next.Status != api.TurnCompleted {
		t.Errorf("the next turn ended as %+v", next)
	}
}
