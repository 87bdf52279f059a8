package tracker

import (
	"path/filepath"
	"slices"

	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/engine/workspace"
)

const whyOtherNames = "it has other names (hard links) that are not covered, and those keep what was written"

// hardLinked returns the files with several names among the paths of work that writes only its own.
// Such a file is written in place, so the work changes more paths than it names.
func (f files) hardLinked(work workspace.Work) map[string]index.Stat {
	if !work.OnlyPaths {
		return nil
	}
	linked := map[string]index.Stat{}
	for _, absolute := range work.Paths {
		path := f.relative(filepath.Clean(absolute))
		stat, err := f.stat(path)
		if err == nil && stat.IsFile() && stat.Links > 1 {
			linked[path] = stat
		}
	}
	return linked
}

// addOtherNames adds to new work's paths all the names that the index has for some files.
func (f *folder) addOtherNames(r *recording, linked map[string]index.Stat) error {
	if len(linked) == 0 {
		return nil
	}
	err := f.catchUp(false)
	if err != nil {
		return err
	}
	r.Work.Paths = slices.Clone(r.Work.Paths)
	for path, stat := range linked {
		var others []string
		if f.view != nil {
			others = slices.DeleteFunc(f.view.index.NamesOf(stat.Inode), func(name string) bool { return name == path })
		}
		for _, name := range others {
			r.Work.Paths = append(r.Work.Paths, f.absolute(name))
		}
		if len(others)+1 < int(stat.Links) {
			r.uncover(path, whyOtherNames)
		}
	}
	return nil
}
