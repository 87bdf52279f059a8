package proc

import (
	"maps"
	"os"
	"slices"
	"syscall"
)

// claim says whom a leased supervisor serves. It stands from before the program
// is sent until its tree is gone.
type claim struct {
	owner   Owner
	marker  string
	session int // the program's, once it is known
}

// OwnerOf reports whether a process is part of a tree that this pool started,
// and for whom. A process that has vanished may have been, so once anything was
// started it counts as one, with an empty Owner.
func (p *Pool) OwnerOf(pid int) (Owner, bool) {
	p.mu.Lock()
	claims, used := maps.Clone(p.claims), p.used
	p.mu.Unlock()
	if pid == 0 || !used { // 0 is outside our pid namespace, where no descendant is
		return Owner{}, false
	}
	if len(claims) == 0 {
		return Owner{}, syscall.Kill(pid, 0) == syscall.ESRCH
	}

	line, ok := ancestry(pid)
	if !ok {
		return Owner{}, true
	}
	for l, c := range claims {
		if l.isIn(line) {
			return c.owner, true
		}
	}
	for l, c := range claims {
		if p.mayHaveStrays(l) && slices.Contains(newLineage(c.session, c.marker).members(), pid) {
			return c.owner, true
		}
	}
	for l := range claims {
		if l.room != nil && slices.Contains(line, l.room.keeper.pid) { // its supervisor was lost
			return Owner{Session: l.room.session}, true
		}
	}
	_, alive := processOf(pid)
	return Owner{}, !alive
}

// mayHaveStrays reports whether a supervisor's tree can hold processes that do
// not descend from it.
func (p *Pool) mayHaveStrays(l *link) bool {
	if l.room != nil {
		return false
	}
	if !canAdopt || p.flag != superviseFlag {
		return true
	}
	_, alive := processOf(l.pid)
	return !alive
}

// isIn reports whether the supervisor is among a process's ancestors.
func (l *link) isIn(line []int) bool {
	if l.room == nil {
		return slices.Contains(line, l.pid)
	}
	i := slices.Index(line, l.room.keeper.pid)
	return i > 0 && innerPID(line[i-1]) == l.pid
}

// ancestry lists a process and its ancestors below this one. It starts again
// when an ancestor exits under it, and fails if the process itself has.
func ancestry(pid int) (line []int, ok bool) {
	const attempts = 8
	self := os.Getpid()
	for range attempts {
		line = line[:0]
		for next := pid; ; {
			p, alive := processOf(next)
			if !alive {
				break
			}
			line, next = append(line, next), p.parent
			if next <= 1 || next == self {
				return line, true
			}
		}
	}
	// An ancestor that stays out of sight is another user's, so none of ours.
	if len(line) > 0 {
		last, alive := processOf(line[len(line)-1])
		return line, alive && syscall.Kill(last.parent, 0) == syscall.EPERM
	}
	return nil, false
}

func (p *Pool) claim(l *link, c claim) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.claims[l], p.used = c, true
}

// drop gives up a supervisor that is of no more use.
func (p *Pool) drop(l *link) {
	l.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.claims, l)
}
