package chaos

import (
	"context"
	"fmt"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// session remembers what one session's clients were shown and promised.
type session struct {
	ref api.SessionRef
	// prompts and answers are what the daemon has acknowledged. One action at a time writes them.
	prompts []string
	answers map[string]api.Decision

	mu sync.Mutex
	// seen holds the encoded events that clients were sent, by seq, and last is the highest seq.
	seen   map[uint64]string
	last   uint64
	faults []error
}

func newSession(id string) *session {
	return &session{ref: api.SessionRef{SessionID: id}, answers: map[string]api.Decision{}, seen: map[uint64]string{}}
}

// watch attaches a client after a seq, and records count stored events. With -1 it goes on until ctx is done.
func (s *session) watch(ctx context.Context, client *sdk.Client, after uint64, count int) {
	stream, err := client.Attach(ctx, s.ref.SessionID, after)
	if err != nil {
		s.addFault(ctx, err)
		return
	}
	defer stream.Close()
	for event, err := range stream.Events(ctx) {
		if err == nil && event.Seq != 0 {
			after++
			count--
			err = s.record(event, after)
		}
		if err != nil || count == 0 {
			s.addFault(ctx, err)
			return
		}
	}
}

func (s *session) record(event api.Event, expected uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	encoded := string(event.Encode())
	if event.Seq != expected {
		return fmt.Errorf("a client was sent event %d when %d was due", event.Seq, expected)
	}
	if other, known := s.seen[expected]; known && other != encoded {
		return fmt.Errorf("two clients saw different events:\n%s\n%s", other, encoded)
	}
	s.seen[expected], s.last = encoded, max(s.last, expected)
	return nil
}

func (s *session) addFault(ctx context.Context, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		s.faults = append(s.faults, err)
	}
}

func (s *session) lastSeen() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}
