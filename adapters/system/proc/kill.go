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

// persist repeats an attempt, which may take a growing pause, until it succeeds
// or patience runs out.
func persist(attempt func(pause time.Duration) bool) {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !attempt(pause) && time.Now().Before(deadline); {
		pause = min(2*pause, 50*time.Millisecond)
	}
}
