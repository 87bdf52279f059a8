package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

func describeMachine() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if cpu, err := procField("/proc/cpuinfo", "model name"); err == nil {
		text += ", " + cpu
	}
	if memory, err := procMiB("/proc/meminfo", "MemTotal"); err == nil {
		text += ", " + number(memory/1024) + " GiB"
	}
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		text += ", load " + strings.Fields(string(load))[0]
	}
	return text + ". Times are medians unless marked."
}

// pss returns the proportional set size, in MiB, of processes and all their
// descendants.
func pss(pids ...int) (total float64, processes int, err error) {
	for i, pid := range withDescendants(pids...) {
		own, err := procMiB(fmt.Sprintf("/proc/%d/smaps_rollup", pid), "Pss")
		if err == nil {
			total += own
			processes++
		} else if i < len(pids) || alive(pid) { // A descendant may have ended meanwhile.
			return 0, 0, fmt.Errorf("memory is measured in Linux's /proc: %w", err)
		}
	}
	return total, processes, nil
}

// alive reports whether a process exists and is not a zombie.
func alive(pid int) bool {
	state, err := procField(fmt.Sprintf("/proc/%d/status", pid), "State")
	return err == nil && !strings.HasPrefix(state, "Z")
}

func withDescendants(pids ...int) []int {
	for i := 0; i < len(pids); i++ {
		for _, child := range children(pids[i]) {
			if !slices.Contains(pids, child) { // The daemon is a child of the client that started it.
				pids = append(pids, child)
			}
		}
	}
	return pids
}

func children(parent int) (pids []int) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range statuses {
		if ppid, _ := procField(status, "PPid"); ppid == strconv.Itoa(parent) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(status)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func procMiB(path, name string) (float64, error) {
	value, err := procField(path, name)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return kib / 1024, err
}

func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}
