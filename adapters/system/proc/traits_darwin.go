package proc

import (
	"math"

	"golang.org/x/sys/unix"
)

// idlePolicy is a value that no process has, since macOS has no such policy.
const idlePolicy = math.MaxUint32

// TraitsOf reads the priority of a process, which is all that macOS shows.
func TraitsOf(pid int) (Traits, error) {
	nice, err := unix.Getpriority(unix.PRIO_PROCESS, pid)
	return Traits{Nice: nice}, err
}

// applyScheduling changes the whole process, as far as this user may.
func (t *Traits) applyScheduling() {
	if t != nil {
		_ = unix.Setpriority(unix.PRIO_PROCESS, 0, t.Nice)
	}
}

// RestoreFileLimit does nothing, since TraitsOf cannot read limits here.
func RestoreFileLimit() {}
