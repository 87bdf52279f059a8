package proc

import (
	"maps"
	"os"
	"slices"
	"syscall"
)

// assignment says whom a leased supervisor serves. It stands from before the program
// is sent until its tree is gone.
type assignment struct {
	owner   Owner
	marker  string
	session int // the program's Unix session, once it is known
}

// OwnerOf reports whether a process is part of a tree that this pool started,
// and for whom. A process that has vanished may have been part of such a tree, so once
// the pool has started anything it is reported too, with an empty Owner.
func (p *Pool) OwnerOf(pid int) (Owner, bool) {
	p.mu.Lock()
	assignments := maps.Clone(p.assignments)
	used := p.used
	p.mu.Unlock()
	if pid == 0 || !used { // 0 is outside our pid namespace, where no descendant is
		return Owner{}, false
	}
	if len(assignments) == 0 {
		return Owner{}, syscall.Kill(pid, 0) == syscall.ESRCH
	}

	ancestors, ok := ancestry(pid)
	if !ok {
		return Owner{}, true
	}
	for conn, assigned := range assignments {
		if conn.isAncestorIn(ancestors) {
			return assigned.owner, true
		}
	}
	for conn, assigned := range assignments {
		if p.mayHaveOrphans(conn) && slices.Contains(newTreeFinder(assigned.session, assigned.marker).members(), pid) {
			return assigned.owner, true
		}
	}
	for conn := range assignments {
		if conn.namespaces != nil && slices.Contains(ancestors, conn.namespaces.initProcess.pid) { // its supervisor was lost
			return Owner{Session: conn.namespaces.session}, true
		}
	}
	_, alive := processOf(pid)
	return Owner{}, !alive
}

// mayHaveOrphans reports whether a supervisor's tree can hold processes that do
// not descend from it.
func (p *Pool) mayHaveOrphans(conn *supervisorConn) bool {
	if conn.namespaces != nil {
		return false
	}
	if !canAdopt || p.flag != superviseFlag {
		return true
	}
	_, alive := processOf(conn.pid)
	return !alive
}

// isAncestorIn reports whether the supervisor is among a process's ancestors.
func (conn *supervisorConn) isAncestorIn(ancestors []int) bool {
	if conn.namespaces == nil {
		return slices.Contains(ancestors, conn.pid)
	}
	i := slices.Index(ancestors, conn.namespaces.initProcess.pid)
	return i > 0 && innerPID(ancestors[i-1]) == conn.pid
}

// ancestry lists a process and its ancestors below this one. It starts again
// when an ancestor exits under it, and fails if the process itself has.
func ancestry(pid int) (ancestors []int, ok bool) {
	const attempts = 8
	self := os.Getpid()
	for range attempts {
		ancestors = ancestors[:0]
		for next := pid; ; {
			p, alive := processOf(next)
			if !alive {
				break
			}
			ancestors = append(ancestors, next)
			next = p.parent
			if next <= 1 || next == self {
				return ancestors, true
			}
		}
	}
	// An ancestor that stays out of sight belongs to another user, so this pool did not start it.
	if len(ancestors) > 0 {
		last, alive := processOf(ancestors[len(ancestors)-1])
		return ancestors, alive && syscall.Kill(last.parent, 0) == syscall.EPERM
	}
	return nil, false
}

func (p *Pool) assign(conn *supervisorConn, assigned assignment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.assignments[conn] = assigned
	p.used = true
}

// drop gives up a supervisor that is of no more use.
func (p *Pool) drop(conn *supervisorConn) {
	conn.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.assignments, conn)
}
