package disk

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOldKernelsRefuseLinksToo(t *testing.T) {
	dir := linkedTree(t)
	if _, err := checkAndOpen(dir+"/abs/file", unix.O_RDONLY); !errors.Is(err, unix.ELOOP) {
		t.Errorf("through a link: %v", err)
	}
	fd, err := checkAndOpen(dir+"/real/file", unix.O_RDONLY)
	must(t, err)
	must(t, unix.Close(fd))
}
