package git

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// readHook is the one hook that a command such as git status can fire.
	readHook = "post-index-change"
	// maxIncludeDepth is git's own limit.
	maxIncludeDepth = 10
	// maxFiles bounds the included files and submodules of one repository.
	maxFiles = 10_000
)

// Programs returns a sorted line, such as "core.fsmonitor = ./x.sh", for all in the
// repository's own configuration and that of its submodules that can make git run a
// program, and for each file that could not be checked. An include counts whatever
// its condition. The lines hold no absolute path of the repository, and a digest in
// place of what may be a credential. They do not change with the content of a
// program that a setting names.
//
// Its time grows with the index, which alone tells where the submodules are.
func (r Repository) Programs() []string {
	a := audit{top: r}
	a.repository(r, "")
	slices.Sort(a.lines)
	return slices.Compact(a.lines)
}

// audit gathers the lines of Programs. In its methods, label starts each line and
// says which submodule it is about.
type audit struct {
	top     Repository
	visited []Repository
	files   int
	lines   []string
	places  *strings.Replacer
}

func (a *audit) repository(r Repository, label string) {
	if slices.Contains(a.visited, r) {
		return
	}
	a.visited = append(a.visited, r)
	if r.opaque {
		a.unchecked(label, ".git", errOpaque)
		return
	}
	settings := a.config(label, r.Common, "config", 0, map[string]bool{})
	if r.Dir != r.Common && !slices.ContainsFunc(settings, func(s setting) bool { return s.is("extensions", "worktreeconfig") }) {
		// This one is then for the main work tree alone.
		settings = slices.DeleteFunc(settings, func(s setting) bool { return s.is("core", "worktree") })
	}
	for _, s := range append(settings, a.config(label, r.Dir, "config.worktree", 0, map[string]bool{})...) {
		a.setting(r, label, s)
	}
	a.hook(label, r.Common, "hooks")
	if r.Root != "" {
		a.checkedOutSubmodules(r, label, settings)
	}
	a.storedSubmodules(label, r.Dir, "modules")
}

// config returns the settings of a file and of those that it includes and that are
// not yet in read.
func (a *audit) config(label, dir, name string, depth int, read map[string]bool) []setting {
	// An include starts from where the file was named, even if that is a link.
	parent, base := filepath.Split(name)
	dir, err := resolve(dir, parent)
	if err != nil || read[dir+"/"+base] {
		a.unchecked(label, name, err)
		return nil
	}
	read[dir+"/"+base] = true
	settings, err := readConfig(dir, base)
	a.unchecked(label, name, err)
	for i, s := range settings {
		settings[i].included = depth > 0
		switch {
		case s.name != "path" || s.section != "include" && s.section != "includeif":
		case strings.HasPrefix(s.value, "~") || strings.HasPrefix(s.value, "%(") || strings.HasPrefix(s.value, ":("):
			a.unchecked(label, s.value, errOpaque)
		case depth == maxIncludeDepth:
			a.unchecked(label, s.value, errors.New("included too deeply"))
		case a.admit():
			settings = append(settings, a.config(label, dir, s.value, depth+1, read)...)
		}
	}
	return settings
}

func (a *audit) setting(r Repository, label string, s setting) {
	if !namesProgram(s) && !movesWorkTree(r, s) {
		return
	}
	if s.bare {
		s.value = "true"
	}
	if s.is("core", "hookspath") && r.Root != "" {
		a.hook(label, r.Root, s.value)
	}
	value := showCommand(a.relative(s.value), s.section == "credential")
	s.subsection = showName(a.relative(s.subsection))
	a.lines = append(a.lines, label+s.key()+" = "+value)
}

func movesWorkTree(r Repository, s setting) bool {
	if !s.is("core", "worktree") || r.Root == "" {
		return false
	}
	root, err := resolve(r.Dir, s.value)
	return err != nil || root != r.Root
}

func (a *audit) hook(label, dir, hooks string) {
	name := hooks + "/" + readHook
	if hooks != "hooks" && !a.admit() {
		return
	}
	content, err := readFile(dir, name, maxFile)
	if a.unchecked(label, name, err); err == nil {
		a.lines = append(a.lines, fmt.Sprintf("%s%s %s", label, showName(a.relative(name)), digest(string(content))))
	}
}

// admit counts one more file, unless there have been too many.
func (a *audit) admit() bool {
	if a.files++; a.files == maxFiles+1 {
		a.lines = append(a.lines, fmt.Sprintf("more than %d included files and submodules cannot be checked", maxFiles))
	}
	return a.files <= maxFiles
}

// unchecked records err, if there is one and the file exists.
func (a *audit) unchecked(label, name string, err error) {
	if err != nil && !isMissing(err) {
		a.lines = append(a.lines, fmt.Sprintf("%s%s cannot be checked: %v", label, showName(a.relative(name)), err))
	}
}

// relative takes the repository's own paths out of text.
func (a *audit) relative(text string) string {
	if a.places == nil {
		var pairs []string
		add := func(path, name string) { pairs = append(pairs, path+"/", name+"/", path+" ", name+" ") }
		add(a.top.Common, "<git directory>")
		add(a.top.Root, "<work tree>")
		add(a.top.Identity(), "<work tree>")
		a.places = strings.NewReplacer(pairs...)
	}
	return strings.TrimSuffix(a.places.Replace(text+" "), " ")
}
