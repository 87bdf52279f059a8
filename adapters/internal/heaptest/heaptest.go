// Package heaptest lets tests hold an estimate of memory against what the work takes.
package heaptest

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Peak returns about the most bytes that work keeps alive at one time. No other test may
// run beside it. Garbage that is made during a collection counts as alive, so a figure over
// the expected one is taken again, a few times. reset, if set, runs before each try.
func Peak(expected int64, reset, work func()) int64 {
	const tries = 5
	var peak int64
	for range tries {
		if reset != nil {
			reset()
		}
		peak = sample(work)
		if peak <= expected {
			break
		}
	}
	return peak
}

// sample collects garbage all the while that work runs, so it may miss a short peak.
func sample(work func()) int64 {
	defer debug.SetGCPercent(debug.SetGCPercent(5))
	base := live()
	peak := base
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return peak - base
		default:
			peak = max(peak, live())
		}
	}
}

func live() int64 {
	runtime.GC()
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}
