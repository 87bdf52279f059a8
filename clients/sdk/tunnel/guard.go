package tunnel

import (
	"os"
	"os/exec"
	"syscall"
)

// startGuard starts a process that writes Gone to the link once the returned file
// is closed. The kernel closes that file however this process ends, so the remote
// end can tell a killed client from a dropped link.
func startGuard(link *os.File) (*os.File, error) {
	guardInput, trigger, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer guardInput.Close()
	// The first line break ends a message that was cut short.
	guard := exec.Command("/bin/sh", "-c", `read -r line; printf '\n%s\n' "$1"`, "luc-guard", Gone)
	guard.Env = []string{}
	guard.Stdin = guardInput
	guard.Stdout = link
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // The terminal's signals must not reach the guard.
	if err := guard.Start(); err != nil {
		_ = trigger.Close()
		return nil, err
	}
	go func() { _ = guard.Wait() }() // The guard fails if the link has gone first.
	return trigger, nil
}
