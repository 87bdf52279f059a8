package proc

import "os"

// startWithScratch makes the program's folder here, in the supervisor, so that at
// no moment could the daemon's death leave it behind.
func (p program) startWithScratch(files []*os.File) (pid int, err error) {
	if p.scratch != "" {
		if err := os.Mkdir(p.scratch, 0o700); err != nil {
			return 0, err
		}
	}
	if pid, err = p.start(files); err != nil {
		removeScratch(p.scratch)
	}
	return pid, err
}

func removeScratch(path string) {
	_ = os.RemoveAll(path) // it does nothing for "", and there is nobody to tell
}
