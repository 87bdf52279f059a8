package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// memoryFreer gives memory back to the system when the daemon falls quiet. Left alone,
// Go keeps as much garbage as live data for minutes.
type memoryFreer struct {
	// seen and swept are the bytes ever allocated, as of the last tick and the last sweep.
	seen, swept uint64
	owed        int
}

// sessionsLeft asks for sweeps whatever was allocated. Pools, and the stacks of
// ended goroutines, outlast the first.
func (s *memoryFreer) sessionsLeft() { s.owed = 3 }

func (s *memoryFreer) tick() {
	const quiet, worthIt = 2 << 20, 64 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	now := sample[0].Value.Uint64()
	if s.owed > 0 || now-s.seen < quiet && now-s.swept > worthIt {
		debug.FreeOSMemory()
		s.swept = now
		s.owed = max(s.owed-1, 0)
	}
	s.seen = now
}

// paceCollector keeps garbage to a quarter of the live data once that is large. By
// default Go lets the heap double, which would double every limit on memory too.
func paceCollector() {
	const large, usualPercent, closePercent = 64 << 20, 100, 25
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	if sample[0].Value.Uint64() > large {
		debug.SetGCPercent(closePercent)
	} else {
		debug.SetGCPercent(usualPercent)
	}
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{}) // runs after the next collection
}
