package chaos

import (
	"context"
	"fmt"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// witness remembers what one session's clients were shown and promised.
type witness struct {
	ref api.SessionRef
	// These are written by one action at a time.
	prompts []string
	answers map[string]api.Decision

	mu         sync.Mutex
	seen       map[uint64]string // encoded events
	last       uint64
	complaints []error
}

func newWitness(id string) *witness {
	return &witness{ref: api.SessionRef{SessionID: id}, answers: map[string]api.Decision{}, seen: map[uint64]string{}}
}

// watch follows so many stored events, or with -1 all until ctx is done.
func (w *witness) watch(ctx context.Context, client *sdk.Client, after uint64, count int) {
	stream, err := client.Attach(ctx, w.ref.SessionID, after)
	if err != nil {
		w.complain(ctx, err)
		return
	}
	defer stream.Close()
	for event, err := range stream.Events(ctx) {
		if err == nil && event.Seq != 0 {
			after, count = after+1, count-1
			err = w.see(event, after)
		}
		if err != nil || count == 0 {
			w.complain(ctx, err)
			return
		}
	}
}

func (w *witness) see(event api.Event, due uint64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	encoded := string(event.Encode())
	if event.Seq != due {
		return fmt.Errorf("a client was sent event %d when %d was due", event.Seq, due)
	}
	if other, known := w.seen[due]; known && other != encoded {
		return fmt.Errorf("two clients saw different events:\n%s\n%s", other, encoded)
	}
	w.seen[due], w.last = encoded, max(w.last, due)
	return nil
}

func (w *witness) complain(ctx context.Context, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		w.complaints = append(w.complaints, err)
	}
}

func (w *witness) lastSeen() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last
}
