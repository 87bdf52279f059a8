package analysis

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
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

// endOf returns the offset after a word, or 0 unless text that is inserted there
// would be read once, as further words.
func (a *analyzer) endOf(word *syntax.Word) int {
	end := int(word.End().Offset())
	if a.reread > 0 || a.source != a.out.Text || end > len(a.source) {
		return 0
	}
	rest := a.source[end:]
	if rest != "" && !strings.ContainsAny(rest[:1], " \t\n;&|<>)") || strings.HasSuffix(a.source[:end], `\`) {
		return 0
	}
	return end
}

func (a *analyzer) addSearch(s *Search) {
	const window = 64
	recent := a.searches[max(0, len(a.searches)-window):]
	if !slices.ContainsFunc(recent, func(other *Search) bool { return other == s || reflect.DeepEqual(other, s) }) {
		a.searches = append(a.searches, s)
	}
}

// searchOf returns the search that a reader makes, or nil if it makes none that can be screened.
func (c *call) searchOf(r *reader, line commandLine, files []argument, tree bool) *Search {
	if c.state.has(adrift|altered|vague) || line.dangling || !c.program.literal || len(files) == 0 {
		return nil
	}
	s := &Search{Program: c.program.shown, Dirs: c.state.realDirs(), At: c.afterOptions(line)}
	follows := line.mayHave(r.follows)
	switch {
	case among("grep egrep fgrep", c.name) && s.At > 0 && c.getenv("POSIXLY_CORRECT") == "":
		if tree {
			s.Grep = recursiveGrep(line, files, follows)
		} else {
			s.Grep = c.listedGrep(files)
		}
	case c.name == "rg":
		s.Ripgrep = ripgrep(line, files)
		if line.has("--files --iglob --glob-case-insensitive") { // a later --glob does not beat these
			s.At = 0
		}
	}
	if s.Grep == nil && s.Ripgrep == nil {
		return nil
	}
	return s
}

// useScreened records that a search reads an operand.
func (c *call) useScreened(search *Search, tree bool, file argument) {
	c.addSearch(search)
	// What a glob such as * gives in the working directory is part of that tree, and grep can leave it out.
	if search.Grep != nil && tree && !file.single && file.listing == nil {
		others := []string{"."}
		for _, text := range file.texts {
			if strings.Contains(text, "/") || text == ".." || c.isLink(text) {
				others = append(others, text)
			}
		}
		if len(others) <= len(file.texts) {
			file.texts = others
		}
	}
	c.Paths = c.access(c.Paths, file, tool.Access{Use: tool.Read, Tree: tree, Screened: true})
}

// afterOptions returns the place for options that must come after all others.
func (c *call) afterOptions(line commandLine) int {
	last := c.program
	if line.lastOption != nil {
		last = *line.lastOption
	}
	if line.dashes != nil && line.dashes.end == last.end {
		return 0
	}
	return last.end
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

func recursiveGrep(line commandLine, files []argument, follows bool) *GrepSearch {
	s := &GrepSearch{Roots: writtenRoots(files), Follows: follows}
	if s.Roots == nil || line.doubtful {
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
			// BSD grep holds a pattern against the whole path too, which matters for any other form.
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
func (c *call) listedGrep(files []argument) *GrepSearch {
	var from *listing
	for _, file := range files {
		switch {
		case file.listing == nil && file.literal: // such as /dev/null
		case file.listing == nil || from != nil:
			return nil
		default:
			from = file.listing
		}
	}
	if from == nil {
		return nil
	}
	s := &GrepSearch{Roots: from.roots, Names: from.names, Listed: true}
	if !from.hidden {
		s.SkippedDirs = []string{".git"}
	}
	return s
}

func ripgrep(line commandLine, files []argument) *RipgrepSearch {
	const (
		flags  = "-u -L -. --unrestricted --follow --no-follow --hidden --no-hidden --no-config --require-git --no-require-git --glob-case-insensitive"
		valued = "-g -t -T -d --glob --iglob --type --type-not --type-add --type-clear --max-depth --maxdepth --ignore-file"
	)
	// No glob leaves out a file that is an argument, so the files of a listing are not screened.
	s := &RipgrepSearch{Roots: writtenRoots(slices.DeleteFunc(slices.Clone(files), func(g argument) bool { return g.listing != nil }))}
	if s.Roots == nil || line.doubtful {
		return nil
	}
	for _, o := range line.options {
		text, sure := o.value.sure()
		switch {
		case among(valued, o.name) && (!sure || strings.HasPrefix(text, "=")):
			return nil
		case among(valued, o.name) && len(o.name) == 2:
			s.Options = append(s.Options, o.name, text)
		case among(valued, o.name):
			s.Options = append(s.Options, o.name+"="+text)
		case among(flags, o.name), hasAnyPrefix(o.name, "--ignore", "--no-ignore"):
			s.Options = append(s.Options, o.name)
		}
	}
	return s
}
