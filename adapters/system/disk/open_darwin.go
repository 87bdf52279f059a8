package disk

import "golang.org/x/sys/unix"

func openNoLinks(path string, flags int) (int, error) {
	return unix.Open(path, flags|unix.O_NOFOLLOW_ANY, 0)
}
