package content

import (
	"os"

	"golang.org/x/sys/unix"
)

// maxSingleSyncs is the number of paths above which one sync of the whole file system is quicker,
// although that waits for the writes of other programs too.
const maxSingleSyncs = 64

// syncAll makes some files and folders on the file system of dir durable.
func syncAll(dir string, paths []string) error {
	if len(paths) <= maxSingleSyncs {
		return withEach(paths, (*os.File).Sync)
	}
	return withEach([]string{dir}, func(file *os.File) error { return unix.Syncfs(int(file.Fd())) })
}
