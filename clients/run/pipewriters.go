package run

import (
	"maps"
	"slices"
)

// process is what can be seen of one process, and of its hold on the write end of
// the pipe that is luc's standard input.
type process struct {
	parent, group int
	// hidden says that the process's open files cannot be seen, as when it runs under sudo.
	hidden bool
	// holdsPipe says that the process has the write end open.
	holdsPipe bool
	// printsToPipe says that the write end is the process's standard output or error.
	printsToPipe bool
}

// writerRole says what to expect of a silent pipe.
type writerRole int

const (
	// writerUnknown means that the writer is out of sight, for example outside a container.
	writerUnknown writerRole = iota
	// writerProducer means that a process is there to write, like the command before luc in a pipeline.
	writerProducer
	// writerCaller means that the writer is the program that started luc, which may never write.
	writerCaller
)

// whoWrites tells a producer from a caller that has left the pipe open. For a
// producer it returns the process id too.
func whoWrites(processes map[int]process, self int) (role writerRole, producer int) {
	const initPID = 1
	ancestors := map[int]bool{} // This includes self.
	callerHoldsPipe := false
	callerHidden := false
	for pid := self; pid > 0 && !ancestors[pid]; pid = processes[pid].parent {
		ancestors[pid] = true
		if processes[pid].holdsPipe {
			callerHoldsPipe = true
		}
		if processes[pid].hidden && pid != initPID {
			callerHidden = true
		}
	}
	pids := slices.Sorted(maps.Keys(processes))
	for _, pid := range pids {
		p := processes[pid]
		prints := p.printsToPipe && pid != self
		// If the caller holds the pipe, its other children may merely have inherited it.
		holdsOnPurpose := p.holdsPipe && !callerHoldsPipe
		if prints || holdsOnPurpose {
			return writerProducer, pid
		}
	}
	if callerHoldsPipe {
		return writerCaller, 0
	}
	for _, pid := range pids {
		p := processes[pid]
		inPipeline := !ancestors[pid] && ancestors[p.parent] && p.group == processes[self].group
		if p.hidden && inPipeline {
			return writerProducer, pid
		}
	}
	if callerHidden { // An example is sshd.
		return writerCaller, 0
	}
	return writerUnknown, 0
}
