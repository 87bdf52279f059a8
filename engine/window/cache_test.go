package window

import (
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

var cachePrice = &api.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25, LongCacheWrite: 2}

func replyWith(read, written int64) api.AssistantMessage {
	return api.AssistantMessage{Model: "m", Bill: api.Bill{Usage: api.Usage{CacheReadTokens: read, CacheWriteTokens: written}}}
}

func TestTheLongLifeIsChosenOnlyWhileItPays(t *testing.T) {
	var c Cache
	now := time.Now()
	c.Apply(now, replyWith(0, 50_000))
	for pause, want := range map[time.Duration]bool{time.Minute: false, 10 * time.Minute: true, 2 * time.Hour: false} {
		if got := c.WantsLongLife(cachePrice, now.Add(pause)); got != want {
			t.Errorf("after a pause of %v: %v", pause, got)
		}
	}
	now = now.Add(10 * time.Minute)
	if c.WantsLongLife(&api.Price{Input: 1, CacheRead: 0.1}, now) || c.WantsLongLife(nil, now) {
		t.Error("it is chosen where there is none")
	}
	c.Apply(now, replyWith(0, 51_000))
	if !c.WantsLongLife(cachePrice, now) {
		t.Error("it is dropped at once")
	}
	c.Apply(now, replyWith(51_000, 200_000))
	if c.WantsLongLife(cachePrice, now) {
		t.Error("it is kept though one pause cannot pay for so much writing")
	}
}

func TestAMissNamesItsCauseAndCost(t *testing.T) {
	tools := api.ContextSet{Tools: []api.ToolSpec{{Name: "New"}}}
	for want, change := range map[string]api.Payload{
		"the tools changed (New)": tools, "was compacted": api.ContextCompacted{}, "pause of 7 minutes": nil,
	} {
		var c Cache
		now := time.Now()
		c.Apply(now, replyWith(0, 100_000))
		c.Apply(now, change)
		if miss := c.Miss(replyWith(100_000, 500), cachePrice, now); miss != nil {
			t.Errorf("a hit counts as %+v", miss)
		}
		miss := c.Miss(replyWith(0, 100_500), cachePrice, now.Add(7*time.Minute))
		if miss == nil || miss.Tokens != 100_000 || *miss.CostUSD != 0.115 || !strings.Contains(miss.Cause, want) {
			t.Errorf("got %+v, want %s", miss, want)
		}
	}
}
