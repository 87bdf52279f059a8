// Package enginetest has what the engine's direct tests share: a log in memory, a
// scripted model, and a session to run them in. It is meant for testing/synctest.
package enginetest

import (
	"context"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// World is a registry of sessions over a log in memory, and one session in it.
type World struct {
	*session.Session
	T        *testing.T
	Log      *Log
	Blobs    *Blobs
	Registry *session.Registry
	// Observe, if set, gets every event. Panics counts the panics that were contained.
	Observe func(api.Event, api.Payload)
	Panics  atomic.Int32
}

// NewWorld returns a world with a new session, in which nothing needs an approval.
func NewWorld(t *testing.T) *World {
	w := open(t, NewLog())
	created, err := w.Registry.Create(api.SessionCreated{
		Cwd:            "/work",
		Workspace:      "/work",
		Origin:         api.OriginUser,
		PermissionMode: api.ModeAuto,
	})
	Must(t, err)
	w.Session = w.Find(created.ID)
	return w
}

func open(t *testing.T, log *Log) *World {
	w := &World{T: t, Log: log, Blobs: &Blobs{}}
	w.Registry = session.NewRegistry(log, w.Blobs, session.Hooks{
		Changed:  func(_, _ api.Session) {},
		Panicked: func(any, []byte) { w.Panics.Add(1) },
		Observed: func(e api.Event, p api.Payload) {
			if w.Observe != nil {
				w.Observe(e, p)
			}
		},
	})
	t.Cleanup(w.Registry.Close)
	return w
}

// AfterCrash returns the world that a new daemon would recover from what is on disk now.
func (w *World) AfterCrash() *World {
	synctest.Wait()
	next := open(w.T, w.Log.Snapshot())
	Must(w.T, next.Registry.Recover())
	next.Session = next.Find(w.ID)
	return next
}

// Find returns a session. It stays valid, since nothing here unloads sessions.
func (w *World) Find(id string) *session.Session {
	w.T.Helper()
	s, err := session.With(w.Registry, id, func(s *session.Session) (*session.Session, error) { return s, nil })
	Must(w.T, err)
	return s
}

// Start sends a prompt, and returns its turn once nothing more can happen.
func (w *World) Start(caller session.Caller, text string) string {
	w.T.Helper()
	return w.Send(session.Request{Caller: caller}, session.Prompt{Input: api.Input{Text: text}})
}

// Send is Start for any request.
func (w *World) Send(request session.Request, prompt session.Prompt) string {
	w.T.Helper()
	turnID, err := w.Turns.Start(request, prompt)
	Must(w.T, err)
	synctest.Wait()
	return turnID
}

// End waits for a turn's end.
func (w *World) End(caller session.Caller, turnID string) api.TurnEnded {
	w.T.Helper()
	ended, err := w.Turns.Wait(w.T.Context(), caller, turnID)
	Must(w.T, err)
	return ended
}

// Run runs a prompt's turn to its end.
func (w *World) Run(caller session.Caller, text string) api.TurnEnded {
	w.T.Helper()
	return w.End(caller, w.Start(caller, text))
}

// Stored returns the session's events of one type that are on disk once nothing more can happen.
func Stored[P api.Payload](w *World) []P {
	w.T.Helper()
	synctest.Wait()
	var found []P
	for event, err := range session.ReadEvents(w.Log, w.ID, 0) {
		Must(w.T, err)
		payload, err := event.Payload()
		Must(w.T, err)
		if p, ok := payload.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

// Messages returns the texts that the session has given the model as the user's.
func (w *World) Messages() []string {
	var texts []string
	for _, message := range Stored[api.UserMessage](w) {
		texts = append(texts, message.Text)
	}
	return texts
}

// Runs is a session.Caller whose turns all run one function, also those that mail starts.
type Runs func(context.Context, *session.Turn) error

// Name implements session.Caller.
func (Runs) Name() string { return "test" }

// Plan implements session.Caller.
func (r Runs) Plan(api.Session, api.TurnOptions) (session.Plan, error) {
	return session.Plan{Run: r, Wakes: r}, nil
}

// PlanWithoutModel implements session.Caller.
func (r Runs) PlanWithoutModel(s api.Session, options api.TurnOptions, _ api.Route) (session.Plan, error) {
	return r.Plan(s, options)
}

// Completes runs turns that complete at once.
func Completes() Runs { return func(context.Context, *session.Turn) error { return nil } }

// Hangs runs turns that last until they are stopped.
func Hangs() Runs {
	return func(ctx context.Context, _ *session.Turn) error {
		<-ctx.Done()
		return context.Cause(ctx)
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless two values are deeply equal.
func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Has fails the test unless a text holds a part.
func Has(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("want %q in %q", part, text)
	}
}
