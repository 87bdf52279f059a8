package proc

import (
	"syscall"
	"time"
)

// signalGroups signals the process group of each pid, once. Unlike a list of
// pids, a group also covers what is being forked at this moment, and no group
// spans a tree's border, since each tree starts a session.
func signalGroups(pids []int, signals ...syscall.Signal) {
	done := map[int]bool{syscall.Getpgrp(): true}
	for _, pid := range pids {
		group, err := syscall.Getpgid(pid)
		if err != nil || group <= 1 || done[group] {
			continue
		}
		done[group] = true
		for _, signal := range signals {
			_ = syscall.Kill(-group, signal)
		}
	}
}

// retry repeats an attempt until it succeeds or killTimeout has passed. Each attempt
// is given a longer pause, which it may spend waiting.
func retry(attempt func(pause time.Duration) bool) {
	deadline := time.Now().Add(killTimeout)
	pause := time.Millisecond
	for !attempt(pause) && time.Now().Before(deadline) {
		pause = min(2*pause, 50*time.Millisecond)
	}
}
