package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// stdout is what every command prints to, in place of os.Stdout. main ends the
// command and fails when a write to it has failed, so no other code needs to check.
var stdout = newOutput(os.Stdout)

// output is a file that remembers its first failed write.
type output struct {
	file *os.File
	// broken is done once a write has failed, with that as its cause.
	broken context.Context
	fail   context.CancelCauseFunc
}

func newOutput(file *os.File) *output {
	broken, fail := context.WithCancelCause(context.Background())
	return &output{file: file, broken: broken, fail: fail}
}

// Write refuses all that follows a failure, so the output never has a gap.
func (o *output) Write(p []byte) (int, error) {
	if o.err() != nil {
		return 0, o.err()
	}
	count, err := o.file.Write(p)
	if err != nil {
		reason := err
		withPath, ok := errors.AsType[*fs.PathError](err)
		if ok {
			reason = withPath.Err
		}
		o.fail(fmt.Errorf("cannot write to standard output: %w", reason))
	}
	return count, err
}

func (o *output) err() error { return context.Cause(o.broken) }
