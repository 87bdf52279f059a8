package confine

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's seccomp_data, on a little-endian machine.
const (
	callField      = 0
	archField      = 4
	firstArgument  = 16
	secondArgument = 24
)

// filterSyscalls closes the ways out that neither a namespace nor Landlock covers:
// the kernel's key store, sockets of other families (vsock reaches a virtual
// machine's host), and io_uring, which can make sockets past this filter.
func (s Spec) filterSyscalls() error {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	const x32Calls = 1 << 30
	const socketTypeMask = 0xf
	notImplemented := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	program := slices.Concat(
		load(archField), jump(unix.BPF_JEQ, arch, 1, 0), notImplemented,
		load(callField), jump(unix.BPF_JGE, x32Calls, 0, 1), notImplemented,
		when(unix.SYS_IO_URING_SETUP, notImplemented),
		when(unix.SYS_KEYCTL, notImplemented), when(unix.SYS_ADD_KEY, notImplemented), when(unix.SYS_REQUEST_KEY, notImplemented),
		when(unix.SYS_SOCKET, load(firstArgument), allowOnly(s.socketFamilies()...)),
	)
	if len(s.socketFamilies()) == 0 { // one end of a datagram pair can still send to any address
		program = append(program, when(unix.SYS_SOCKETPAIR, load(secondArgument),
			[]unix.SockFilter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask}},
			allowOnly(unix.SOCK_STREAM, unix.SOCK_SEQPACKET))...)
	}
	program = append(program, verdict(unix.SECCOMP_RET_ALLOW)...)
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return errno
	}
	return nil
}

// socketFamilies lists the families that are safe to allow, because a namespace or Landlock confines them.
func (s Spec) socketFamilies() []uint32 {
	switch {
	case s.Namespaces:
		return []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	case s.Landlock >= ABISockets:
		return []uint32{unix.AF_UNIX}
	}
	return nil
}

func load(field uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: field}}
}

// jump compares what was loaded with value, and skips some instructions.
func jump(comparison uint16, value uint32, ifTrue, ifFalse uint8) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}}
}

func verdict(action uint32) []unix.SockFilter {
	return []unix.SockFilter{{Code: unix.BPF_RET | unix.BPF_K, K: action}}
}

// when runs the steps, which end in a verdict, if value was loaded.
func when(value uint32, steps ...[]unix.SockFilter) []unix.SockFilter {
	body := slices.Concat(steps...)
	return append(jump(unix.BPF_JEQ, value, 0, uint8(len(body))), body...)
}

func allowOnly(values ...uint32) (program []unix.SockFilter) {
	for _, value := range values {
		program = append(program, when(value, verdict(unix.SECCOMP_RET_ALLOW))...)
	}
	return append(program, verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EACCES))...)
}
