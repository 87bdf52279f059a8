package content

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncAll makes some files and folders on the file system of dir durable. A plain fsync hands each
// to the drive. File.Sync also empties the drive's cache, which is slow and needed only once.
func syncAll(dir string, paths []string) error {
	err := withEach(paths, func(file *os.File) error { return unix.Fsync(int(file.Fd())) })
	if err != nil {
		return err
	}
	return withEach([]string{dir}, (*os.File).Sync)
}
