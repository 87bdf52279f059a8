package chaos

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// lifelineFile is a FIFO that every command opens, and its children inherit.
const lifelineFile = "life"

// lifeline is a FIFO that no new command can find. Opening it for writing works
// exactly as long as one of its holders lives.
type lifeline string

// newLifeline gives later commands a new FIFO, and returns the one before.
func newLifeline(dir string) (lifeline, error) {
	current := filepath.Join(dir, lifelineFile)
	_ = os.Remove(current + ".old")
	if err := os.Link(current, current+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return lifeline(current + ".old"), errors.Join(syscall.Mkfifo(current+".new", 0o600), os.Rename(current+".new", current))
}

func (l lifeline) awaitEnd() error {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		f, err := os.OpenFile(string(l), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if errors.Is(err, syscall.ENXIO) {
			return nil
		}
		if err != nil {
			return err
		}
		_ = f.Close()
	}
	return errors.New("a command's process outlived its daemon")
}
