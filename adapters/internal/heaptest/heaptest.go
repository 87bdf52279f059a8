// Package heaptest lets tests hold an estimate of memory against what the work takes.
package heaptest

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Peak returns about the most bytes that work keeps alive at one time. It collects
// garbage all the while, so it may miss a short peak, and no other test may run beside it.
func Peak(work func()) int64 {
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
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
