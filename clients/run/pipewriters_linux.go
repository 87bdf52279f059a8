package run

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// listProcesses reads /proc. A process that ends meanwhile is left out.
func listProcesses(_ context.Context, fd int) map[int]process {
	writeEnd := writeEndOf(fd)
	processes := map[int]process{}
	entries, _ := os.ReadDir("/proc") // If this fails, no process can be seen.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p, err := readProcess("/proc/"+entry.Name(), writeEnd)
		if err == nil {
			processes[pid] = p
		}
	}
	return processes
}

// readProcess describes the process whose folder in /proc is dir.
func readProcess(dir, writeEnd string) (process, error) {
	var p process
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return p, err
	}
	var state string
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	_, err = fmt.Sscan(string(afterName), &state, &p.parent, &p.group)
	if err != nil || state == "Z" { // A zombie has no open files.
		return p, err
	}
	files, err := os.ReadDir(dir + "/fd")
	p.hidden = errors.Is(err, fs.ErrPermission)
	for _, file := range files {
		// The link is not followed, since a file may lie on a mount that hangs.
		link := dir + "/fd/" + file.Name()
		target, err := os.Readlink(link)
		p.hidden = p.hidden || errors.Is(err, fs.ErrPermission)
		if err != nil || target != writeEnd {
			continue
		}
		info, err := os.Lstat(link) // The link's mode tells how the file was opened.
		if err == nil && info.Mode()&0o200 != 0 {
			p.holdsPipe = true
			p.printsToPipe = p.printsToPipe || file.Name() == "1" || file.Name() == "2"
		}
	}
	return p, nil
}

// writeEndOf returns the name that /proc gives to the other end of a pipe or a
// socket, or "" if there is none on this machine.
func writeEndOf(fd int) string {
	name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	var inode uint32
	_, err := fmt.Sscanf(name, "socket:[%d]", &inode)
	if err != nil {
		return name // Both ends of a pipe have the same name.
	}
	peer, err := socketPeer(inode)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("socket:[%d]", peer)
}

// socketPeer asks the kernel for the other end of a unix socket. The messages are
// those of sock_diag(7).
func socketPeer(inode uint32) (uint32, error) {
	const (
		showPeer      = 4 // UDIAG_SHOW_PEER
		peerAttribute = 2 // UNIX_DIAG_PEER
	)
	var request struct {
		Header              unix.NlMsghdr
		Family              uint8
		_                   [3]uint8
		States, Inode, Show uint32
		Cookie              uint64
	}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	request.Family = unix.AF_UNIX
	request.Inode = inode
	request.Show = showPeer
	request.Cookie = math.MaxUint64 // INET_DIAG_NOCOOKIE
	var reply struct {
		Header    unix.NlMsghdr
		_         [16]uint8
		Attribute unix.NlAttr
		Peer      uint32
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, err
	}
	kernel := os.NewFile(uintptr(fd), "sock_diag")
	defer kernel.Close()
	err = binary.Write(kernel, binary.NativeEndian, request)
	if err != nil {
		return 0, err
	}
	err = binary.Read(kernel, binary.NativeEndian, &reply)
	if err != nil {
		return 0, err
	}
	if reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY || reply.Attribute.Type != peerAttribute {
		return 0, errors.New("the socket has no peer on this machine")
	}
	return reply.Peer, nil
}
