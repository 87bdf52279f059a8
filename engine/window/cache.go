package window

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

const (
	// The lifetimes of a cached prefix, from the start of the last request that used it.
	shortLife = 5 * time.Minute
	longLife  = time.Hour
	// leastMiss is the fewest tokens that count as a miss. Providers cache in blocks, and
	// no prompt that is shorter.
	leastMiss = 1024
)

// Cache follows what a provider's prompt cache should hold of a session. It explains a
// miss, and tells when the longer lifetime is the cheaper one.
type Cache struct {
	// These describe the last request.
	model  string
	sentAt time.Time
	prompt int64

	context api.ContextSet
	// changes are what has broken the prefix since the last request.
	changes []string
	// used says that this model's provider has reported a cache read or write.
	used bool

	// written counts the tokens that joined the prefix, and paused counts those that a
	// pause between the two lifetimes would have had written again.
	written, paused int64
}

// Apply takes in the next event.
func (c *Cache) Apply(at time.Time, event api.Payload) {
	switch e := event.(type) {
	case api.ContextSet:
		c.changes = append(c.changes, contextChanges(c.context, e)...)
		c.context = e
	case api.ContextCompacted:
		c.changes = append(c.changes, "the conversation was compacted")
	case api.ImagesDropped:
		c.changes = append(c.changes, "images were left out")
	case api.ThinkingDropped:
		c.changes = append(c.changes, "earlier thinking was left out")
	case api.SessionRewound:
		c.changes = append(c.changes, "the conversation was rewound")
	case api.AssistantMessage:
		c.applyReply(at.Add(-time.Duration(e.ModelMS*float64(time.Millisecond))), e)
	}
}

func (c *Cache) applyReply(sentAt time.Time, e api.AssistantMessage) {
	prompt := e.Usage.PromptTokens()
	c.paused += c.lostToPause(sentAt)
	c.written += max(0, prompt-c.prompt)
	c.used = c.used && c.model == e.Model || e.Usage.CacheReadTokens+e.Usage.CacheWriteTokens > 0
	c.model = e.Model
	c.sentAt = sentAt
	c.prompt = prompt
	c.changes = nil
}

// lostToPause returns the tokens that only the longer lifetime keeps for a request at a time.
func (c *Cache) lostToPause(at time.Time) int64 {
	if pause := at.Sub(c.sentAt); pause > shortLife && pause <= longLife {
		return c.prompt
	}
	return 0
}

// WantsLongLife reports whether the longer lifetime would have been cheaper for the
// session so far, counting the pause before a request that is sent now.
func (c *Cache) WantsLongLife(price *api.Price, now time.Time) bool {
	price = price.For(c.prompt)
	if price == nil || price.LongCacheWrite <= price.CacheWrite {
		return false
	}
	saved := float64(c.paused+c.lostToPause(now)) * (price.CacheWrite - price.CacheRead)
	return saved > float64(c.written)*(price.LongCacheWrite-price.CacheWrite)
}

// Miss returns what a reply's request failed to read from the cache, or nil if it read
// what there was to read, or if nothing says that the provider has a cache.
func (c *Cache) Miss(reply api.AssistantMessage, price *api.Price, sentAt time.Time) *api.CacheMiss {
	usage := reply.Usage
	price = price.For(usage.PromptTokens())
	caches := c.used || price != nil && price.CacheRead > 0 && price.CacheRead < price.Input
	expected := min(c.prompt, usage.PromptTokens())
	missed := expected - usage.CacheReadTokens
	if !caches || usage.Estimated || missed < max(leastMiss, expected/20) {
		return nil
	}
	miss := &api.CacheMiss{Tokens: missed, Cause: c.cause(reply.Model, sentAt)}
	if price != nil {
		hit := usage
		hit.CacheReadTokens += missed
		notWritten := min(missed, usage.CacheWriteTokens)
		hit.CacheWriteTokens -= notWritten
		hit.LongWriteTokens = min(hit.LongWriteTokens, hit.CacheWriteTokens)
		hit.InputTokens -= missed - notWritten
		miss.CostUSD = new(api.Dollars(*price.Cost(usage) - *price.Cost(hit)))
	}
	return miss
}

func (c *Cache) cause(model string, sentAt time.Time) string {
	pause := sentAt.Sub(c.sentAt)
	switch {
	case model != c.model:
		return "the model changed from " + c.model
	case len(c.changes) > 0:
		return strings.Join(slices.Compact(slices.Clone(c.changes)), "; ")
	case pause > shortLife:
		return fmt.Sprintf("the cache expired in a pause of %.0f minutes", pause.Minutes())
	}
	return "the request only extended the last one, so the provider did not keep its cache"
}

// contextChanges says how one system prompt and its tools differ from the ones before.
func contextChanges(before, after api.ContextSet) (changes []string) {
	if names := differing(toolTexts(before), toolTexts(after)); names != "" {
		changes = append(changes, "the tools changed ("+names+")")
	}
	if before.System != after.System {
		names := differing(sectionTexts(before), sectionTexts(after))
		changes = append(changes, "the system prompt changed ("+cmp.Or(names, "its order")+")")
	}
	return changes
}

func toolTexts(c api.ContextSet) map[string]string {
	texts := map[string]string{}
	for _, spec := range c.Tools {
		texts[spec.Name] = spec.Description + string(spec.InputSchema)
	}
	return texts
}

// sectionTexts returns the system prompt's parts by their file, or else by their kind.
func sectionTexts(c api.ContextSet) map[string]string {
	texts := map[string]string{}
	rest := c.System
	for _, section := range c.Sections {
		length := max(0, min(section.Length, len(rest)))
		texts[cmp.Or(section.Source, string(section.Kind))] += rest[:length]
		rest = rest[length:]
	}
	return texts
}

// differing names the first few keys whose texts differ, or that only one of the maps has.
func differing(before, after map[string]string) string {
	const most = 5
	var names []string
	for name, text := range after {
		if old, had := before[name]; !had || old != text {
			names = append(names, name)
		}
	}
	for name := range before {
		if _, kept := after[name]; !kept {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}
