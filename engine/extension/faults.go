package extension

import (
	"context"
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
)

const (
	maxFaults     = 100
	maxFaultBytes = 2000
)

// Faults are what a session's extensions have reported. A report may come from under
// the session's locks, so the turn records it later, in its own time.
type Faults struct {
	mu                sync.Mutex
	known, unrecorded []api.Diagnostic
}

// report notes a fault. One without a message takes back the faults of its source.
func (f *Faults) report(d api.Diagnostic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	d.Message = render.Shorten(d.Message, maxFaultBytes)
	if d.Message == "" {
		f.known = slices.DeleteFunc(f.known, func(old api.Diagnostic) bool { return old.Source == d.Source })
	} else if !slices.Contains(f.known, d) {
		f.known = append(newest(f.known), d)
		f.unrecorded = append(newest(f.unrecorded), d)
	}
}

func newest(faults []api.Diagnostic) []api.Diagnostic { return faults[max(0, len(faults)-maxFaults):] }

// All returns the faults that stand.
func (f *Faults) All() []api.Diagnostic {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.known)
}

func (f *Faults) clear() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.known = nil
}

// takeNotes returns the faults that are not in the log yet, once.
func (f *Faults) takeNotes() []api.Payload {
	f.mu.Lock()
	defer f.mu.Unlock()
	var notes []api.Payload
	for _, d := range f.unrecorded {
		notes = append(notes, api.Note{Text: d.String()})
	}
	f.unrecorded = nil
	return notes
}

// Record is the loop.Intervention that shows the user the new faults.
func (f *Faults) Record(_ context.Context, t *session.Turn) error {
	if notes := f.takeNotes(); notes != nil {
		t.Record(notes...)
	}
	return nil
}
