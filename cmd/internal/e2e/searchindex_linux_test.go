package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// watches counts the daemon's inotify watches.
func (w *world) watches() int {
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", w.pid()))
	must(w.t, err)
	count := 0
	for _, path := range descriptors {
		info, _ := os.ReadFile(path) // it may have been closed
		count += strings.Count(string(info), "inotify wd:")
	}
	return count
}

func TestSearchesAndCheckpointsShareOneIndex(t *testing.T) {
	t.Parallel()
	const folders, files = 40, 1200
	var next atomic.Pointer[scripted.Call]
	w := scriptedWorld(t, scripted.Chat, func(*scripted.Request) reply {
		call := next.Swap(nil)
		if call == nil {
			return say("done")
		}
		return calls(*call)
	})
	for i := range files {
		w.put(fmt.Sprintf("d%d/f%d", i%folders, i), "hay\n")
	}
	run := func(w *world, mode string, call scripted.Call) string {
		next.Store(&call)
		w.luc(0, "-p", "--permission-mode", mode, "go")
		return w.texts(w.requestCount(), "tool")[0]
	}
	grep := scripted.Tool("Grep", obj{"pattern": "pin"})
	withoutCheckpoints := w.with("LUC_CHECKPOINTS_ENABLED=false")
	const oneSet = 1 + folders + files
	eventually(t, "the index and its filters", func() bool {
		equal(t, "the result", run(withoutCheckpoints, "plan", grep), "No matches.")
		return w.watches() == oneSet
	})

	run(w, "auto", bash("true"))
	eventually(t, "checkpoints to take over the index", func() bool { return w.watches() == oneSet })
	w.sh(`ln d7/f7 ../outside; touch -r d7/f7 ../time; echo pin >../outside; touch -r ../time ../outside; echo pin >d8/new`)
	equal(t, "after changes", run(w, "plan", grep), "d7/f7\nd8/new")
}
