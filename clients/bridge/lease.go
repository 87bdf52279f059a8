package bridge

import (
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// lease keeps a relay's connection to the daemon open for a client that may come
// back, since closing it cancels the client's turns.
type lease struct {
	length time.Duration
	timer  *time.Timer
	held   atomic.Bool
}

// newLease returns a lease that nobody holds yet. With a length of 0, nobody will.
func newLease(length time.Duration, expire func()) *lease {
	l := &lease{length: length, timer: time.AfterFunc(time.Hour, expire)}
	l.timer.Stop()
	return l
}

// heard takes note of a message from the client. One that asks for a turn which
// ends with the connection begins the lease, and any later one renews it.
func (l *lease) heard(message []byte) {
	if l.length == 0 {
		return
	}
	if l.held.Load() || gjson.GetBytes(message, "params.cancel_on_disconnect").Bool() {
		l.held.Store(true)
		l.timer.Reset(l.length)
	}
}
