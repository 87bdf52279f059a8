package shellsyntax

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/engine/tool"
)

// listing is the names that find or git ls-files gives: some of those below roots.
type listing struct {
	roots    []string // as they are written
	dirs     []place  // where the command ran
	name     string   // a pattern that each matches, if there is one
	noLinks  bool
	hidden   bool // it includes what is in .git
	whole    bool // its reader does not split a name at blanks
	prefixed bool // each starts with its root, so it is no option
}

// accessListed appends the use of a listing's names. That is the use of its
// roots, and of what the links below them point to.
func (a *analyzer) accessListed(paths []tool.Access, l *listing, how tool.Access) []tool.Access {
	if !slices.Equal(l.dirs, a.state.dirs) {
		return a.accessUnknown(paths, "a listed file", how)
	}
	how.Tree = how.Use != tool.List
	first := len(paths)
	for _, root := range l.roots {
		paths = a.accessText(paths, root, how)
	}
	if how.Use != tool.Read && how.Use != tool.Write {
		return paths
	}
	var pending []string
	for _, root := range paths[first:] {
		pending = append(pending, root.Path)
	}
	ordinary := !slices.ContainsFunc(l.roots, func(root string) bool { return l.misread(root) || !l.whole && strings.Contains(root, " ") })
	for len(pending) > 0 && ordinary {
		dir := pending[0]
		pending = pending[1:]
		for _, entry := range a.readDir(dir) {
			name := entry.Name()
			switch {
			case entry.IsDir() && (l.hidden || name != ".git"):
				pending = append(pending, dir+"/"+name)
			case entry.IsDir(), l.name != "" && !mayMatch(l.name, name):
				continue
			case entry.Type()&fs.ModeSymlink != 0 && !l.noLinks:
				paths = a.accessText(paths, dir+"/"+name, how)
			}
			ordinary = ordinary && !l.misread(name)
			if !l.whole && strings.Contains(name, " ") {
				for _, word := range strings.Fields(name)[1:] {
					paths = a.accessText(paths, word, how)
				}
			}
		}
	}
	if !ordinary || a.spent.entries > maxEntries {
		a.unknownPath("the files below " + brief(strings.Join(l.roots, ", ")) + " are too many, or have names that would be misread")
	}
	return paths
}

// misread reports whether a name could come through as an option or another path.
func (l *listing) misread(name string) bool {
	if strings.Contains(name, "\n") || strings.HasPrefix(path.Base(name), "-") && !l.prefixed {
		return true
	}
	return !l.whole && (strings.ContainsAny(name, "\t'\"\\*?") || strings.Trim(name, " ") != name || containsAny(name, " -", " ..", ".. "))
}
