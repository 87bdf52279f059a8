package proc

import "golang.org/x/sys/unix"

// bytesReadable is the ioctl FIONREAD.
const bytesReadable = 0x4004667f

const canAdopt = false

// adoptOrphans reports false, since macOS has no way to adopt orphans.
func adoptOrphans() bool { return false }

// descendants is asked only of a process that adopts orphans.
func descendants() []int { return nil }

// withSignalsUnblocked only runs fork: pure Go cannot set the mask on macOS.
func withSignalsUnblocked(fork func()) { fork() }

// processTable lists the living processes.
func processTable() (table []process) {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range rows {
		if p, alive := parseRow(&rows[i]); alive {
			table = append(table, p)
		}
	}
	return table
}

func processOf(pid int) (p process, alive bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return p, false
	}
	return parseRow(row)
}

func parseRow(row *unix.KinfoProc) (p process, alive bool) {
	const zombie = 5
	pid := int(row.Proc.P_pid)
	session, err := unix.Getsid(pid)
	p = process{pid: pid, parent: int(row.Eproc.Ppid), session: session, started: row.Proc.P_starttime.Nano()}
	return p, err == nil && pid != 0 && row.Proc.P_stat != zombie
}

// socketHolder is asked only about namespaces.
func socketHolder(_, _, _ int) int { return 0 }

func innerPID(pid int) int { return pid }

// environOf returns the arguments and, unless the system hides it, the
// environment.
func environOf(pid int) []byte {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	return raw
}
