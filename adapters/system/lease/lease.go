// Package lease shares long-lived servers among sessions. A server is made for its first
// user, and retired some time after its last.
package lease

import (
	"sync"
	"time"
)

// Pool holds one value for each key and counts its users. The zero Pool is ready, and
// it is safe for concurrent use.
type Pool[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
	closed  bool
}

type entry[V any] struct {
	value V
	users int
	idle  *time.Timer // set while there are no users
}

func (e *entry[V]) stopIdleTimer() {
	if e.idle != nil {
		e.idle.Stop()
		e.idle = nil
	}
}

// Acquire returns the value for key, and calls create if there is none yet. create runs under
// the pool's lock, so it must be quick. Each Acquire needs a Release.
func (p *Pool[K, V]) Acquire(key K, create func() V) V {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.entries[key]
	if e == nil {
		e = &entry[V]{value: create()}
		if p.entries == nil {
			p.entries = map[K]*entry[V]{}
		}
		p.entries[key] = e
	}
	e.users++
	e.stopIdleTimer()
	return e.value
}

// Release ends one use of key's value. If the value then has no user for the time idle, the pool
// forgets it and calls retire. retire runs under the pool's lock, so it must be quick.
func (p *Pool[K, V]) Release(key K, idle time.Duration, retire func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.entries[key]
	e.users--
	if e.users > 0 || p.closed {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(idle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if e.idle == timer { // otherwise the value was acquired again meanwhile
			delete(p.entries, key)
			retire()
		}
	})
	e.idle = timer
}

// All returns the values that the pool holds now, in use or idle.
func (p *Pool[K, V]) All() map[K]V {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := make(map[K]V, len(p.entries))
	for key, e := range p.entries {
		all[key] = e.value
	}
	return all
}

// Close stops the idle timers: no value is retired after it returns. Ending the
// values is left to the caller.
func (p *Pool[K, V]) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, e := range p.entries {
		e.stopIdleTimer()
	}
}
