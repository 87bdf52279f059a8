package analysis

import (
	"path"
	"slices"
	"strings"
)

// Search is an invocation that prints the content of files which it finds by
// itself. Which files those are can be told only when the command is about to run.
// One of Grep, Ripgrep and Git is set.
type Search struct {
	// Program is the name as it is written, and Dirs are where it may run, resolved.
	Program string
	Dirs    []string
	// At is the offset in the command's text where arguments that leave files out
	// can be inserted, each after a blank. It is 0 if there is no such place, or if
	// the rest of the command saves the result or acts on it.
	At int

	Grep    *GrepSearch
	Ripgrep *RipgrepSearch
	Git     *GitSearch
}

// GrepSearch is a recursive grep, or one that is given the files of a listing.
type GrepSearch struct {
	// Roots are as they are written.
	Roots []string
	// Follows says that it follows the links below the roots.
	Follows bool
	// Listed says that each file is an argument, so no directory can be left out as a whole.
	Listed bool
	// Names, if there are any, are globs of which each file's name matches one.
	Names []string
	// SkippedDirs are names of directories that it does not enter.
	SkippedDirs []string
	// SkippedNames are plain globs for the names of files that it does not read.
	SkippedNames []string
}

// MayRead reports whether the search may read a file of this name.
func (s *GrepSearch) MayRead(name string) bool {
	skipped := slices.ContainsFunc(s.SkippedNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // a plain glob is well formed
		return matches
	})
	return !skipped && (&listing{names: s.Names}).mayName(name)
}

// RipgrepSearch is a call of rg.
type RipgrepSearch struct {
	// Roots are as they are written, and Options are those that choose files.
	Roots, Options []string
}

// writtenRoots returns all that the files may be, or nil if one is not known.
func writtenRoots(files []argument) []string {
	var roots []string
	for _, file := range files {
		if file.texts == nil {
			return nil
		}
		if !file.is("-") && !file.is(pipePath) {
			roots = append(roots, file.texts...)
		}
	}
	return roots
}

// recursiveGrep describes a grep -r, or returns nil if its files are not known.
func recursiveGrep(line commandLine, files []argument, follows bool) *GrepSearch {
	s := &GrepSearch{Roots: writtenRoots(files), Follows: follows}
	if s.Roots == nil || line.uncertain {
		return nil
	}
	// After a first --exclude, GNU grep reads the files that no option names.
	narrows := true
	for _, o := range line.options {
		text, _ := o.value.sure()
		if o.name == "--exclude" && plainGlob().MatchString(text) {
			s.SkippedNames = append(s.SkippedNames, text)
		}
		if strings.HasPrefix(o.name, "--inc") { // the last option that matches a name wins
			s.SkippedNames = nil
		}
		switch {
		case o.name == "--include":
			// BSD grep matches a pattern against the whole path too, which matters unless it is a name or *ending.
			narrows = narrows && text != "" && !strings.ContainsAny(strings.TrimPrefix(text, "*"), `*?[\/`)
			s.Names = append(s.Names, text)
		case o.name == "--exclude-dir":
			if !strings.ContainsAny(text, `*?[\`) && !line.has("--include-dir") {
				s.SkippedDirs = append(s.SkippedDirs, text)
			}
		case strings.HasPrefix(o.name, "--inc"), strings.HasPrefix(o.name, "--exc") && s.Names == nil:
			narrows = false
		}
	}
	if !narrows {
		s.Names = nil
	}
	return s
}

// listedGrep describes a grep whose files all come from one listing.
func listedGrep(files []argument) *GrepSearch {
	var source *listing
	for _, file := range files {
		switch {
		case file.listing == nil && file.literal: // such as /dev/null
		case file.listing == nil || source != nil:
			return nil
		default:
			source = file.listing
		}
	}
	if source == nil {
		return nil
	}
	s := &GrepSearch{Roots: source.roots, Names: source.names, Listed: true}
	if !source.hidden {
		s.SkippedDirs = []string{".git"}
	}
	return s
}

// ripgrep describes a call of rg, or returns nil if its files are not known.
func ripgrep(line commandLine, files []argument) *RipgrepSearch {
	const (
		flags = "-u -L -. --unrestricted --follow --no-follow --hidden --no-hidden --no-config --require-git --no-require-git " +
			"--glob-case-insensitive"
		valued = "-g -t -T -d --glob --iglob --type --type-not --type-add --type-clear --max-depth --maxdepth --ignore-file"
	)
	// No glob leaves out a file that is an argument, so the files of a listing are not screened.
	s := &RipgrepSearch{Roots: writtenRoots(slices.DeleteFunc(slices.Clone(files), func(arg argument) bool { return arg.listing != nil }))}
	if s.Roots == nil || line.uncertain {
		return nil
	}
	for _, o := range line.options {
		text, sure := o.value.sure()
		switch {
		case inList(valued, o.name) && (!sure || strings.HasPrefix(text, "=")):
			return nil
		case inList(valued, o.name) && len(o.name) == 2:
			s.Options = append(s.Options, o.name, text)
		case inList(valued, o.name):
			s.Options = append(s.Options, o.name+"="+text)
		case inList(flags, o.name), hasAnyPrefix(o.name, "--ignore", "--no-ignore"):
			s.Options = append(s.Options, o.name)
		}
	}
	return s
}
