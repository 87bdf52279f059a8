package session

import (
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
)

// mergeWindow is how long streamed text may wait to be merged with more. Text
// that comes slower than that is passed on at once.
const mergeWindow = 2 * time.Millisecond

// item is a place in the feed: a commit, or a live event.
type item struct {
	commit *commit
	turnID string
	live   api.Payload // a delta or tool output has its text in text
	text   []byte
}

// feed hands a session's events to its clients in the order in which they
// happened. A stored event waits for its commit, and whatever follows waits for
// it. Nothing here blocks, and the session's lock is never taken: the store's
// writer calls in.
type feed struct {
	id      string
	onEvent func(api.Session, api.Event, api.Payload)
	onFail  func()

	mu       sync.Mutex
	queue    []*item
	flushed  time.Time
	timerSet bool
	failure  error
	view     view
	streamed []*item // the deltas of the reply being written
	audience *audience
}

// view is what clients may know of a session: its state as of a commit.
type view struct {
	summary api.Session
	pending api.Pending
}

func newFeed(summary api.Session, onChange func(before, after api.Session), onEvent func(api.Session, api.Event, api.Payload)) *feed {
	f := &feed{id: summary.ID, onEvent: onEvent, view: view{summary, nothingPending()}}
	f.audience = newAudience(summary.ID, onChange)
	return f
}

// add queues a commit and reports whether the feed takes it.
func (f *feed) add(c *commit) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure != nil {
		f.abandon(c)
		return false
	}
	f.queue = append(f.queue, &item{commit: c})
	return true
}

// committed is the store's answer to a commit.
func (f *feed) committed(c *commit, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case c.err != nil: // abandoned after an earlier one failed
	case err == nil:
		c.durable = true
		f.flush()
	default:
		f.failure = err
		for _, it := range f.queue {
			if it.commit != nil {
				f.abandon(it.commit)
			}
		}
		f.queue = nil
		go f.onFail()
	}
}

// abandon fails a commit. If it was to say that a turn failed for want of a
// disk, clients are told all the same.
func (f *feed) abandon(c *commit) {
	for _, e := range c.events {
		ended, isEnd := e.payload.(api.TurnEnded)
		_, told := f.audience.unstoredEnds[e.TurnID]
		if isEnd && ended.Reason == api.ReasonStore && !told {
			f.audience.unstoredEnds[e.TurnID] = ended
			f.deliverLive(&item{turnID: e.TurnID, live: ended})
			f.turnEnded(e.TurnID, ended)
		}
	}
	c.err = storeError(f.failure)
	close(c.done)
}

// failed returns the error of a failed commit, after which the feed takes no more
// commits until reset.
func (f *feed) failed() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failure
}

func (f *feed) reset() { f.withLock(func() { f.failure = nil }) }

// emit queues a live event.
func (f *feed) emit(turnID string, p api.Payload) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure == nil {
		f.queue = append(f.queue, &item{turnID: turnID, live: p})
		f.flush()
	}
}

// stream queues text for kind, which is a MessageDelta or ToolOutput without any.
func (f *feed) stream(turnID string, kind api.Payload, text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure != nil {
		return
	}
	f.queue = appendText(f.queue, turnID, kind, text)
	if f.timerSet {
		return
	}
	if wait := mergeWindow - time.Since(f.flushed); wait > 0 {
		f.timerSet = true
		time.AfterFunc(wait, f.flushText)
		return
	}
	f.flushed = time.Now()
	f.flush()
}

func (f *feed) flushText() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.timerSet = false
	f.flushed = time.Now()
	f.flush()
}

func appendText[T string | []byte](items []*item, turnID string, kind api.Payload, text T) []*item {
	if n := len(items); n > 0 && items[n-1].text != nil && items[n-1].live == kind {
		items[n-1].text = append(items[n-1].text, text...)
		return items
	}
	return append(items, &item{turnID: turnID, live: kind, text: append([]byte{}, text...)})
}

func (f *feed) withLock(fn func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fn()
}

// current returns the session as of the last commit that was delivered.
func (f *feed) current() view {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.view
}

// active reports whether the session has an open turn, queued input or running tasks,
// or a commit that may give it some is on its way.
func (f *feed) active() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !isIdle(f.view.summary) || f.view.summary.Tasks > 0 || len(f.queue) > 0
}

// The methods from here on need the feed's lock held.

// flush delivers what no longer waits for a commit.
func (f *feed) flush() {
	for len(f.queue) > 0 && (f.queue[0].commit == nil || f.queue[0].commit.durable) {
		next := f.queue[0]
		f.queue[0] = nil
		f.queue = f.queue[1:]
		if next.commit != nil {
			f.deliverCommit(next.commit)
		} else {
			f.deliverLive(next)
		}
	}
}

func (f *feed) deliverCommit(c *commit) {
	before := f.view.summary
	f.view = c.view
	for _, e := range c.events {
		f.audience.sendStored(e.Seq, e.encoded)
		f.onEvent(f.view.summary, e.Event, e.payload)
		switch p := e.payload.(type) {
		case api.AssistantMessage:
			f.streamed = nil
		case api.TurnEnded:
			f.turnEnded(e.TurnID, p)
		}
	}
	before.LastSeq = f.view.summary.LastSeq
	if before != f.view.summary {
		f.audience.changed(before, f.view)
	}
	c.events = nil
	close(c.done)
}

func (f *feed) deliverLive(it *item) {
	switch it.live.(type) {
	case api.MessageDelta:
		f.streamed = appendText(f.streamed, it.turnID, it.live, it.text)
	case api.MessageDiscarded:
		f.streamed = nil
	}
	payload := it.payload()
	f.onEvent(f.view.summary, api.Event{SessionID: f.id, TurnID: it.turnID, Time: time.Now().UTC(), Type: payload.EventType()}, payload)
	f.audience.sendLive(it.turnID, payload)
}

func (f *feed) turnEnded(turnID string, ended api.TurnEnded) {
	if turnID == f.view.summary.TurnID {
		f.streamed = nil
	}
	f.audience.turnEnded(f.view.summary, turnID, ended)
}

// payload returns a live event with its text.
func (it *item) payload() api.Payload {
	switch p := it.live.(type) {
	case api.MessageDelta:
		p.Text = string(it.text)
		return p
	case api.ToolOutput:
		p.Text = string(it.text)
		return p
	}
	return it.live
}
