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

// lineage searches the process table for a tree that the kernel does not keep
// together: on macOS, and anywhere after a supervisor was killed. A tree is a
// set of sessions: the program's, any that holds a member's child, and any whose
// oldest process has the marker in its environment. So a process escapes only if
// it starts a session, loses its parent, and hides or clears its environment.
type lineage struct {
	marker []byte

	mu       sync.Mutex
	sessions map[int]bool // forgotten once empty, since ids are used again
}

// newLineage starts from the program's session, or from the marker alone if
// that is 0.
func newLineage(session int, marker string) *lineage {
	return &lineage{marker: []byte(marker), sessions: map[int]bool{session: session != 0}}
}

// members returns the pids of the living members.
func (l *lineage) members() []int {
	l.mu.Lock()
	defer l.mu.Unlock()
	table := processTable()
	sessions := l.roots(table)
	found := map[int]bool{}
	for known := -1; known < len(found); {
		known = len(found)
		for _, p := range table {
			if sessions[p.session] || found[p.parent] {
				found[p.pid], sessions[p.session] = true, true
			}
		}
	}
	l.sessions = sessions
	return slices.Collect(maps.Keys(found))
}

// roots returns the living sessions that are known or marked. Only the oldest
// process speaks for a session, because a server outside the tree may run a job
// with its client's environment, and the server is not ours to end.
func (l *lineage) roots(table []process) map[int]bool {
	slices.SortFunc(table, func(a, b process) int { return cmp.Or(cmp.Compare(a.started, b.started), a.pid-b.pid) })
	self := os.Getpid()
	i := slices.IndexFunc(table, func(p process) bool { return p.pid == self })
	roots := map[int]bool{}
	for _, p := range table {
		if _, judged := roots[p.session]; !judged && i >= 0 {
			roots[p.session] = p.started >= table[i].started && p.session != table[i].session &&
				(l.sessions[p.session] || bytes.Contains(environOf(p.pid), l.marker))
		}
	}
	return roots
}

// kill returns once two searches in a row find nobody: one can miss a process
// that is in the middle of a fork or an exec.
func (l *lineage) kill() {
	wasEmpty := false
	persist(func(pause time.Duration) bool {
		pids := l.members()
		if wasEmpty && len(pids) == 0 {
			return true
		}
		wasEmpty = len(pids) == 0
		signalGroups(pids, syscall.SIGKILL)
		time.Sleep(pause)
		return false
	})
}
