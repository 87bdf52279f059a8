package resolve

import (
	"fmt"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// fileSystemWait is how long a request waits for a workspace's files.
const fileSystemWait = 20 * time.Second

// Locate returns a session that might be made in a directory, by default the client's.
// Its Cwd has the links resolved, and its Workspace holds that.
func Locate(client session.ClientEnv, dir string) (api.Session, error) {
	dir, err := Absolute(client, dir)
	if err != nil {
		return api.Session{}, err
	}
	return withDeadline(dir, func() (api.Session, error) {
		cwd, err := filepath.EvalSymlinks(dir)
		if err != nil || !disk.IsDir(cwd) {
			return api.Session{}, api.Errorf(api.CodeInvalidParams, "%s is not a directory; give one that exists", dir)
		}
		return api.Session{Cwd: cwd, Workspace: workspaceOf(cwd)}, nil
	})
}

// Absolute returns a path as seen from the client's directory.
func Absolute(client session.ClientEnv, path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	if client.Cwd == "" {
		return "", api.Errorf(api.CodeInvalidParams, "give cwd as an absolute path, here or in initialize")
	}
	return filepath.Join(client.Cwd, path), nil
}

// workspaceOf finds the git root without running git, which could run a program
// that the repository names.
func workspaceOf(cwd string) string {
	for dir := cwd; ; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return cwd
		}
	}
}

// withDeadline returns what read does, unless the file system that holds dir keeps
// it for too long. A system call cannot be interrupted, so read is then left behind.
func withDeadline[T any](dir string, read func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
		panic string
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
		if o.panic != "" {
			panic(o.panic) // for the caller's goroutine to contain
		}
		return o.value, o.err
	case <-time.After(fileSystemWait):
		var zero T
		return zero, api.Errorf(api.CodeInvalidParams,
			"the files of %s did not answer within %s; check the mount that holds them", dir, fileSystemWait)
	}
}
