package daemon

import (
	"context"
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
)

const maxFaults, maxFaultBytes = 100, 2000

// faults are what a session's extensions have reported. They may come from under
// the session's locks, so the turn picks them up in its own time.
type faults struct {
	mu            sync.Mutex
	known, untold []api.Diagnostic
}

func (f *faults) report(d api.Diagnostic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch d.Message = render.Shorten(d.Message, maxFaultBytes); {
	case d.Message == "":
		f.known = slices.DeleteFunc(f.known, func(old api.Diagnostic) bool { return old.Source == d.Source })
	case !slices.Contains(f.known, d):
		f.known, f.untold = append(f.known[max(0, len(f.known)-maxFaults):], d), append(f.untold[max(0, len(f.untold)-maxFaults):], d)
	}
}

func (f *faults) all() []api.Diagnostic {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.known)
}

func (f *faults) clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known = nil
}

// notes returns the new ones.
func (f *faults) notes() (notes []api.Payload) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range f.untold {
		notes = append(notes, api.Note{Text: d.String()})
	}
	f.untold = nil
	return notes
}

// tell is the Intervention that records them.
func (f *faults) tell(_ context.Context, t *session.Turn) error {
	if notes := f.notes(); notes != nil {
		t.Record(notes...)
	}
	return nil
}

// tellLate records them if no turn is there to.
func (at *attendant) tellLate() {
	s, leave := at.enter(context.Background())
	if leave(); s != nil || at.id == "" {
		return
	}
	if notes := at.faults.notes(); notes != nil {
		_ = at.sessions.With(at.id, func(s *session.Session) error { return s.Record(notes...) }) // a session that is gone has no use for them
	}
}
