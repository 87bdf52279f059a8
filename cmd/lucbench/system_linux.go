package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// onlyLoopback reports whether loopback is the only interface that is up. If none is
// up, as in a new network namespace, it brings loopback up.
func onlyLoopback() (bool, error) {
	all, err := net.Interfaces()
	if err != nil {
		return false, err
	}
	up := slices.DeleteFunc(all, func(i net.Interface) bool { return i.Flags&net.FlagUp == 0 })
	if len(up) > 0 {
		return len(up) == 1 && up[0].Flags&net.FlagLoopback != 0, nil
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return false, err
	}
	request.SetUint16(unix.IFF_UP)
	return true, os.NewSyscallError("bring loopback up", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// rerunIsolated runs this program in a new network namespace, so that no peer
// can reach anything but the scripted model.
func rerunIsolated(ctx context.Context, out io.Writer, args []string) error {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Stdout = out
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make a network namespace; allow user namespaces, or use a container without a network: %w", err)
	}
	return cmd.Wait()
}

// cpuTime returns the time that running processes have used, with the children that they
// have waited for. The kernel reports the latter only in hundredths of a second.
func cpuTime(pids []int) (total time.Duration) {
	for _, pid := range pids {
		var own unix.Timespec
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		clock := int32(^pid<<3 | 2) // This is the id that clock_getcpuclockid(3) gives.
		if err != nil || unix.ClockGettime(clock, &own) != nil {
			continue
		}
		total += time.Duration(own.Nano())
		afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		for _, field := range afterName[13:15] { // cutime and cstime
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return total
}
