package tunnel

import (
	"os"
	"os/exec"
	"syscall"
)

// startGuard starts a process that writes Gone to the link once the returned file
// is closed. The kernel closes that file however this process ends, so the far
// end can tell a killed client from a dropped link.
func startGuard(link *os.File) (lifeline *os.File, err error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	// The first line break ends a message that was cut short.
	guard := exec.Command("/bin/sh", "-c", `read -r line; printf '\n%s\n' "$1"`, "luc-guard", Gone)
	guard.Env = []string{}
	guard.Stdin = watched
	guard.Stdout = link
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's signals
	err = guard.Start()
	if err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	go func() { _ = guard.Wait() }() // it fails if the link has gone first
	return lifeline, nil
}
