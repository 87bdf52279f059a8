package chaos

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// probeFile is a FIFO that every command opens, and its children inherit.
const probeFile = "life"

// orphanProbe is a FIFO that no new command can find. Opening it for writing works exactly
// as long as a process still holds it, which shows whether any earlier command is alive.
type orphanProbe string

// rotateOrphanProbe gives later commands a new FIFO, and returns the previous FIFO.
func rotateOrphanProbe(dir string) (orphanProbe, error) {
	current := filepath.Join(dir, probeFile)
	_ = os.Remove(current + ".old")
	if err := os.Link(current, current+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := syscall.Mkfifo(current+".new", 0o600); err != nil {
		return "", err
	}
	return orphanProbe(current + ".old"), os.Rename(current+".new", current)
}

// waitForExits waits until no process holds the FIFO.
func (p orphanProbe) waitForExits() error {
	deadline := time.Now().Add(20 * time.Second)
	for time.Now().Before(deadline) {
		f, err := os.OpenFile(string(p), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if errors.Is(err, syscall.ENXIO) {
			return nil
		}
		if err != nil {
			return err
		}
		_ = f.Close()
		time.Sleep(time.Millisecond)
	}
	return errors.New("a command's process outlived its daemon")
}
