package analysis

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// matchAll returns the names that a word with wildcards may give. A pattern
// that matches nothing stands for itself.
func (a *analyzer) matchAll(list []piece, unmatched value) value {
	patterns := a.product(list, func(p piece, text string) string {
		if p.quoted {
			return escapeWildcards(text)
		}
		return text
	})
	unknown := value{noOption: !slices.ContainsFunc(unmatched.texts, func(text string) bool { return hasAnyPrefix(text, "-", "*", "?", "[") })}
	if patterns == nil || a.state.has(oddGlobs) {
		return unknown
	}
	found := value{private: unmatched.private}
	for i, pattern := range patterns {
		if a.state.has(adrift) && !path.IsAbs(pattern) {
			return unknown
		}
		for _, dir := range a.state.dirs {
			names, ok := a.match(dir.real, pattern)
			if len(names) == 0 || strings.Contains(pattern, "[") {
				names = append(names, unmatched.texts[i])
			}
			if found.texts = append(found.texts, names...); !ok || len(found.texts) > maxValues {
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

func (a *analyzer) match(dir, pattern string) (names []string, ok bool) {
	if dir += "/"; path.IsAbs(pattern) {
		dir = ""
	}
	names = []string{""}
	for rest, more := pattern, true; more && len(names) > 0; {
		var part, slash string
		if part, rest, more = strings.Cut(rest, "/"); more {
			slash = "/"
		}
		var next []string
		for _, parent := range names {
			candidates := []string{part}
			if strings.ContainsAny(part, `\*?[`) {
				candidates = a.matchEntries(dir+parent, part)
			}
			for _, name := range candidates {
				if _, err := os.Lstat(dir + parent + name + slash); err == nil {
					next = append(next, parent+name+slash)
				}
			}
			if a.spent.entries += len(candidates); a.spent.entries > maxEntries || len(next) > maxValues {
				return nil, false
			}
		}
		names = next
	}
	return names, true
}

func (a *analyzer) matchEntries(dir, pattern string) (names []string) {
	// Before version 5.2, bash lets .* match the parent directory.
	if pattern[0] == '.' && !strings.HasPrefix(pattern, ".[!.]") && !strings.HasPrefix(pattern, ".[^.]") && mayMatch(pattern, "..") {
		names = append(names, "..")
	}
	for _, entry := range a.readDir(dir) {
		if name := entry.Name(); (name[0] != '.' || pattern[0] == '.') && mayMatch(pattern, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// mayMatch errs towards a match where the locale decides: in brackets, and in
// what one character is.
func mayMatch(pattern, name string) bool {
	if open := strings.Index(pattern, "["); open >= 0 {
		pattern = strings.TrimRight(pattern[:open], `\`) + "*" + pattern[max(open, strings.LastIndex(pattern, "]"), strings.LastIndex(pattern, "["))+1:]
	}
	if utf8.RuneCountInString(name) != len(name) {
		pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, `\?`, "*"), "?", "*")
	}
	matched, err := path.Match(pattern, name)
	return matched || err != nil
}

// readDir stops one entry past the limit, which its callers then find exceeded.
func (a *analyzer) readDir(dir string) []fs.DirEntry {
	if a.spent.entries > maxEntries {
		return nil
	}
	f, err := os.Open(dir + "/") // the slash keeps a named pipe from being opened
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(maxEntries - a.spent.entries + 1)
	a.spent.entries += len(entries) + 1
	return entries
}
