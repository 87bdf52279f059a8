package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	idlePolicy = unix.SCHED_IDLE
	// ioPriorityOfProcess is IOPRIO_WHO_PROCESS.
	ioPriorityOfProcess = 1
)

// TraitsOf reads the traits of a process of this user.
func TraitsOf(pid int) (Traits, error) {
	scheduling, err := unix.SchedGetAttr(pid, 0)
	if err != nil {
		return Traits{}, err
	}
	t := Traits{Nice: int(scheduling.Nice), Limits: map[int]unix.Rlimit{}}
	if scheduling.Policy == unix.SCHED_BATCH || scheduling.Policy == unix.SCHED_IDLE {
		t.Policy = scheduling.Policy
	}
	priority, _, errno := unix.Syscall(unix.SYS_IOPRIO_GET, ioPriorityOfProcess, uintptr(pid), 0)
	if errno == 0 {
		t.IOPriority = int(priority)
	}
	var cpus unix.CPUSet
	_ = unix.SchedGetaffinity(pid, &cpus) // if this fails, children keep the daemon's CPUs
	for cpu := 0; len(t.CPUs) < cpus.Count(); cpu++ {
		if cpus.IsSet(cpu) {
			t.CPUs = append(t.CPUs, cpu)
		}
	}
	for resource := range unix.RLIMIT_RTTIME + 1 {
		var limit unix.Rlimit
		if err := unix.Prlimit(pid, resource, nil, &limit); err != nil {
			return Traits{}, err
		}
		t.Limits[resource] = limit
	}
	return t, nil
}

// applyScheduling changes the calling thread, as far as this user may. Shortfall has
// already told the client what cannot be changed.
func (t *Traits) applyScheduling() {
	if t == nil {
		return
	}
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: t.Policy, Nice: int32(t.Nice)}, 0)
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, t.Nice)
	_, _, _ = unix.Syscall(unix.SYS_IOPRIO_SET, ioPriorityOfProcess, 0, uintptr(t.IOPriority))
	var cpus unix.CPUSet
	for _, cpu := range t.CPUs {
		cpus.Set(cpu)
	}
	_ = unix.SchedSetaffinity(0, &cpus)
}

// RestoreFileLimit gives a client back the soft limit on open files that it was
// started with, so that TraitsOf finds it. Go raises that limit at start, and puts
// it back only on the way into an exec, even one that fails.
func RestoreFileLimit() { _ = syscall.Exec("", nil, nil) }
