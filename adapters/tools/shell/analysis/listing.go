package analysis

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/engine/tool"
)

// listing is the names that find or git ls-files gives: some of those below roots.
type listing struct {
	roots    []string // as they are written
	dirs     []place  // where the command ran
	names    []string // patterns of which each matches one, if there are any
	noLinks  bool
	hidden   bool // it includes what is in .git
	whole    bool // its reader does not split a name at blanks
	prefixed bool // each starts with its root, so it is no option
	// source, if set, is a search that finds all of them when the command runs.
	source *Search
}

// accessListed appends the use of a listing's names. That is the use of its
// roots, and of what the links below them point to.
func (a *analyzer) accessListed(paths []tool.Access, l *listing, how tool.Access) []tool.Access {
	if !slices.Equal(l.dirs, a.state.dirs) {
		return a.accessUnknown(paths, "a listed file", how)
	}
	entersFolders := how.Tree
	if (how.Use == tool.Read || how.Use == tool.Mention) && !entersFolders && !how.Screened && l.source != nil {
		a.addSearch(l.source)
		how.Screened = true
	}
	how.Tree = how.Use != tool.List
	first := len(paths)
	for _, root := range l.roots {
		paths = a.accessText(paths, root, how)
	}
	roots := slices.Clone(paths[first:])
	switch how.Use {
	case tool.List:
		return paths
	case tool.Mention:
		return append(paths[:first], narrowed(roots, l.names)...)
	}
	var pending []string
	for _, root := range roots {
		pending = append(pending, root.Path)
	}
	namesFolder := slices.ContainsFunc(l.roots, func(root string) bool { return l.mayName(path.Base(root)) })
	pieces := tool.Access{Use: how.Use, Tree: entersFolders}
	ordinary := !slices.ContainsFunc(l.roots, func(root string) bool { return l.misread(root) || !l.whole && strings.Contains(root, " ") })
	for len(pending) > 0 && ordinary {
		dir := pending[0]
		pending = pending[1:]
		for _, entry := range a.readDir(dir) {
			name := entry.Name()
			switch {
			case entry.IsDir() && (l.hidden || name != ".git"):
				pending = append(pending, dir+"/"+name)
				namesFolder = namesFolder || l.mayName(name)
			case entry.IsDir(), !l.mayName(name):
				continue
			case entry.Type()&fs.ModeSymlink != 0 && !l.noLinks:
				paths = a.accessText(paths, dir+"/"+name, how)
			}
			ordinary = ordinary && !l.misread(name)
			if !l.whole && strings.Contains(name, " ") {
				start, rest, _ := strings.Cut(name, " ")
				paths = a.accessText(paths, dir+"/"+start, pieces)
				for word := range strings.FieldsSeq(rest) {
					paths = a.accessText(paths, word, how)
				}
			}
		}
	}
	if !ordinary || a.spent.entries > maxEntries {
		a.unknownPath("the files below " + brief(strings.Join(l.roots, ", ")) + " are too many, or have names that would be misread")
	}
	if how.Use == tool.Read && (!entersFolders || !namesFolder || l.noLinks) {
		paths = slices.Replace(paths, first, first+len(roots), narrowed(roots, l.names)...)
	}
	return paths
}

// mayName reports whether the listing may hold a file of this name.
func (l *listing) mayName(name string) bool {
	return len(l.names) == 0 || slices.ContainsFunc(l.names, func(pattern string) bool {
		if !strings.Contains(pattern, "[") || !plainGlob().MatchString(pattern) {
			return mayMatch(pattern, name)
		}
		matches, _ := path.Match(pattern, name) // a plain glob is well formed
		return matches
	})
}

// plainGlob matches a glob of text, * and sets of letters and digits.
var plainGlob = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[^?\[\\]|\[[[:alnum:]]+\])*$`) })

// narrowed limits reads of trees to the files that the patterns name, unless
// programs differ on what one of the patterns means.
func narrowed(trees []tool.Access, patterns []string) []tool.Access {
	if len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return !plainGlob().MatchString(pattern) }) {
		return trees
	}
	var narrow []tool.Access
	for _, tree := range trees {
		for _, pattern := range patterns {
			tree.Named = pattern
			narrow = append(narrow, tree)
		}
	}
	return narrow
}

// misread reports whether a name could come through as an option or another path.
func (l *listing) misread(name string) bool {
	if strings.Contains(name, "\n") || strings.HasPrefix(path.Base(name), "-") && !l.prefixed {
		return true
	}
	return !l.whole && (strings.ContainsAny(name, "\t'\"\\*?") || strings.Trim(name, " ") != name || containsAny(name, " -", " ..", ".. "))
}
