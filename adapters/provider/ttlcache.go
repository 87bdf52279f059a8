package provider

import (
	"sync"
	"time"
)

const maxCacheEntries = 64

// ttlCache keeps a few values, each for a limited time. When it is full, it starts
// afresh. The zero value is empty, and it is safe for concurrent use.
type ttlCache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]cacheEntry[V]
}

type cacheEntry[V any] struct {
	value   V
	expires time.Time
}

func (c *ttlCache[K, V]) load(key K) (value V, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[key]
	return entry.value, time.Now().Before(entry.expires)
}

func (c *ttlCache[K, V]) store(key K, value V, ttl time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= maxCacheEntries {
		c.entries = map[K]cacheEntry[V]{}
	}
	c.entries[key] = cacheEntry[V]{value: value, expires: time.Now().Add(ttl)}
}

func (c *ttlCache[K, V]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
