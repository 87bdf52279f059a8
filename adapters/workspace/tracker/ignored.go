package tracker

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/index"
)

// followIgnored keeps the list of ignored paths, and names one that work has changed or removed. Nothing
// is lost with a file that only work has written, or that a build makes again, so those go unsaid.
func (f *folder) followIgnored(c index.Change) {
	v := f.view
	madeByWork := v.ignored[c.Path]
	if c.Is == index.Ignored {
		v.ignored[c.Path] = (madeByWork || c.Was == index.Absent) && f.writesAnywhere()
	} else {
		delete(v.ignored, c.Path)
	}
	if c.Was != c.Is {
		v.ledger.note(c.Path)
	}
	changed := c.Is == index.Absent || (c.Is != index.Unseen && stampOf(c.Old) != stampOf(c.New))
	isGitDir := filepath.Base(c.Path) == ".git" // its repository's mark tells
	if c.Was == index.Ignored && changed && !madeByWork && !isGitDir && !isOutput(c.Path, c.Old) && !f.isNamed(c.Path) {
		f.uncover(c.Path, "it is ignored, and the command did not name it")
	}
}

// isOutput reports whether an ignored path looks like what a build, a test run or an editor leaves.
func isOutput(path string, stat index.Stat) bool {
	if stat.IsDir() {
		return strings.Contains(filepath.Base(path), "cache")
	}
	extensions := []string{
		".o", ".obj", ".a", ".so", ".dylib", ".d", ".lo", ".la", ".class", ".pyc", ".pyo", ".test", ".out", ".prof", ".coverage",
		".map", ".tsbuildinfo", ".eslintcache", ".log", ".tmp", ".swp", ".pid", ".aux", ".DS_Store",
	}
	isProgram := stat.IsFile() && stat.Mode&0o100 != 0 && filepath.Ext(path) == ""
	return isProgram || slices.Contains(extensions, filepath.Ext(path))
}
