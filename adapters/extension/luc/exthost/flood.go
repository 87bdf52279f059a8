package exthost

import (
	"errors"
	"sync"
	"time"
)

// A program floods if it writes this much within the window, while it is sent no
// request or event. A line costs 1, and 1 more for each KiB.
const (
	floodBudget = 100_000
	floodWindow = 10 * time.Second
	effectCost  = 100 // for a line that makes luc act
)

var errFlood = errors.New("it flooded luc: over 1000 actions or updates, 100000 lines or 100 MiB in 10 seconds")

type meter struct {
	mu    sync.Mutex
	since time.Time
	spent int
}

func (m *meter) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since = time.Time{}
}

func (m *meter) add(kind string, size int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.since) > floodWindow {
		m.since, m.spent = time.Now(), 0
	}
	cost := 1
	if kind == "client_action" || kind == "storage_update" || kind == "tools.register" {
		cost = effectCost
	}
	if m.spent += cost + size>>10; m.spent > floodBudget {
		return errFlood
	}
	return nil
}
