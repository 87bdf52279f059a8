// Package credential is what the clouds' credential sources share: a client's
// variables and files, and a cache of what was fetched with them.
package credential

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	maxEntries = 64
	// fetchTimeout leaves time for a program that asks for a login in the browser.
	fetchTimeout = 2 * time.Minute
	// expiryMargin covers the upload of a request and a clock that is a little off.
	expiryMargin = 5 * time.Minute
	// defaultLifetime is how long a credential is kept whose expiry is not known.
	defaultLifetime = 4 * time.Minute
)

// Key stands for everything that a credential was derived from.
type Key [sha256.Size]byte

// KeyOf digests a client's variables and the texts of its files.
func KeyOf(env Variables, files ...string) Key {
	return sha256.Sum256(fmt.Appendf(nil, "%q%q", env, files)) // a map prints sorted
}

// Cache keeps temporary credentials validUntil they near their expiry. The zero
// value is empty, and it is safe for concurrent use.
type Cache[T any] struct {
	mu      sync.Mutex
	entries []*entry[T] // ordered from least to most recently used
}

type entry[T any] struct {
	key Key
	// lock holds a token while the fields below are in use. It is a channel, so that a wait for it can be cancelled.
	lock       chan struct{}
	value      T
	validUntil time.Time
}

// Get returns the credential for key. Only one fetch runs for a key at a time,
// and a failure is not kept. fetch returns a zero expiry if it knows none.
func (c *Cache[T]) Get(ctx context.Context, key Key, fetch func(context.Context) (T, time.Time, error)) (T, error) {
	var none T
	e := c.entry(key)
	select {
	case e.lock <- struct{}{}:
		defer func() { <-e.lock }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if time.Now().Before(e.validUntil) {
		return e.value, nil
	}

	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	value, expiry, err := fetch(ctx)
	if err != nil {
		return none, err
	}
	validUntil := expiry.Add(-expiryMargin)
	if expiry.IsZero() {
		validUntil = time.Now().Add(defaultLifetime)
	}
	e.value = value
	e.validUntil = validUntil.Round(0) // Round drops the monotonic clock, which stops while a laptop sleeps.
	return value, nil
}

// Forget drops a credential that a server has refused.
func (c *Cache[T]) Forget(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(e *entry[T]) bool { return e.key == key })
}

// entry returns the entry for key, which it makes if there is none, and marks it as the most recently used.
func (c *Cache[T]) entry(key Key) *entry[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := &entry[T]{key: key, lock: make(chan struct{}, 1)}
	if i := slices.IndexFunc(c.entries, func(e *entry[T]) bool { return e.key == key }); i >= 0 {
		found = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	} else if len(c.entries) == maxEntries {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, found)
	return found
}
