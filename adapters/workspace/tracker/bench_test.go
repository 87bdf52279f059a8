package tracker

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkOneChange measures Begin and End around the change of one file that was clean, for as long as there are such files.
func BenchmarkOneChange(b *testing.B) {
	for _, count := range []int{2_000, 50_000, 500_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := newSite(b, false, "")
			name := func(i int) string { return fmt.Sprintf("%s/%d/%d/file%d.go", s.root, i/2000, i/20, i) }
			for i := range count {
				check(b, os.MkdirAll(filepath.Dir(name(i)), 0o755))
				check(b, os.WriteFile(name(i), fmt.Appendf(nil, "package p%d\n", i%1000), 0o644))
			}
			s.sh(commitAll)
			started := time.Now()
			s.run("true")
			scan := time.Since(started)
			for i := 0; b.Loop(); i++ {
				recording := s.begin("one", false)
				b.StopTimer()
				check(b, os.WriteFile(name(i%count), fmt.Appendf(nil, "package changed%d\n", i), 0o644))
				b.StartTimer()
				if len(end(recording).Changes) != 1 {
					b.Fatal("the change was not found")
				}
			}
			b.ReportMetric(float64(scan.Milliseconds()), "ms/scan")
			info, err := os.Stat(s.pool.ledgerPath(s.root))
			check(b, err)
			b.ReportMetric(float64(info.Size()), "B/ledger")
		})
	}
}
