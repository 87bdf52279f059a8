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

const initFlag = "--keep-sandbox"

// runInit is the first process of a session's namespaces, so its exit ends all that is inside.
// It makes supervisors and sockets on request. If the daemon dies, it also removes the placeholders.
func runInit() {
	if os.Getpid() != 1 { // anywhere else, the kill below would reach all of the user's processes
		syscall.Exit(2)
	}
	daemon := connect()
	prepareErr := confine.PrepareNamespaces()
	go reapSupervisors()
	placeholders := map[string]bool{}
	for {
		request, err := daemon.receive()
		if err != nil {
			break
		}
		if request.kind == requestKill {
			syscall.Exit(0)
		}
		if request.kind == requestSocket && prepareErr == nil {
			report := socketReport(int(request.value))
			_ = daemon.send(report)
			report.closeFiles()
			continue
		}
		pid := 0
		err = prepareErr
		switch {
		case err != nil:
		case request.kind == requestSupervisor && len(request.files) == 0:
			err = syscall.EMFILE
		case request.kind == requestSupervisor:
			pid, err = forkSelf("/proc/self/exe", superviseFlag, request.files[0].Fd(), &syscall.SysProcAttr{Setsid: true})
		case request.kind == requestSweep:
			for path := range strings.SplitSeq(request.body, "\x00") {
				placeholders[path] = true
			}
		}
		request.closeFiles()
		_ = daemon.send(startReport(pid, err))
	}
	_ = syscall.Kill(-1, syscall.SIGKILL)
	reapChildren(0)
	retry(func(pause time.Duration) bool { // a dying daemon can close the socket before its locks
		time.Sleep(pause)
		maps.DeleteFunc(placeholders, func(path string, _ bool) bool { return confine.SweepPlaceholder(path) })
		return len(placeholders) == 0
	})
	syscall.Exit(0)
}

// reapSupervisors reaps the supervisors that exit, and wakes any that a command stops.
func reapSupervisors() {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, syscall.SIGCHLD)
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		switch {
		case pid <= 0:
			<-changed
		case status.Stopped():
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}
}
