package sandbox

import (
	"testing"
	"time"
)

// BenchmarkCommand alternates a confined command with an unconfined one, so that
// both see the same load. The target for extra-ms is below 15.
func BenchmarkCommand(b *testing.B) {
	for _, name := range []string{"warm", "cold", Landlock} {
		b.Run(name, func(b *testing.B) {
			f := confined(b)
			f.outside("git init -q")
			if name == Landlock {
				f.withoutNamespaces().policy.AllowLandlock = true
			}
			f.works("true")
			var plain, boxed time.Duration
			for b.Loop() {
				if name == "cold" {
					f.pool.Trim()
				}
				start := time.Now()
				f.outside("true")
				middle := time.Now()
				f.works("true")
				plain, boxed = plain+middle.Sub(start), boxed+time.Since(middle)
			}
			b.ReportMetric(plain.Seconds()*1000/float64(b.N), "plain-ms")
			b.ReportMetric((boxed-plain).Seconds()*1000/float64(b.N), "extra-ms")
		})
	}
}
