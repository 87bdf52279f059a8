package proc

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// bytesReadable is the ioctl FIONREAD.
const bytesReadable = unix.TIOCINQ

const canAdopt = true

// adoptOrphans makes this process the parent of every orphan below it.
func adoptOrphans() bool {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}

// withSignalsUnblocked runs fork on a thread that blocks no signal, since a
// child inherits the mask.
func withSignalsUnblocked(fork func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
	fork()
}

// descendants lists everything below this process.
func descendants() []int { return descendantsOf(os.Getpid()) }

func descendantsOf(pid int) []int {
	children := childrenFromProc
	if _, err := os.Stat("/proc/thread-self/children"); err != nil { // a kernel option
		children = childrenFromTable()
	}
	pids := []int{pid}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids[1:]
}

func childrenFromProc(pid int) (children []int) {
	for _, thread := range numberedEntries(fmt.Sprintf("/proc/%d/task", pid)) {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, thread))
		children = append(children, numbers(strings.Fields(string(list)))...)
	}
	return children
}

func childrenFromTable() func(pid int) []int {
	children := map[int][]int{}
	for _, p := range processTable() {
		children[p.parent] = append(children[p.parent], p.pid)
	}
	return func(pid int) []int { return children[pid] }
}

// processTable lists the living processes.
func processTable() (table []process) {
	for _, pid := range numberedEntries("/proc") {
		if p, alive := processOf(pid); alive {
			table = append(table, p)
		}
	}
	return table
}

func processOf(pid int) (p process, alive bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return parseStat(pid, stat)
}

func parseStat(pid int, stat []byte) (p process, alive bool) {
	// Positions after the name, which may itself hold spaces and brackets.
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started {
		return p, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseInt(fields[started], 10, 64)
	return p, fields[state] != "Z" || fields[threads] != "1"
}

// innerPID returns the number that a process has in its own namespace, or 0.
func innerPID(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nNSpid:")
	line, _, _ := strings.Cut(rest, "\n")
	inner, _ := strconv.Atoi(line[strings.LastIndexByte(line, '\t')+1:])
	return inner
}

// socketHolder returns the descendant of a process that has connected one port of their loopback to another, or 0.
func socketHolder(ancestor, fromPort, toPort int) int {
	socket := socketName(ancestor, fromPort, toPort)
	if socket == "" {
		return 0
	}
	for _, pid := range descendantsOf(ancestor) {
		for _, fd := range numberedEntries(fmt.Sprintf("/proc/%d/fd", pid)) {
			if name, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd)); name == socket {
				return pid
			}
		}
	}
	return 0
}

// socketName returns what /proc calls a socket in the network of a process, or "".
func socketName(pid, fromPort, toPort int) string {
	const local, remote, inode = 1, 2, 9 // columns
	from := fmt.Sprintf(":%04X", fromPort)
	to := fmt.Sprintf(":%04X", toPort)
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, name))
		for line := range strings.Lines(string(table)) {
			row := strings.Fields(line)
			if len(row) > inode && strings.HasSuffix(row[local], from) && strings.HasSuffix(row[remote], to) && row[inode] != "0" {
				return "socket:[" + row[inode] + "]"
			}
		}
	}
	return ""
}

func environOf(pid int) []byte {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return environ
}

func numberedEntries(path string) []int {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return numbers(names)
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			found = append(found, n)
		}
	}
	return found
}
