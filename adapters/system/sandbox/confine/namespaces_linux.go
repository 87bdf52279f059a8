package confine

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// NamespaceAttempts lists the ways to start the init process of the namespaces that
// the commands of one session share, best first.
func NamespaceAttempts() []*syscall.SysProcAttr {
	mapping := func(users, groups []syscall.SysProcIDMap) *syscall.SysProcAttr {
		return &syscall.SysProcAttr{
			Setsid:      true,
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
			UidMappings: users, GidMappings: groups,
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_RESOURCE, unix.CAP_DAC_OVERRIDE},
		}
	}
	only := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	own := mapping(only(os.Geteuid()), only(os.Getegid()))
	if os.Geteuid() != 0 {
		return []*syscall.SysProcAttr{own}
	}
	return []*syscall.SysProcAttr{mapping(everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")), own}
}

// everyID maps each id that this process knows to itself.
func everyID(path string) (ranges []syscall.SysProcIDMap) {
	table, _ := os.ReadFile(path)
	for line := range strings.Lines(string(table)) {
		var first, outer, size int
		if _, err := fmt.Sscan(line, &first, &outer, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// PrepareNamespaces is called once by the init process of new namespaces.
func PrepareNamespaces() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detach the mounts: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	// A nested user namespace would hand a command every capability again.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring up the loopback: %w", err)
	}
	randomizePIDs()
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// randomizePIDs starts the namespace's pids at a random high number, where the kernel
// allows it. A `kill` of such a pid from outside the sandbox is then unlikely to hit an
// unrelated process, as a pid near 1 would.
func randomizePIDs() {
	text, _ := os.ReadFile("/proc/sys/kernel/pid_max")
	if limit, _ := strconv.Atoi(strings.TrimSpace(string(text))); limit >= 4 {
		_ = os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(limit/2+rand.IntN(limit/4))), 0)
	}
}
