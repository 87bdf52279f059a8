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

// listing stands for the names that a command such as find or git ls-files prints:
// some of the names below roots.
type listing struct {
	roots    []string  // as they are written
	dirs     []workDir // where the command ran
	names    []string  // if set, each name matches one of these patterns
	noLinks  bool      // no name is that of a link
	hidden   bool      // it includes what is in .git
	noDots   bool      // it includes no name that starts with a dot, and nothing below one
	whole    bool      // the program that takes the names does not split them at blanks
	prefixed bool      // each name starts with its root, so it cannot be an option
	// predictable says that the names can be found in advance: they are about all below roots
	// that match names, down to maxDepth if that is set.
	predictable bool
	maxDepth    int
	// onlyTracked and onlyUntracked say that git lists just such files.
	onlyTracked, onlyUntracked bool
	// source, if set, is a search that finds all of the names when the command runs.
	source *Search
}

// accessListed appends the use of a listing's names. That is the use of its
// roots, and of what the links below them point to.
func (r *fileResolver) accessListed(paths []tool.Access, l *listing, how tool.Access) []tool.Access {
	if !slices.Equal(l.dirs, r.shell.state.dirs) {
		return r.accessUnknown(paths, "a listed file", how)
	}
	entersFolders := how.Tree
	if (how.Use == tool.Read || how.Use == tool.Mention) && !entersFolders && !how.Screened && l.source != nil {
		r.searches.add(l.source)
		how.Screened = true
	}
	how.Tree = how.Use != tool.List
	first := len(paths)
	for _, root := range l.roots {
		paths = r.accessText(paths, root, how)
	}
	roots := slices.Clone(paths[first:])
	switch how.Use {
	case tool.List:
		return paths
	case tool.Mention:
		return append(paths[:first], narrowToPatterns(roots, l.names)...)
	}
	var pending []string // directories still to look into
	for _, root := range roots {
		pending = append(pending, root.Path)
	}
	namesFolder := slices.ContainsFunc(l.roots, func(root string) bool { return l.mayName(path.Base(root)) })
	// A write to some of the names is narrowed to their patterns. Each name that a rule for a
	// place such as .git could be about is then listed by itself.
	patterns := l.names
	if len(patterns) == 0 && !l.hidden {
		patterns = []string{"*"}
	}
	narrowsWrite := how.Use == tool.Write && len(patterns) > 0 && (!entersFolders || !namesFolder)
	firstWord := tool.Access{Use: how.Use, Tree: entersFolders} // of a name that is split at blanks
	// ordinary says that no name so far could be misread.
	ordinary := !slices.ContainsFunc(l.roots, func(root string) bool {
		return l.mayMisread(root) || !l.whole && strings.Contains(root, " ")
	})
	for len(pending) > 0 && ordinary {
		dir := pending[0]
		pending = pending[1:]
		for _, entry := range r.readDir(dir) {
			name := entry.Name()
			if l.noDots && strings.HasPrefix(name, ".") {
				continue
			}
			isWritten := narrowsWrite && l.mayName(name) && (len(l.names) > 0 || !entry.IsDir())
			if isWritten && (isBelowDotName(dir+"/"+name, roots) || entry.IsDir() && entersFolders) {
				paths = r.accessText(paths, dir+"/"+name, tool.Access{Use: tool.Write, Tree: entersFolders})
			}
			switch {
			case entry.IsDir() && (l.hidden || name != ".git"):
				pending = append(pending, dir+"/"+name)
				namesFolder = namesFolder || l.mayName(name)
			case entry.IsDir(), !l.mayName(name):
				continue
			case entry.Type()&fs.ModeSymlink != 0 && !l.noLinks:
				paths = r.accessText(paths, dir+"/"+name, how)
			}
			ordinary = ordinary && !l.mayMisread(name)
			if !l.whole && strings.Contains(name, " ") {
				start, rest, _ := strings.Cut(name, " ")
				paths = r.accessText(paths, dir+"/"+start, firstWord)
				for word := range strings.FieldsSeq(rest) {
					paths = r.accessText(paths, word, how)
				}
			}
		}
	}
	if !ordinary || r.budget.entries > maxEntries {
		roots := shorten(strings.Join(l.roots, ", "))
		r.report.unknownPath("the files below " + roots + " are too many, or have names that would be misread")
	}
	if how.Use == tool.Read && (!entersFolders || !namesFolder || l.noLinks) {
		paths = slices.Replace(paths, first, first+len(roots), narrowToPatterns(roots, l.names)...)
	}
	if narrowsWrite && ordinary && r.budget.entries <= maxEntries {
		paths = slices.Replace(paths, first, first+len(roots), narrowToPatterns(roots, patterns)...)
	}
	return paths
}

// isBelowDotName reports whether the way from one of the roots to a path has a name that starts with a dot.
func isBelowDotName(path string, roots []tool.Access) bool {
	return slices.ContainsFunc(roots, func(root tool.Access) bool {
		return tool.Within(path, root.Path) && strings.Contains(path[len(root.Path):], "/.")
	})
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

// narrowToPatterns limits reads of trees to the files that the patterns name, unless
// programs differ on what one of the patterns means.
func narrowToPatterns(trees []tool.Access, patterns []string) []tool.Access {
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

// mayMisread reports whether the program that is given a name could take it for an option or another path.
func (l *listing) mayMisread(name string) bool {
	if strings.Contains(name, "\n") || strings.HasPrefix(path.Base(name), "-") && !l.prefixed {
		return true
	}
	return !l.whole && (strings.ContainsAny(name, "\t'\"\\*?") || strings.Trim(name, " ") != name || containsAny(name, " -", " ..", ".. "))
}
