package proc

import "golang.org/x/sys/unix"

// bytesReadable is the ioctl FIONREAD.
const bytesReadable = 0x4004667f

// adoptOrphans reports that macOS cannot.
func adoptOrphans() bool { return false }

// descendants is asked only of a process that adopts orphans.
func descendants() []int { return nil }

// withSignalsUnblocked only runs fork: pure Go cannot set the mask on macOS.
func withSignalsUnblocked(fork func()) { fork() }

// processTable lists the living processes.
func processTable() (table []process) {
	const zombie = 5
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range rows {
		row := &rows[i]
		pid := int(row.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && pid != 0 && row.Proc.P_stat != zombie {
			table = append(table, process{pid: pid, parent: int(row.Eproc.Ppid), session: session, started: row.Proc.P_starttime.Nano()})
		}
	}
	return table
}

// environOf returns the arguments and, unless the system hides it, the
// environment.
func environOf(pid int) []byte {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	return raw
}
