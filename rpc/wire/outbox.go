package wire

import (
	"io"
	"net"
	"sync"
)

// Outbox is a connection's ordered outbound queue. One goroutine writes it out,
// so a peer that stops reading holds up no sender. Messages are not copied:
// one encoded event can wait in any number of outboxes.
type Outbox struct {
	limit int

	mu       sync.Mutex
	changed  sync.Cond
	messages []message
	weight   int
	closed   bool
}

// message is a line in parts, which lets senders share the large part.
type message [][]byte

// NewOutbox returns a queue that holds about limit bytes. Drain empties it.
func NewOutbox(limit int) *Outbox {
	o := &Outbox{limit: limit}
	o.changed.L = &o.mu
	return o
}

// Push queues a message whether or not there is room. It is for what must not
// be lost; such senders bound the queue by calling WaitForRoom first.
func (o *Outbox) Push(encoded []byte) { o.add(message{encoded, []byte("\n")}, true) }

// Notify queues a notification, or reports that there is no room for it.
func (o *Outbox) Notify(method string, params []byte) bool {
	return o.add(message{[]byte(noticeStart + method + noticeMiddle), params, []byte("}\n")}, false)
}

func (o *Outbox) add(m message, force bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || (o.weight >= o.limit && !force) {
		return false
	}
	o.messages = append(o.messages, m)
	o.weight += o.weigh(m)
	o.changed.Broadcast()
	return true
}

// weigh caps what one message counts for, so that a single large one does not
// make a healthy peer look stalled.
func (o *Outbox) weigh(m message) int {
	size := 0
	for _, part := range m {
		size += len(part)
	}
	return min(size, o.limit/4)
}

// WaitForRoom blocks until the queue is at most half full. It returns false if
// the outbox is closed.
func (o *Outbox) WaitForRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.weight > o.limit/2 && !o.closed {
		o.changed.Wait()
	}
	return !o.closed
}

// Close refuses further messages. Drain still writes the queued ones.
func (o *Outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}

// Drain writes messages, many at a time, until the outbox is closed and empty
// or a write fails.
func (o *Outbox) Drain(w io.Writer) error {
	defer o.Close()
	for written := 0; ; {
		buffers, weight := o.next(written)
		if buffers == nil {
			return nil
		}
		if _, err := buffers.WriteTo(w); err != nil {
			return err
		}
		written = weight
	}
}

// next frees the room of the last write and waits for the next one.
func (o *Outbox) next(written int) (buffers net.Buffers, weight int) {
	const maxMessages = 256
	o.mu.Lock()
	defer o.mu.Unlock()
	o.weight -= written
	o.changed.Broadcast()
	for len(o.messages) == 0 && !o.closed {
		o.changed.Wait()
	}
	n := 0
	for ; n < min(len(o.messages), maxMessages) && weight <= o.limit/8; n++ {
		buffers = append(buffers, o.messages[n]...)
		weight += o.weigh(o.messages[n])
	}
	clear(o.messages[:n])
	o.messages = o.messages[n:]
	return buffers, weight
}
