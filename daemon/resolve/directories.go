package daemon

import (
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// locate returns a directory, by default the client's, with its links resolved,
// and the workspace that holds it.
func (c *caller) locate(dir string) (cwd, workspace string, err error) {
	if dir, err = c.absolute(dir); err != nil {
		return "", "", err
	}
	found, err := withDeadline(dir, func() (found api.Session, err error) {
		found.Cwd, err = filepath.EvalSymlinks(dir)
		if err != nil || !disk.IsDir(found.Cwd) {
			return api.Session{}, api.Errorf(api.CodeInvalidParams, "%s is not a directory; give one that exists", dir)
		}
		found.Workspace = workspaceOf(found.Cwd)
		return found, nil
	})
	return found.Cwd, found.Workspace, err
}

// filter returns the workspace to list sessions of. It may no longer exist.
func (c *caller) filter(dir string) (workspace string, err error) {
	if dir == "" {
		return "", nil
	}
	if _, workspace, err = c.locate(dir); err == nil {
		return workspace, nil
	}
	return c.absolute(dir)
}

func (c *caller) absolute(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		if c.cwd == "" {
			return "", api.Errorf(api.CodeInvalidParams, "give cwd as an absolute path, here or in initialize")
		}
		dir = filepath.Join(c.cwd, dir)
	}
	return filepath.Clean(dir), nil
}

// workspaceOf finds the git root without running git, which could run a program
// that the repository names.
func workspaceOf(cwd string) string {
	for dir := cwd; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return cwd
		}
	}
}
