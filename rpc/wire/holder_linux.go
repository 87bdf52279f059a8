package wire

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// confirmHolder returns the process that has the file locked, or 0. It tries the
// announced one first.
func confirmHolder(path string, announced int) int {
	if hasLocked(announced, path) {
		return announced
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && hasLocked(pid, path) {
			return pid
		}
	}
	return 0
}

func hasLocked(pid int, path string) bool {
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	for _, fd := range descriptors {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, fd.Name()))
		if target != path {
			continue
		}
		info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%s", pid, fd.Name()))
		if bytes.Contains(info, []byte("FLOCK")) && isSameFile(fmt.Sprintf("/proc/%d/fd/%s", pid, fd.Name()), path) {
			return true
		}
	}
	return false
}

// isSameFile tells the lock from one at the same path in another container.
func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func isSuspended(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(bytes.ToLower(status), []byte("\nstate:\tt"))
}
