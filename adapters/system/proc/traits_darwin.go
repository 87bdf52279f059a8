package proc

import (
	"math"

	"golang.org/x/sys/unix"
)

// idlePolicy is one that no process has.
const idlePolicy = math.MaxUint32

// TraitsOf reads the priority of a process, which is all that macOS shows.
func TraitsOf(pid int) (Traits, error) {
	nice, err := unix.Getpriority(unix.PRIO_PROCESS, pid)
	return Traits{Nice: nice}, err
}

// adoptScheduling changes the whole process, as far as this user may.
func (t *Traits) adoptScheduling() {
	if t != nil {
		_ = unix.Setpriority(unix.PRIO_PROCESS, 0, t.Nice)
	}
}

// RestoreFileLimit does nothing, since TraitsOf cannot read limits here.
func RestoreFileLimit() {}
