package instructions

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxGlobSize     = 256
	maxAlternatives = 256
)

// rule is a file of instructions that applies only once a file that matches its globs is read or changed.
type rule struct {
	File
	from  origin
	globs []string
}

// addRuleFolder takes the Markdown files at any depth below dir, sorted by name.
func (s *search) addRuleFolder(dir string, from origin) {
	names, err := list(dir, maxSteps+1)
	if err != nil {
		if !isMissing(err) {
			s.problem("%s was left out: %v; repair or remove it", dir, err)
		}
		return
	}
	resolved := resolveFolder(dir)
	if s.visited[resolved] {
		return
	}
	s.visited[resolved] = true
	slices.Sort(names)
	for _, name := range names {
		path := filepath.Join(dir, name)
		switch {
		case !s.countSteps(1, dir):
			return
		case strings.HasPrefix(name, "."): // such as .git, and what editors and macOS leave behind
		case strings.EqualFold(filepath.Ext(name), ".md"):
			s.addRuleFile(path, from)
		default:
			s.addRuleFolder(path, from)
		}
	}
}

func (s *search) addRuleFile(path string, from origin) {
	resolved, content, ok := s.readLinked(path, from)
	if !ok {
		return
	}
	fields, body := frontmatter.Parse(content, "paths", "description")
	r := rule{File: File{resolved, body}, from: from}
	globs := fields.List("paths")
	if len(globs) == 0 {
		s.add(r.File, from)
		return
	}
	for _, glob := range globs {
		n := countAlternatives(glob)
		switch {
		case len(glob) > maxGlobSize || n > maxAlternatives:
			s.problem("%s: the path %.60q is too long or has too many {a,b} alternatives; simplify it", path, glob)
		case !s.countSteps(n, path):
			return
		case !doublestar.ValidatePattern(glob):
			s.problem("%s: the path %.60q is not a valid glob; close or escape its brackets", path, glob)
		default:
			r.globs = append(r.globs, glob)
		}
	}
	s.rules = append(s.rules, r)
}

// countAlternatives bounds how many patterns the {a,b} groups of a glob make. Matching tries each.
func countAlternatives(glob string) int {
	n := 1
	for group := range strings.SplitSeq(glob, "{") {
		n = min(n*(strings.Count(group, ",")+1), maxAlternatives+1)
	}
	return n
}

// addMatchingRules adds the rules that match path.
func (s *search) addMatchingRules(rules []rule, path string) {
	for _, r := range rules {
		if r.matches(path) {
			s.add(r.File, r.from)
		}
	}
}

// matches reads globs as .gitignore does: one without a slash applies at any
// depth, a folder stands for all in it, and "!" takes back an earlier match.
func (r rule) matches(path string) (matches bool) {
	if !tool.Within(path, r.from.base) {
		return false
	}
	relative := disk.PlainName(strings.TrimPrefix(path[len(r.from.base):], "/"))
	for _, glob := range r.globs {
		glob, negated := strings.CutPrefix(glob, "!")
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = disk.PlainPattern(strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"))
		if doublestar.MatchUnvalidated(glob, relative) || doublestar.MatchUnvalidated(glob+"/**", relative) {
			matches = !negated
		}
	}
	return matches
}
