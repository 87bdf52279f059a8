package analysis

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// matchAll returns the names that a word with wildcards may give. A pattern that matches
// nothing stands for itself; unmatched holds those texts.
func (e *expander) matchAll(list []piece, unmatched value) value {
	patterns := e.product(list, func(p piece, text string) string {
		if p.quoted {
			return escapeWildcards(text)
		}
		return text
	})
	mayStartWithDash := func(text string) bool { return hasAnyPrefix(text, "-", "*", "?", "[") }
	unknown := value{noOption: !slices.ContainsFunc(unmatched.texts, mayStartWithDash)}
	if patterns == nil || e.shell.state.has(globsChanged) {
		return unknown
	}
	found := value{private: unmatched.private}
	for i, pattern := range patterns {
		if e.shell.state.has(dirUnknown) && !path.IsAbs(pattern) {
			return unknown
		}
		for _, dir := range e.shell.state.dirs {
			names, ok := e.files.match(dir.real, pattern)
			if len(names) == 0 || strings.Contains(pattern, "[") {
				names = append(names, unmatched.texts[i])
			}
			found.texts = append(found.texts, names...)
			if !ok || len(found.texts) > maxValues {
				return unknown
			}
		}
	}
	return found
}

func escapeWildcards(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte(`\*?[`, b) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(b)
	}
	return escaped.String()
}

// match returns the existing paths that a pattern may match in dir. It fails past a limit.
func (r *fileResolver) match(dir, pattern string) (names []string, ok bool) {
	dir += "/"
	if path.IsAbs(pattern) {
		dir = ""
	}
	names = []string{""}
	for component := range strings.SplitAfterSeq(pattern, "/") {
		if len(names) == 0 {
			break
		}
		part := strings.TrimSuffix(component, "/")
		slash := component[len(part):]
		var next []string
		for _, parent := range names {
			candidates := []string{part}
			if strings.ContainsAny(part, `\*?[`) {
				candidates = r.matchEntries(dir+parent, part)
			}
			for _, name := range candidates {
				if _, err := os.Lstat(dir + parent + name + slash); err == nil {
					next = append(next, parent+name+slash)
				}
			}
			r.budget.entries += len(candidates)
			if r.budget.entries > maxEntries || len(next) > maxValues {
				return nil, false
			}
		}
		names = next
	}
	return names, true
}

// matchEntries returns the names in dir that a pattern without slashes may match.
func (r *fileResolver) matchEntries(dir, pattern string) (names []string) {
	// Before version 5.2, bash lets .* match the parent directory.
	if pattern[0] == '.' && !strings.HasPrefix(pattern, ".[!.]") && !strings.HasPrefix(pattern, ".[^.]") && mayMatch(pattern, "..") {
		names = append(names, "..")
	}
	for _, entry := range r.readDir(dir) {
		if name := entry.Name(); (name[0] != '.' || pattern[0] == '.') && mayMatch(pattern, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// mayMatch reports whether a pattern may match a name. It errs towards a match where the
// locale decides: in brackets, and in what counts as one character.
func mayMatch(pattern, name string) bool {
	if open := strings.Index(pattern, "["); open >= 0 {
		last := max(strings.LastIndex(pattern, "]"), strings.LastIndex(pattern, "["))
		pattern = strings.TrimRight(pattern[:open], `\`) + "*" + pattern[last+1:]
	}
	if utf8.RuneCountInString(name) != len(name) {
		pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, `\?`, "*"), "?", "*")
	}
	matched, err := path.Match(pattern, name)
	return matched || err != nil
}

// readDir lists a directory. It stops one entry past the budget, so that its callers find the budget exceeded.
func (r *fileResolver) readDir(dir string) []fs.DirEntry {
	if r.budget.entries > maxEntries {
		return nil
	}
	f, err := os.Open(dir + "/") // the slash keeps a named pipe from being opened
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(maxEntries - r.budget.entries + 1)
	r.budget.entries += len(entries) + 1
	return entries
}
