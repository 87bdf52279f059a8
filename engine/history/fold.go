package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/internal/snapshot"
	"github.com/luc-harness/luc/engine/session"
)

// A fold is a value that is worked out from a session's events, one after the other. It is kept beside the
// log, so that the next time only the new events are read.
type fold[T any] struct {
	// name is that of its file. It must change whenever T or step does.
	name string
	// step takes in an encoded event of a type, and returns how many bytes of work that saves the next time.
	step func(value *T, seq uint64, eventType string, encoded []byte) int
	// finish, if set, is called after the last step.
	finish func(value *T)
}

// folded is a fold's value as of an event.
type folded[T any] struct {
	value T
	seq   uint64
	// eventTime tells that event from one of another log.
	eventTime time.Time
}

// leastWorthKeeping is the work, in bytes, below which a fold is not saved.
const leastWorthKeeping = 8 << 10

// kept returns what was last saved for a session, or else the value of an empty log.
func (f fold[T]) kept(log session.Log, id string) *folded[T] {
	saved, err := snapshot.Decode[folded[T]](log.Derived().Get(id, f.name))
	if err != nil {
		return &folded[T]{}
	}
	return saved
}

// of returns the value for all of a session's events. A session that was deleted meanwhile has those that were read.
func (f fold[T]) of(ctx context.Context, log session.Log, s api.Session) (T, error) {
	current := f.kept(log, s.ID)
	if current.seq == 0 && s.Origin == api.OriginFork {
		current = f.kept(log, s.ParentID)
	}
	if current.seq > 0 && !session.HasEvent(log, s.ID, current.seq, current.eventTime) {
		current = &folded[T]{}
	}
	saved := 0
	var last []byte
	for encoded, err := range session.ReadEncoded(log, s.ID, current.seq) {
		if api.CodeOf(err) == api.CodeNotFound {
			return current.value, nil
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return current.value, err
		}
		current.seq++
		saved += f.step(&current.value, current.seq, typeOf(encoded), encoded)
		last = encoded
	}
	if f.finish != nil {
		f.finish(&current.value)
	}
	if saved >= leastWorthKeeping {
		current.eventTime = gjson.GetBytes(last, "time").Time()
		if data, err := snapshot.Encode(current, math.MaxInt); err == nil {
			_ = log.Derived().Put(s.ID, f.name, data) // it only saves time
		}
	}
	return current.value, nil
}

func typeOf(encoded []byte) string { return gjson.GetBytes(encoded, "type").Str }

// isOneOf reports whether a type is that of one of some events.
func isOneOf(eventType string, events ...api.Payload) bool {
	return slices.ContainsFunc(events, func(p api.Payload) bool { return p.EventType() == eventType })
}

// skipped is what a step returns for an event of which it needs nothing: to pass over one is quick, but not free.
func skipped(encoded []byte) int { return len(encoded) / 16 }
