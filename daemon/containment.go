package daemon

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/luc-harness/luc/api"
)

// fileSystemWait is how long a request waits for a workspace's files.
const fileSystemWait = 20 * time.Second

// withDeadline returns what read does, unless the file system that holds dir keeps
// it for too long. A system call cannot be interrupted, so read is then left behind.
func withDeadline[T any](dir string, read func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
		panic any
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			if cause := recover(); cause != nil {
				o.panic = fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
			done <- o
		}()
		o.value, o.err = read()
	}()
	select {
	case o := <-done:
		if o.panic != nil {
			panic(o.panic) // for the caller's goroutine to contain
		}
		return o.value, o.err
	case <-time.After(fileSystemWait):
		var none T
		return none, api.Errorf(api.CodeInvalidParams, "the files of %s did not answer within %s; check the mount that holds them", dir, fileSystemWait)
	}
}

// contain runs fn so that a panic ends only that. It is for goroutines that belong
// to no turn and no request.
func (s *services) contain(fn func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error().Any("panic", cause).Bytes("stack", debug.Stack()).Send()
		}
	}()
	fn()
}

// finishes runs fn and reports whether it returned in time.
func finishes(limit time.Duration, fn func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
