package provider

import (
	"sync"
	"time"
)

const maxRemembered = 64

// expiring remembers a few values for a while. The zero value is ready for concurrent use.
type expiring[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]expiry[V]
}

type expiry[V any] struct {
	value V
	until time.Time
}

func (e *expiring[K, V]) load(key K) (value V, fresh bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	found := e.entries[key]
	return found.value, time.Now().Before(found.until)
}

func (e *expiring[K, V]) store(key K, value V, life time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.entries == nil || len(e.entries) >= maxRemembered {
		e.entries = map[K]expiry[V]{}
	}
	e.entries[key] = expiry[V]{value, time.Now().Add(life)}
}

func (e *expiring[K, V]) clear() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.entries = nil
}
