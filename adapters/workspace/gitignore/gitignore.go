// Package gitignore decides which paths git's ignore files exclude.
package gitignore

import (
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// Rules are the patterns in force in one directory. They never change, and nil
// ignores nothing.
type Rules struct {
	parent   *Rules
	base     string // the directory of the patterns, with a final slash
	text     string // of the ignore file
	patterns []pattern
}

// With returns r plus the patterns of an ignore file that applies to dir. The new
// patterns take precedence.
func (r *Rules) With(dir string, file []byte) *Rules {
	if len(file) == 0 {
		return r
	}
	var patterns []pattern
	for line := range strings.SplitSeq(string(text.StripBOM(file)), "\n") {
		if p, ok := parse(strings.TrimSuffix(line, "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	if len(patterns) == 0 {
		return r
	}
	return &Rules{parent: r, base: strings.TrimSuffix(dir, "/") + "/", text: string(file), patterns: patterns}
}

// Equal reports whether both were made from the same files in the same places.
func (r *Rules) Equal(other *Rules) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.base == other.base && r.text == other.text && r.parent.Equal(other.parent)
}

// Ignores reports whether the rules exclude path, which lies below each of their
// directories. Only path itself is judged: a walk does not enter an excluded
// directory, and so never asks about what is in it.
func (r *Rules) Ignores(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; r != nil; r = r.parent {
		for i := len(r.patterns) - 1; i >= 0; i-- {
			p := &r.patterns[i]
			if (isDir || !p.dirOnly) && p.matches(path[len(r.base):], name) {
				return !p.negated
			}
		}
	}
	return false
}
