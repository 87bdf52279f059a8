package window

import (
	"slices"
)

// Budget divides a model's window. Its fields are in tokens.
type Budget struct {
	Window int
	// Reserve is kept free for the reply.
	Reserve int
	// Recent is how much of the newest history a compaction leaves alone.
	Recent int
}

// NewBudget lowers reserve and recent to what a small window can spare.
func NewBudget(window, reserve, recent int) Budget {
	return Budget{window, min(reserve, window/4), min(recent, window/8)}
}

// Limit is the largest request that is sent without compacting first.
func (b Budget) Limit() int { return b.Window - b.Reserve - b.Window/32 }

// QuarterBytes is the most that the fixed prompt, or one tool result, may take.
func (b Budget) QuarterBytes() int { return b.Window / 4 * denseBytes }

// fairShare returns the largest size to which the longest texts can be cut so
// that all of them fit the room.
func fairShare(texts []string, room int) int {
	sizes := make([]int, len(texts))
	for i, text := range texts {
		sizes[i] = len(text)
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			return max(share, 0)
		}
		room -= size
	}
	return slices.Max(append(sizes, 0))
}
