package wire

import (
	"os"

	"golang.org/x/sys/unix"
)

// confirmHolder returns the announced pid if that is a process of this user, or 0.
// Whoever takes the lock clears the announcement, so it is not an earlier holder's.
func confirmHolder(_ string, announced int) int {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", announced)
	if announced <= 0 || err != nil || int(row.Eproc.Ucred.Uid) != os.Getuid() {
		return 0
	}
	return announced
}

func isSuspended(pid int) bool {
	const stopped = 4 // SSTOP
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && row.Proc.P_stat == stopped
}
