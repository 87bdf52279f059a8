package trigram

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestWatchesStayWithinTheirBudget(t *testing.T) {
	paths := write(t, slices.Repeat([][]byte{[]byte("hay")}, 6)...)
	s := newStore(t, Options{})
	budget := &s.builder.budget
	budget.limit = func() int { return 3 }
	fill(t, s, paths)
	if budget.used.Load() != 3 || slices.Contains(judge(s, "needle", paths), Read) {
		t.Fatalf("%d files are watched, or one was read", budget.used.Load())
	}
	for _, path := range paths {
		check(t, os.WriteFile(path, []byte("needle"), 0o600))
	}
	if slices.Contains(judge(s, "needle", paths), NoMatch) {
		t.Error("a file that has the literal was ruled out")
	}
	s.Close()
	if budget.used.Load() != 0 {
		t.Errorf("%d watches were not given back", budget.used.Load())
	}
}

func TestMoreChangesThanTheQueueHolds(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	count, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || count > 20_000 {
		t.Skip("there is no short queue of events here")
	}
	paths := write(t, []byte("hay"), nil)
	s := newStore(t, Options{})
	fill(t, s, paths)
	dir := lazyDir{path: dirOf(paths[0])}
	defer dir.close()
	for range count { // each watch leaves an event when it ends
		s.watches.remove(s.watches.add(dir.fd(), "1"))
	}
	check(t, os.WriteFile(paths[0], []byte("needle"), 0o600))
	if judge(s, "needle", paths)[0] != Read {
		t.Error("the file whose event was dropped was ruled out")
	}
}
