package wire

import (
	"fmt"
	"os"
)

// Holder describes the process that holds the lock, for a client that gets no answer.
type Holder struct {
	// PID is 0 if the holder cannot be told.
	PID int
	// Starting says that it is opening the store, which may rightly take long.
	Starting bool
	// Suspended says that a signal or a debugger has stopped it.
	Suspended bool
}

// announcement has one length, so that each replaces the last in one write.
const announcement = "%10d starting=%-5t\n"

// Announce writes the holder's pid, and whether it is starting, into the lock. A
// daemon on a full disk goes on without.
func Announce(lock *os.File, h Holder) {
	_, _ = lock.WriteAt(fmt.Appendf(nil, announcement, h.PID, h.Starting), 0)
}

// Holder says who holds the lock. The pid is checked with the system, since the
// one in the file may be stale, or from another container.
func (p Places) Holder() Holder {
	var h Holder
	text, _ := os.ReadFile(p.Lock())
	_, _ = fmt.Sscanf(string(text), "%d starting=%t", &h.PID, &h.Starting) // an older luc announces nothing
	h.PID = confirmHolder(resolved(p.Lock()), h.PID)
	h.Suspended = h.PID != 0 && isSuspended(h.PID)
	return h
}
