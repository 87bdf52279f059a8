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
	top          Repository
	visited      []Repository
	files        int
	lines        []string
	pathReplacer *strings.Replacer
}

func (a *audit) repository(r Repository, label string) {
	if slices.Contains(a.visited, r) {
		return
	}
	a.visited = append(a.visited, r)
	if r.opaque {
		a.noteUnchecked(label, ".git", errOpaque)
		return
	}
	settings := a.config(label, r.Common, "config", 0, map[string]bool{})
	hasWorktreeConfig := slices.ContainsFunc(settings, func(s setting) bool { return s.is("extensions", "worktreeconfig") })
	if r.Dir != r.Common && !hasWorktreeConfig {
		// core.worktree then applies to the main work tree alone.
		settings = slices.DeleteFunc(settings, func(s setting) bool { return s.is("core", "worktree") })
	}
	worktreeSettings := a.config(label, r.Dir, "config.worktree", 0, map[string]bool{})
	for _, s := range slices.Concat(settings, worktreeSettings) {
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
		a.noteUnchecked(label, name, err)
		return nil
	}
	read[dir+"/"+base] = true
	settings, err := readConfig(dir, base)
	a.noteUnchecked(label, name, err)
	for i, s := range settings {
		settings[i].included = depth > 0
		isInclude := s.name == "path" && (s.section == "include" || s.section == "includeif")
		if !isInclude {
			continue
		}
		switch {
		case strings.HasPrefix(s.value, "~") || strings.HasPrefix(s.value, "%(") || strings.HasPrefix(s.value, ":("):
			a.noteUnchecked(label, s.value, errOpaque)
		case depth == maxIncludeDepth:
			a.noteUnchecked(label, s.value, errors.New("included too deeply"))
		case a.countFile():
			settings = append(settings, a.config(label, dir, s.value, depth+1, read)...)
		}
	}
	return settings
}

// setting adds a line for a setting that can make git run a program.
func (a *audit) setting(r Repository, label string, s setting) {
	if !namesProgram(s) && !movesWorkTree(r, s) {
		return
	}
	if s.valueless {
		s.value = "true"
	}
	if s.is("core", "hookspath") && r.Root != "" {
		a.hook(label, r.Root, s.value)
	}
	value := showCommand(a.relative(s.value), s.section == "credential")
	s.subsection = showName(a.relative(s.subsection))
	a.lines = append(a.lines, label+s.key()+" = "+value)
}

// movesWorkTree reports whether a setting makes git use another work tree than r.Root.
func movesWorkTree(r Repository, s setting) bool {
	if !s.is("core", "worktree") || r.Root == "" {
		return false
	}
	root, err := resolve(r.Dir, s.value)
	return err != nil || root != r.Root
}

// hook adds a line for the readHook in the folder hooks, as seen from dir, if there is such a hook.
func (a *audit) hook(label, dir, hooks string) {
	name := hooks + "/" + readHook
	if hooks != "hooks" && !a.countFile() {
		return
	}
	content, err := readFile(dir, name, maxFile)
	a.noteUnchecked(label, name, err)
	if err == nil {
		a.lines = append(a.lines, fmt.Sprintf("%s%s %s", label, showName(a.relative(name)), digest(string(content))))
	}
}

// countFile counts one more file, and reports whether it is still within maxFiles.
func (a *audit) countFile() bool {
	a.files++
	if a.files == maxFiles+1 {
		a.lines = append(a.lines, fmt.Sprintf("more than %d included files and submodules cannot be checked", maxFiles))
	}
	return a.files <= maxFiles
}

// noteUnchecked adds a line for a file that could not be checked. It does nothing
// if err is nil or says that the file is missing.
func (a *audit) noteUnchecked(label, name string, err error) {
	if err != nil && !isMissing(err) {
		a.lines = append(a.lines, fmt.Sprintf("%s%s cannot be checked: %v", label, showName(a.relative(name)), err))
	}
}

// relative takes the repository's own paths out of text.
func (a *audit) relative(text string) string {
	if a.pathReplacer == nil {
		var pairs []string
		add := func(path, name string) { pairs = append(pairs, path+"/", name+"/", path+" ", name+" ") }
		add(a.top.Common, "<git directory>")
		add(a.top.Root, "<work tree>")
		add(a.top.Identity(), "<work tree>")
		a.pathReplacer = strings.NewReplacer(pairs...)
	}
	return strings.TrimSuffix(a.pathReplacer.Replace(text+" "), " ")
}
