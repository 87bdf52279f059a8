package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// pageSize is how many events are read from the log at a time.
const pageSize = 1000

// recorder is the only way to change a session's state. It applies each event at once,
// and hands it to the log and then to the feed. Its lock guards every part of the session.
type recorder struct {
	id      string
	log     Log
	blobs   Blobs
	feed    *feed
	secrets atomic.Pointer[tool.Secrets]
	// pin keeps the session in memory until release is called.
	pin func() (release func())
	// prepare makes state usable, or says why it is not. It runs with the lock held.
	prepare func() error

	mu sync.Mutex
	// state is nil until it is needed.
	state *state
	// staged has been applied to state, and is not yet handed to the log.
	staged *commit
	// last is the newest commit that was handed to the log.
	last *commit
	// saved is closed once the last snapshot is written. It is nil before the first.
	saved chan struct{}
	// changed is closed at the next event. It is nil while nobody waits for one.
	changed chan struct{}
	// closed, if set, says why the session takes no more requests.
	closed error
}

func newRecorder(id string, log Log, blobs Blobs, feed *feed, pin func() func()) *recorder {
	r := &recorder{id: id, log: log, blobs: blobs, feed: feed, pin: pin}
	r.secrets.Store(new(tool.Secrets))
	return r
}

func (r *recorder) conceal(secrets tool.Secrets) {
	for {
		known := r.secrets.Load()
		if r.secrets.CompareAndSwap(known, new(known.Plus(secrets))) {
			return
		}
	}
}

// change runs fn with the lock held and the state loaded. Even if fn fails, it
// then waits for all that is recorded, on which the failure may rest.
func (r *recorder) change(fn func() error) error {
	last, err := r.withState(fn)
	if commitErr := last.wait(); commitErr != nil {
		return commitErr
	}
	return err
}

// withState runs fn with the lock held and the state loaded, and returns the last commit.
func (r *recorder) withState(fn func() error) (*commit, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	err := fn()
	return r.last, err
}

// withLock runs fn with the lock held. The state may be nil.
func (r *recorder) withLock(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

// commit records events as part of the open turn, if there is one, and waits for the disk.
func (r *recorder) commit(events ...api.Payload) error {
	return r.change(func() error {
		r.record(r.state.turnID(), events...)
		return nil
	})
}

// await returns once done, which runs under the lock, reports true.
func (r *recorder) await(ctx context.Context, done func(*state) bool) error {
	for {
		r.mu.Lock()
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		changed := r.changed
		found := r.state != nil && done(r.state)
		r.mu.Unlock()
		if found {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// page returns some of the events that clients may know of.
func (r *recorder) page(after uint64, limit int) (api.EventPage, error) {
	last := r.feed.current().summary.LastSeq
	page := api.EventPage{Events: []api.Event{}}
	if after >= last {
		return page, nil
	}
	encoded, err := r.log.Read(r.id, after, int(min(uint64(limit), last-after)))
	if err != nil {
		return page, err
	}
	page.Events = make([]api.Event, len(encoded))
	page.HasMore = after+uint64(len(encoded)) < last
	for i := range encoded {
		if err := json.Unmarshal(encoded[i], &page.Events[i]); err != nil {
			return page, err
		}
	}
	return page, nil
}

func (r *recorder) busyError(wish string) error {
	return api.Errorf(api.CodeBusy, "session %s has an open turn; to %s, wait for that or cancel it", r.id, wish)
}

// The methods from here on need the lock held.

// load derives the state from the log. If that fails, there is no state.
func (r *recorder) load() error {
	r.state = nil
	st, err := r.snapshots().stateAt(math.MaxUint64)
	if err == nil {
		r.state = st
	}
	return err
}

func (r *recorder) snapshots() snapshots { return snapshots{id: r.id, log: r.log, blobs: r.blobs} }

// snapshotIfDue saves the state once a commit is on disk, and the snapshots before it.
func (r *recorder) snapshotIfDue(c *commit) {
	if r.state.rewound || !r.state.snapshotIsDue(r.state.summary.Status != api.StatusRunning) {
		return
	}
	write := r.snapshots().take(r.state)
	earlier := r.saved
	saved := make(chan struct{})
	r.saved = saved
	go func() {
		defer close(saved)
		<-c.done
		if earlier != nil {
			<-earlier
		}
		if c.err == nil {
			write()
		}
	}()
}

// record applies events at once and has them committed, all or none. Clients
// see them after that. To wait for it, wait for r.last.
func (r *recorder) record(turnID string, payloads ...api.Payload) {
	r.stage(turnID, payloads...)
	r.submit()
}

// stage applies events and holds them for the next submit.
func (r *recorder) stage(turnID string, payloads ...api.Payload) {
	for _, p := range payloads {
		event, err := api.NewEvent(r.id, turnID, p)
		if err == nil {
			event.Data = r.secrets.Load().RedactEvent(event.Data)
			err = r.stageEvent(event)
		}
		if err != nil {
			panic(fmt.Errorf("cannot record %s: %w", p.EventType(), err))
		}
	}
}

// stageInTurn is stage for an event that belongs to the open turn, if there is one.
func (r *recorder) stageInTurn(p api.Payload) { r.stage(r.state.turnID(), p) }

// stageEvent applies the event as decoded from its own bytes, so that the live
// state cannot differ from the state that a restart would derive.
func (r *recorder) stageEvent(event api.Event) error {
	payload, err := event.Payload()
	if err != nil {
		return err
	}
	event.SessionID = r.id
	event.Seq = r.state.summary.LastSeq + 1
	r.state.apply(event, payload)
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
	if r.staged == nil {
		r.staged = &commit{}
	}
	r.staged.events = append(r.staged.events, storedEvent{event, payload, event.Encode()})
	return nil
}

// submitIfStaged is submit if any event is staged, and reports whether one was.
func (r *recorder) submitIfStaged() bool {
	if r.staged == nil {
		return false
	}
	r.submit()
	return true
}

// submit hands the staged events to the log. With none, it stores the summary.
func (r *recorder) submit() {
	c := cmp.Or(r.staged, &commit{})
	c.view = view{r.state.summary, r.state.pending()}
	c.log = r.log
	c.done = make(chan struct{})
	r.staged = nil
	r.last = c
	encoded, refs := c.contents()
	if r.feed.add(c) {
		r.log.Append(c.view.summary, encoded, refs, func(err error) { r.feed.committed(c, err) })
	}
	if c.view.summary.Status != api.StatusRunning { // a client waits for this
		r.log.Flush()
	}
	r.snapshotIfDue(c)
}

// commit is events on their way to the disk.
type commit struct {
	events []storedEvent
	// view is the session after the events.
	view    view
	durable bool
	err     error
	log     Log
	// done is closed once the events are delivered or have failed.
	done chan struct{}
}

type storedEvent struct {
	api.Event
	payload api.Payload
	encoded []byte
}

// contents returns the events as the log takes them, and the ids that they refer to.
func (c *commit) contents() (encoded [][]byte, refs []string) {
	for _, e := range c.events {
		encoded = append(encoded, e.encoded)
		refs = append(refs, api.Refs(e.payload)...)
	}
	return encoded, refs
}

// wait returns once the events are on disk and queued for every client.
func (c *commit) wait() error {
	if c == nil {
		return nil
	}
	select {
	case <-c.done:
	default:
		c.log.Flush()
		<-c.done
	}
	return c.err
}

// ReadEncoded yields a session's stored events after a seq, as the log holds them.
// An error is the last thing that it yields.
func ReadEncoded(log Log, id string, after uint64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for seq := after; ; {
			page, err := log.Read(id, seq, pageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 {
				return
			}
			for _, encoded := range page {
				if !yield(encoded, nil) {
					return
				}
			}
			seq += uint64(len(page))
		}
	}
}

// ReadEvents is ReadEncoded with the events decoded.
func ReadEvents(log Log, id string, after uint64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for encoded, err := range ReadEncoded(log, id, after) {
			var event api.Event
			if err == nil {
				event, err = api.DecodeEvent(encoded)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}
