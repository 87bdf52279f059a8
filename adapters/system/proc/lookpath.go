package proc

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// LookPath returns the absolute path of a program. A name with a slash is taken
// from dir; any other is searched for in pathList, the value of a PATH. Relative
// entries are passed over, so that a repository cannot supply its own bash.
func LookPath(name, pathList, dir string) (string, error) {
	if strings.Contains(name, "/") {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if !filepath.IsAbs(name) {
			return "", &exec.Error{Name: name, Err: exec.ErrDot}
		}
		return exec.LookPath(name)
	}
	for _, entry := range filepath.SplitList(pathList) {
		if !filepath.IsAbs(entry) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(entry, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
