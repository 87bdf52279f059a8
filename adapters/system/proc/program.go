package proc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
)

// program is what a supervisor is asked to start. Its strings need not be UTF-8.
type program struct {
	path, dir  string
	marker     string // the entry of env that marks the tree
	spec       string // an encoded confine.Spec, or empty
	scratch    string // a folder that lasts as long as the tree, or empty
	traits     string // encoded Traits, or empty for the daemon's own
	umask      int
	holdsLocks bool // as in tool.Command
	args, env  []string
}

const (
	namedFields    = 8 // path, dir, marker, spec, umask, scratch, traits and holdsLocks
	maxProgramSize = 16 << 20
)

func (p program) encode() (message, error) {
	named := []string{p.path, p.dir, p.marker, p.spec, strconv.Itoa(p.umask), p.scratch, p.traits, strconv.FormatBool(p.holdsLocks)}
	fields := slices.Concat(named, p.args, p.env)
	body := strings.Join(fields, "\x00")
	switch {
	case strings.Count(body, "\x00") != len(fields)-1:
		return message{}, errors.New("a path, argument or environment variable holds a NUL byte")
	case len(body) > maxProgramSize:
		return message{}, unix.E2BIG
	}
	return message{kind: requestStart, value: uint32(len(p.args)), body: body}, nil
}

func decodeProgram(m message) (program, error) {
	fields := strings.Split(m.body, "\x00")
	if int64(len(fields)) < namedFields+int64(m.value) {
		return program{}, fmt.Errorf("%d fields cannot hold %d arguments", len(fields), m.value)
	}
	rest := fields[namedFields:]
	umask, err := strconv.Atoi(fields[4])
	return program{
		path:       fields[0],
		dir:        fields[1],
		marker:     fields[2],
		spec:       fields[3],
		umask:      umask,
		scratch:    fields[5],
		traits:     fields[6],
		holdsLocks: fields[7] == "true",
		args:       rest[:m.value],
		env:        rest[m.value:],
	}, err
}

// startWithScratch makes the program's folder here, in the supervisor, so that at
// no moment could the daemon's death leave it behind.
func (p program) startWithScratch(files []*os.File) (pid int, err error) {
	if p.scratch != "" {
		if err := os.Mkdir(p.scratch, 0o700); err != nil {
			return 0, err
		}
	}
	pid, err = p.start(files)
	if err != nil {
		removeScratch(p.scratch)
	}
	return pid, err
}

func removeScratch(path string) {
	_ = os.RemoveAll(path) // it does nothing for "", and there is nobody to tell
}

// start runs in the supervisor. It takes the files of a requestStart.
func (p program) start(files []*os.File) (pid int, err error) {
	if len(files) == 0 {
		return 0, syscall.EMFILE // the kernel drops what does not fit
	}
	stdio := []uintptr{0, files[0].Fd(), files[0].Fd()} // this process's input is /dev/null
	if len(files) > 1 {
		stdio[2] = files[1].Fd()
	}
	hasInput := len(files) > 2
	if hasInput {
		stdio[0] = files[2].Fd()
	}
	if term.IsTerminal(int(stdio[1])) {
		stdio[0] = stdio[1]
		hasInput = true
	}
	traits, err := decodeTraits(p.traits)
	if err != nil {
		return 0, err
	}
	traits.applyLimits()
	if p.spec == "" {
		traits.onThread(func() { pid, err = p.fork(stdio) })
		return pid, err
	}
	spec, err := confine.Decode(p.spec)
	if err != nil {
		return 0, err
	}
	err = spec.Run(func() error {
		if !hasInput {
			null, err := os.Open(os.DevNull) // the device inside the sandbox, whose mode cannot be changed
			if err != nil {
				return err
			}
			defer null.Close()
			stdio[0] = null.Fd()
		}
		traits.applyScheduling() // this thread ends afterwards
		pid, err = p.fork(stdio)
		return err
	})
	return pid, err
}

func (p program) fork(stdio []uintptr) (pid int, err error) {
	withSignalsUnblocked(func() {
		ownUmask := syscall.Umask(p.umask)
		defer syscall.Umask(ownUmask)
		pid, err = syscall.ForkExec(p.path, p.args, &syscall.ProcAttr{
			Dir:   p.dir,
			Env:   p.env,
			Files: stdio,
			Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: term.IsTerminal(int(stdio[0]))},
		})
	})
	return pid, err
}
