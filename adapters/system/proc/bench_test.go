package proc

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

// BenchmarkRoundTrip alternates a supervised command with a bare one, so that
// both see the same load. The target for extra-ms is below 1.
func BenchmarkRoundTrip(b *testing.B) {
	const script = "/usr/bin/true"
	pool := newPool(b, superviseFlag)
	run(b, pool, Owner{}, script)
	var bare, supervised time.Duration
	for b.Loop() {
		start := time.Now()
		cmd := exec.Command("/bin/bash", "-c", script)
		cmd.Env, cmd.Stdout = bash(script, nil).Env, &strings.Builder{}
		cmd.Stderr = cmd.Stdout
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
		middle := time.Now()
		run(b, pool, Owner{}, script)
		bare, supervised = bare+middle.Sub(start), supervised+time.Since(middle)
	}
	b.ReportMetric(bare.Seconds()*1000/float64(b.N), "bare-ms")
	b.ReportMetric((supervised-bare).Seconds()*1000/float64(b.N), "extra-ms")
}

func BenchmarkColdStart(b *testing.B) {
	pool := newPool(b, superviseFlag)
	for b.Loop() {
		run(b, pool, Owner{}, "/usr/bin/true")
		pool.Trim()
	}
}

func BenchmarkCancel(b *testing.B) {
	pool := newPool(b, superviseFlag)
	for b.Loop() {
		b.StopTimer()
		process, _, _ := begin(b, pool, "sh -c 'echo; exec sleep 300'; true")
		b.StartTimer()
		_, _ = process.Wait(cancelled())
	}
}
