package search

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/internal/heaptest"
)

func TestWorkersShareOneLargeBuffer(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	tr := newTree(t, nil)
	large := strings.Repeat("a line\r\n", 600_000) + "last\r\nline\r\n"
	for batch := range 4 {
		tr.put(fmt.Sprintf("%d/large", batch), large)
		for i := range batchSize {
			tr.put(fmt.Sprintf("%d/small%d", batch, i), "")
		}
	}
	const most = maxWindow + 4*2*maxOwnWindow
	peak := heaptest.Peak(most, nil, func() {
		tr.gives("Grep", input{"pattern": `absent\nline`, "multiline": true}, "No matches.")
	})
	if peak > most {
		t.Errorf("the search took %d bytes", peak)
	}
}
