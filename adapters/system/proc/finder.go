package proc

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// markerPrefix starts the environment variable that names a program's tree.
const markerPrefix = "LUC_TREE="

// process is a row of the process table.
type process struct {
	pid, parent, session int
	started              int64 // only for comparing
}

// treeFinder searches the process table for a tree that the kernel does not keep
// together: on macOS, and anywhere after a supervisor was killed. A tree is a
// set of sessions: the program's, any that holds a member's child, and any whose
// oldest process has the marker in its environment. So a process escapes only if
// it starts a session, loses its parent, and hides or clears its environment.
type treeFinder struct {
	marker []byte

	mu       sync.Mutex
	sessions map[int]bool // forgotten once empty, since ids are used again
}

// newTreeFinder starts from the program's session, or from the marker alone if
// that is 0.
func newTreeFinder(session int, marker string) *treeFinder {
	return &treeFinder{marker: []byte(marker), sessions: map[int]bool{session: session != 0}}
}

// members returns the pids of the living members.
func (f *treeFinder) members() []int {
	f.mu.Lock()
	defer f.mu.Unlock()
	table := processTable()
	sessions := f.roots(table)
	found := map[int]bool{}
	for known := -1; known < len(found); {
		known = len(found)
		for _, p := range table {
			if sessions[p.session] || found[p.parent] {
				found[p.pid] = true
				sessions[p.session] = true
			}
		}
	}
	f.sessions = sessions
	return slices.Collect(maps.Keys(found))
}

// roots returns the living sessions that are known or marked. Only the oldest
// process speaks for a session, because a server outside the tree may run a job
// with its client's environment, and the server is not ours to end.
func (f *treeFinder) roots(table []process) map[int]bool {
	slices.SortFunc(table, func(a, b process) int { return cmp.Or(cmp.Compare(a.started, b.started), a.pid-b.pid) })
	ownPID := os.Getpid()
	i := slices.IndexFunc(table, func(p process) bool { return p.pid == ownPID })
	roots := map[int]bool{}
	if i < 0 {
		return roots
	}
	self := table[i]
	for _, p := range table {
		if _, judged := roots[p.session]; judged {
			continue
		}
		mayBeOurs := p.started >= self.started && p.session != self.session
		roots[p.session] = mayBeOurs && (f.sessions[p.session] || bytes.Contains(environOf(p.pid), f.marker))
	}
	return roots
}

// kill returns once two searches in a row find nobody: one can miss a process
// that is in the middle of a fork or an exec.
func (f *treeFinder) kill() {
	wasEmpty := false
	retry(func(pause time.Duration) bool {
		pids := f.members()
		if wasEmpty && len(pids) == 0 {
			return true
		}
		wasEmpty = len(pids) == 0
		signalGroups(pids, syscall.SIGKILL)
		time.Sleep(pause)
		return false
	})
}
