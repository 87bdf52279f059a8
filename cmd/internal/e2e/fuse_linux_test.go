package e2e

import (
	"fmt"
	"syscall"
)

// mountFUSE mounts a file system that the holder of device is to serve.
func mountFUSE(dir string, device int) (unmount func(), err error) {
	err = syscall.Mount("luc-test", dir, "fuse", 0, fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0", device))
	return func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }, err
}
