package run

import (
	"maps"
	"slices"
)

// process is what can be seen of one process, and of its hold on the write end of
// luc's standard input.
type process struct {
	parent, group int
	// hidden says that its open files cannot be seen, as when it runs under sudo.
	hidden bool
	// holds says that it has the write end open, and isOutput that this is its
	// standard output or error.
	holds, isOutput bool
}

// writerRole says what to expect of a silent pipe.
type writerRole int

const (
	// writerUnknown is out of sight, as outside a container.
	writerUnknown writerRole = iota
	// writerProducer is there to write, like the command before luc in a pipeline.
	writerProducer
	// writerCaller has started luc, and may never write.
	writerCaller
)

// whoWrites tells a producer from a caller that has left the pipe open. For a
// producer it returns the process id too.
func whoWrites(processes map[int]process, self int) (role writerRole, producer int) {
	lineage := map[int]bool{}
	callerHolds := false
	callerHidden := false
	for pid := self; pid > 0 && !lineage[pid]; pid = processes[pid].parent {
		lineage[pid] = true
		callerHolds = callerHolds || processes[pid].holds
		callerHidden = callerHidden || processes[pid].hidden && pid != 1
	}
	pids := slices.Sorted(maps.Keys(processes))
	for _, pid := range pids {
		// Where the caller holds the pipe, its other children may only have inherited it.
		p := processes[pid]
		if p.isOutput && pid != self || p.holds && !callerHolds {
			return writerProducer, pid
		}
	}
	if callerHolds {
		return writerCaller, 0
	}
	for _, pid := range pids {
		p := processes[pid]
		inPipeline := !lineage[pid] && lineage[p.parent] && p.group == processes[self].group
		if p.hidden && inPipeline {
			return writerProducer, pid
		}
	}
	if callerHidden { // such as sshd
		return writerCaller, 0
	}
	return writerUnknown, 0
}
