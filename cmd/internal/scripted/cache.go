package scripted

import (
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// lookback is the number of blocks, counted back from a breakpoint, at which Claude looks for a cached prefix.
const lookback = 20

// Cache simulates the vendors' prompt caches. Claude's, on any wire, holds the prefixes that end at a
// breakpoint. OpenAI's holds whole requests for 30 minutes, and finds them only under the same prompt_cache_key.
// Four bytes count as a token, and no prefix is too short to be cached.
type Cache struct {
	mu sync.Mutex
	// now is the time on the cache's own clock, which only Advance moves.
	now     time.Duration
	entries map[string]cacheEntry // by the digest of a prefix
}

type cacheEntry struct{ lastUsed, lifetime time.Duration }

// SimulateCache makes every later reply that has no Usage report what the cache would have read and written.
func (s *Server) SimulateCache() *Cache {
	cache := &Cache{entries: map[string]cacheEntry{}}
	s.cache.Store(cache)
	return cache
}

// Advance lets time pass for the cache's entries.
func (c *Cache) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now += d
}

// use reads and writes the cache for a request, and returns its token counts.
func (c *Cache) use(r *Request) Usage {
	p := r.prompt()
	key := gjson.GetBytes(r.Body, "prompt_cache_key").Str
	reach := lookback
	if key != "" && len(p) > 0 {
		p[len(p)-1].ttl = "30m"
		reach = len(p)
	}
	// digests[n] names the prefix of n blocks.
	digests := []string{chain(r.model(), key)}
	for i, block := range p {
		digests = append(digests, chain(digests[i], block.content))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	read := 0
	for i, block := range p {
		if block.ttl != "" {
			read = max(read, c.longestPrefix(digests, i+1, reach))
		}
	}
	written := read
	writtenLong := read
	for i, block := range p {
		if block.ttl == "" || i < read {
			continue
		}
		lifetime, _ := time.ParseDuration(block.ttl) // An entry with a bad ttl expires at once.
		c.entries[digests[i+1]] = cacheEntry{lastUsed: c.now, lifetime: lifetime}
		written = i + 1
		if block.ttl == "1h" {
			writtenLong = written
		}
	}
	return Usage{
		Input:      p[written:].tokens(),
		Output:     OutputTokens,
		CacheRead:  p[:read].tokens(),
		CacheWrite: p[read:written].tokens(),
		LongWrite:  p[read:writtenLong].tokens(),
	}
}

// longestPrefix returns the length of the longest live prefix that ends within reach of end, and renews it.
func (c *Cache) longestPrefix(digests []string, end, reach int) int {
	start := max(end-reach+1, 1)
	for i, digest := range slices.Backward(digests[start : end+1]) {
		entry := c.entries[digest]
		if c.now-entry.lastUsed < entry.lifetime {
			entry.lastUsed = c.now
			c.entries[digest] = entry
			return start + i
		}
	}
	return 0
}
