package permission

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/engine/tool"
)

// pathPattern matches a resolved path if it matches that or a directory above it.
type pathPattern struct {
	// bases are the directories or files that the pattern's literal start names,
	// and rest is what must follow.
	bases []string
	rest  string
	// name, if set, also matches at any depth, anywhere.
	name string
	// flat lets * cross slashes, and fold ignores letter case.
	flat, fold bool
	plainName  func(string) string
}

const metacharacters = `*?[{`

// compilePath reads a rule's pattern as .gitignore would. Where one can be read
// in two ways, a rule that restricts takes both, and one that allows the narrower.
func (p Places) compilePath(r *Rule) *pathPattern {
	pattern := &pathPattern{flat: r.flat, fold: r.restricts() && runtime.GOOS == "darwin"}
	spec := r.spec
	roots := []string{p.Cwd}
	followLinks := r.restricts()
	if len(spec) > 2 {
		spec = strings.TrimSuffix(spec, "/")
	}
	switch {
	case strings.HasPrefix(spec, "//") || r.flat && strings.ContainsAny(spec[:1], "/*"):
		roots = []string{"/"}
		followLinks = true
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		spec = spec[1:]
		roots = p.Homes
		followLinks = true
	case strings.HasPrefix(spec, "/") || r.flat:
		roots = []string{p.Workspace}
		if r.restricts() && !r.flat && len(spec) > 1 {
			roots = append(roots, "/") // it is a common slip for //
		}
	case r.restricts() && (!strings.Contains(spec, "/") || strings.HasPrefix(spec, "**/")) && spec != ".":
		pattern.name = strings.TrimPrefix(spec, "**/")
		fallthrough
	case r.restricts():
		roots = append(roots, p.Workspace)
	case !strings.Contains(spec, "/") && spec != ".":
		spec = "**/" + spec
		roots = []string{p.Workspace}
	}
	if r.Below != "" && (roots[0] == p.Workspace || roots[0] == p.Cwd) {
		if !r.restricts() {
			roots = nil
		}
		roots = append(slices.Clip(roots), filepath.Join(p.Workspace, r.Below))
	}
	literal, rest := splitLiteral(strings.TrimLeft(spec, "/"))
	if rest != "**" && (!r.flat || rest != "*") {
		pattern.rest = rest
	}
	for _, root := range roots {
		base := filepath.Join(root, literal)
		pattern.bases = append(pattern.bases, base)
		if followLinks {
			pattern.bases = append(pattern.bases, p.Resolve(base))
		}
	}
	if r.restricts() && p.Locate != nil {
		pattern.plainName = p.PlainName
		for _, base := range pattern.bases {
			pattern.bases = append(pattern.bases, p.Locate(base))
		}
	}
	pattern.bases = slices.Compact(pattern.bases)
	return pattern
}

// splitLiteral parts a pattern before its first element with a wildcard.
func splitLiteral(pattern string) (literal, rest string) {
	var plain []byte
	done, start := 0, 0 // how much of plain and of pattern is whole elements
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			plain = append(plain, pattern[i+1])
			i++
		case strings.IndexByte(metacharacters, c) >= 0:
			return string(plain[:done]), pattern[start:]
		case c == '/':
			done = len(plain)
			start = i + 1
			plain = append(plain, c)
		default:
			plain = append(plain, c)
		}
	}
	return string(plain), ""
}

func (p *pathPattern) normalise(text string) string {
	if p.plainName != nil {
		text = p.plainName(text)
	}
	if p.fold {
		return strings.ToLower(text)
	}
	return text
}

func (p *pathPattern) matches(path string) bool {
	path = p.normalise(path)
	if p.name != "" && globMatches("**/"+p.normalise(p.name), path[1:]) {
		return true
	}
	return slices.ContainsFunc(p.bases, func(base string) bool {
		base = p.normalise(base)
		if !tool.Within(path, base) {
			return false
		}
		below := strings.TrimPrefix(path[len(base):], "/")
		rest := p.normalise(p.rest)
		if p.flat && rest != "" {
			return flatMatches(rest, below) || rest[0] == '*' && flatMatches(rest, "/"+below)
		}
		return rest == "" || below != "" && globMatches(rest, below)
	})
}

// flatMatches hides the slashes from the glob, so that its * crosses them. A
// directory matches with a slash at its end too.
func flatMatches(pattern, path string) bool {
	pattern = strings.ReplaceAll(pattern, "/", "\x00")
	path = strings.ReplaceAll(path, "/", "\x00") + "\x00"
	return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"\x00*", path)
}

func globMatches(pattern, path string) bool {
	return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
}

// matchBelow looks for something inside a directory that matches, and returns it.
// Where that takes too long to tell, it returns the directory.
func (p *pathPattern) matchBelow(tree tool.Access, places Places) string {
	dir := tree.Path
	if p.name != "" {
		return places.Find(dir, tree.Named, p.matches)
	}
	for _, base := range p.bases {
		found := ""
		switch {
		case p.rest == "" && tree.Named == "" && tool.Within(base, dir) && places.Exists(base):
			found = base
		case tool.Within(base, dir):
			found = places.Find(base, tree.Named, p.matches)
		case p.rest != "" && tool.Within(dir, base):
			found = places.Find(dir, tree.Named, p.matches)
		}
		if found != "" {
			return found
		}
	}
	return ""
}

// ruleForPath returns the rule that allows just this use of a path. One inside
// the workspace holds in the repository's other worktrees too.
func (p Places) ruleForPath(access tool.Access) string {
	name, spec := read, "/"+access.Path
	if access.Use == tool.Write {
		name = edit
	}
	if inside, ok := strings.CutPrefix(access.Path, p.Workspace+"/"); ok {
		spec = "/" + inside
	}
	var escaped strings.Builder
	for _, r := range spec {
		if strings.ContainsRune(metacharacters+`\}] `, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return name + "(" + escaped.String() + ")"
}
