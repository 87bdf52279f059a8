package session

import (
	"slices"

	"github.com/luc-harness/luc/api"
)

// This file derives a state from the log, starting at a snapshot.

// span is the events with from < seq < to.
type span struct{ from, to uint64 }

// hiddenSpans returns what the rewinds hide, the oldest first. A rewind that a later rewind went
// back past hides nothing.
func hiddenSpans(rewinds []span) (hidden []span) {
	for _, rewind := range slices.Backward(rewinds) {
		if len(hidden) == 0 || rewind.to <= hidden[len(hidden)-1].from {
			hidden = append(hidden, rewind)
		}
	}
	slices.Reverse(hidden)
	return hidden
}

// stateAt returns the state as of an event, or of the last if the log is shorter. On its way it
// makes the snapshots that are missing.
func (s snapshots) stateAt(seq uint64) (*state, error) {
	st := s.newest(func(saved uint64) bool { return saved <= seq })
	saveIfDue := func(atRest bool) error {
		if !st.snapshotIsDue(atRest) {
			return nil
		}
		if err := s.mendConversation(st); err != nil {
			return err
		}
		s.take(st)()
		return nil
	}
	err := s.replay(st.summary.LastSeq, seq, func(e api.Event, p api.Payload) error {
		st.apply(e, p)
		return saveIfDue(false)
	})
	if err == nil && seq > st.summary.LastSeq { // at the end of the log
		err = saveIfDue(true)
	}
	if err == nil {
		err = s.mendConversation(st)
	}
	return st, err
}

// replay calls fn with the events after one seq, up to another.
func (s snapshots) replay(after, upTo uint64, fn func(api.Event, api.Payload) error) error {
	if after >= upTo {
		return nil
	}
	for event, err := range ReadEvents(s.log, s.id, after) {
		if err != nil {
			return err
		}
		payload, err := event.Payload()
		if err == nil {
			err = fn(event, payload)
		}
		if err != nil || event.Seq >= upTo {
			return err
		}
	}
	return nil
}

// mendConversation derives what the model knows anew, if a rewind has changed that. A snapshot that
// no rewind hides has the conversation up to its event, so only the visible events after it are read.
func (s snapshots) mendConversation(st *state) error {
	if !st.rewound {
		return nil
	}
	last := st.summary.LastSeq
	hidden := hiddenSpans(st.rewinds)
	base := s.newest(func(seq uint64) bool {
		return seq <= last && !slices.ContainsFunc(hidden, func(v span) bool { return v.from < seq && seq < v.to })
	})
	after := base.summary.LastSeq
	for _, gap := range append(hidden, span{last, last + 1}) {
		err := s.replay(after, min(gap.from, last), func(e api.Event, p api.Payload) error {
			base.conversation.apply(e.Seq, p)
			return nil
		})
		if err != nil {
			return err
		}
		after = max(after, gap.to-1)
	}
	st.conversation = base.conversation
	st.rewound = false
	return nil
}
