package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const (
	terminalColumns = 200
	terminalRows    = 50
)

// terminal is luc in an emulated terminal.
type terminal struct {
	pid    int
	tty    *os.File
	screen *vt.Emulator
	close  func()
}

func (f *fixture) openInTerminal(args ...string) (*terminal, error) {
	cmd := f.With("TERM=xterm-256color", "COLORTERM=truecolor").Command(args...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: terminalColumns, Rows: terminalRows})
	if err != nil {
		return nil, err
	}
	t := &terminal{pid: cmd.Process.Pid, tty: tty, screen: vt.NewEmulator(terminalColumns, terminalRows)}
	go func() { _, _ = io.Copy(tty, t.screen) }() // These are the terminal's answers to queries.
	hung := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.close = func() {
		hung.Stop()
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It was killed.
		_ = t.screen.Close()
		_ = tty.Close()
	}
	return t, nil
}

// await returns when the bytes arrived that put the last of some texts on the screen.
func (t *terminal) await(texts ...string) (time.Time, error) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := t.tty.Read(buffer)
		arrived := time.Now()
		if err == nil {
			_, err = t.screen.Write(buffer[:n])
		}
		shown := t.screen.String()
		if err != nil {
			return arrived, fmt.Errorf("luc did not show %q: %w\n%s", texts, err, shown)
		}
		missing := false
		for _, text := range texts {
			missing = missing || !strings.Contains(shown, text)
		}
		if !missing {
			return arrived, nil
		}
	}
}
