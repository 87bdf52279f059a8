package run

import (
	"context"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// listProcesses asks the kernel for the processes, and lsof for their open files.
func listProcesses(ctx context.Context, fd int) map[int]process {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// lsof also fails when a process ends meanwhile. What it has listed still holds.
	listing, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-bnPw", "-F", "pfatdn").Output()
	holders := parseLsof(string(listing), os.Getpid(), fd)
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // If this fails, no process can be seen.
	processes := map[int]process{}
	for _, info := range all {
		pid := int(info.Proc.P_pid)
		p, listed := holders[pid]
		p.parent = int(info.Eproc.Ppid)
		p.group = int(info.Eproc.Pgid)
		p.hidden = !listed && int(info.Eproc.Ucred.Uid) != os.Geteuid()
		processes[pid] = p
	}
	return processes
}
