package proc

import (
	"maps"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
)

const keepFlag = "--keep-sandbox"

// keep is the first process of a room, so its exit ends all that is in there. If
// the daemon dies, it also removes the placeholders.
func keep() {
	if os.Getpid() != 1 { // anywhere else, the kill below would reach all of the user's processes
		syscall.Exit(2)
	}
	daemon := connect()
	unprepared := confine.PrepareRoom()
	go tendSupervisors()
	placeholders := map[string]bool{}
	for {
		request, err := daemon.receive()
		if err != nil {
			break
		}
		if request.kind == askKill {
			syscall.Exit(0)
		}
		pid, err := 0, unprepared
		switch {
		case err != nil:
		case request.kind == askSupervisor && len(request.files) == 0:
			err = syscall.EMFILE
		case request.kind == askSupervisor:
			pid, err = forkSelf("/proc/self/exe", superviseFlag, request.files[0].Fd(), &syscall.SysProcAttr{Setsid: true})
		case request.kind == askSweep:
			for path := range strings.SplitSeq(request.body, "\x00") {
				placeholders[path] = true
			}
		}
		request.closeFiles()
		_ = daemon.send(outcome(pid, err))
	}
	_ = syscall.Kill(-1, syscall.SIGKILL)
	reapChildren(0)
	persist(func(pause time.Duration) bool { // a dying daemon can close the socket before its locks
		time.Sleep(pause)
		maps.DeleteFunc(placeholders, func(path string, _ bool) bool { return confine.SweepPlaceholder(path) })
		return len(placeholders) == 0
	})
	syscall.Exit(0)
}

// tendSupervisors reaps them, and wakes any that a command stops.
func tendSupervisors() {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGCHLD)
	for {
		var status syscall.WaitStatus
		switch pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil); {
		case pid <= 0:
			<-changed
		case status.Stopped():
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}
}
