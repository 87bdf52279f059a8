package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/luc-harness/luc/api"
)

const (
	// silenceTimeout is how long a pipe may be silent before luc looks at who can
	// write to it.
	silenceTimeout = 3 * time.Second
	maxStdinBytes  = 32 << 20
)

// Input is what a command line and its standard input have to say.
type Input struct {
	// Prompt is made of the arguments, and Data is what was piped in.
	Prompt, Data string
	// Idle is set if standard input was left open by the caller, and has been
	// silent so far. Whoever goes on without it must check that it stays so.
	Idle *IdlePipe
}

// ReadInput reads standard input to its end, unless that is a terminal, or a
// pipe that the caller has merely left open. The argument "-" makes it read even
// those, and a pipe is always read if there are no arguments.
func ReadInput(ctx context.Context, args []string, stdin *os.File, warnings io.Writer) (Input, error) {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" })
	hasDash := len(words) < len(args)
	input := Input{Prompt: strings.Join(words, " ")}
	info, err := stdin.Stat()
	if err != nil {
		return Input{}, err
	}
	if info.IsDir() {
		return Input{}, api.Errorf(api.CodeInvalidParams, "standard input is a folder; redirect a file, or name the folder in the prompt")
	}
	isPipe := info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
	if isPipe && !hasDash && len(words) > 0 {
		input.Idle, err = awaitProducer(ctx, stdin, warnings)
		if err != nil {
			return Input{}, err
		}
	}
	redirected := info.Mode()&os.ModeCharDevice == 0
	if hasDash || redirected && input.Idle == nil {
		input.Data, err = readToEnd(ctx, stdin, warnings)
		if err != nil {
			return Input{}, err
		}
	}
	if strings.TrimSpace(input.Data) == "" {
		input.Data = ""
	}
	if strings.TrimSpace(input.Prompt) == "" && input.Data == "" {
		return Input{}, api.Errorf(api.CodeInvalidParams, "the prompt is empty; give it as an argument or on standard input")
	}
	return input, nil
}

// awaitProducer returns nil once the pipe has data or has ended, however long its
// producer takes. If the pipe has no producer, it returns the pipe as idle.
func awaitProducer(ctx context.Context, stdin *os.File, warnings io.Writer) (*IdlePipe, error) {
	fd := int(stdin.Fd())
	ready := make(chan struct{})
	go func() {
		readable(fd, noTimeout)
		close(ready)
	}()
	toldOfWait := false
	for {
		select {
		case <-ready:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(silenceTimeout):
		}
		role, producer := whoWrites(listProcesses(ctx, fd), os.Getpid())
		switch {
		case readable(fd, 0): // The producer may have ended just now.
			return nil, nil
		case role == writerUnknown:
			return nil, api.Errorf(api.CodeInvalidParams, "standard input is open and silent, "+
				"and luc cannot see whether a program will write to it; add the argument - to wait for it, or </dev/null to go without")
		case role == writerCaller:
			fmt.Fprintf(warnings, "luc: standard input was silent for %s and only the calling program holds it, so luc goes on; "+
				"add the argument - to wait for it, or </dev/null to skip this wait\n", silenceTimeout)
			return &IdlePipe{fd: fd}, nil
		case !toldOfWait:
			toldOfWait = true
			fmt.Fprintf(warnings, "luc: waiting for standard input from process %d; </dev/null goes without it\n", producer)
		}
	}
}

// noTimeout makes readable wait for as long as it takes.
const noTimeout = -1

// readable waits until a read of fd would return at once. It returns false if the time runs out first.
func readable(fd, timeoutMS int) bool {
	for {
		count, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, timeoutMS)
		if !errors.Is(err, unix.EINTR) {
			return count != 0
		}
	}
}

// readToEnd reads all of stdin, as UTF-16 if a BOM says so.
func readToEnd(ctx context.Context, stdin io.Reader, warnings io.Writer) (string, error) {
	var text []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		decoded := transform.NewReader(stdin, unicode.BOMOverride(transform.Nop))
		text, err = io.ReadAll(io.LimitReader(decoded, maxStdinBytes+1))
		ended <- err
	}()
	slow := time.After(silenceTimeout)
	for {
		select {
		case err := <-ended:
			if len(text) > maxStdinBytes {
				return "", api.Errorf(api.CodeOverLimit, "standard input is over the limit of 32 MiB; "+
					"save it to a file and name that in the prompt")
			}
			return string(text), err
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-slow:
			fmt.Fprintln(warnings, "luc: waiting for standard input to end")
		}
	}
}
