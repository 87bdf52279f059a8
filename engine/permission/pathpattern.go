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
	name       string
	flat, fold bool
	plainName  func(string) string
}

const metacharacters = `*?[{`

// compilePath reads a rule's pattern as .gitignore would. Where one can be read
// in two ways, a rule that restricts takes both, and one that allows the narrower.
func (p Places) compilePath(r *Rule) *pathPattern {
	pattern := &pathPattern{flat: r.flat, fold: r.restricts() && runtime.GOOS == "darwin"}
	spec, roots, followLinks := r.spec, []string{p.Cwd}, r.restricts()
	if len(spec) > 2 {
		spec = strings.TrimSuffix(spec, "/")
	}
	switch {
	case strings.HasPrefix(spec, "//") || r.flat && strings.ContainsAny(spec[:1], "/*"):
		roots, followLinks = []string{"/"}, true
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		spec, roots, followLinks = spec[1:], p.Homes, true
	case strings.HasPrefix(spec, "/") || r.flat:
		if roots = []string{p.Workspace}; r.restricts() && !r.flat && len(spec) > 1 {
			roots = append(roots, "/") // it is a common slip for //
		}
	case r.restricts() && (!strings.Contains(spec, "/") || strings.HasPrefix(spec, "**/")) && spec != ".":
		pattern.name = strings.TrimPrefix(spec, "**/")
		fallthrough
	case r.restricts():
		roots = append(roots, p.Workspace)
	case !strings.Contains(spec, "/") && spec != ".":
		spec, roots = "**/"+spec, []string{p.Workspace}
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
		if pattern.bases = append(pattern.bases, base); followLinks {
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
			plain, i = append(plain, pattern[i+1]), i+1
		case strings.IndexByte(metacharacters, c) >= 0:
			return string(plain[:done]), pattern[start:]
		case c == '/':
			plain, done, start = append(plain, c), len(plain), i+1
		default:
			plain = append(plain, c)
		}
	}
	return string(plain), ""
}

func (p *pathPattern) cased(text string) string {
	if p.plainName != nil {
		text = p.plainName(text)
	}
	if p.fold {
		return strings.ToLower(text)
	}
	return text
}

func (p *pathPattern) matches(path string) bool {
	path = p.cased(path)
	if p.name != "" && globMatches("**/"+p.cased(p.name), path[1:]) {
		return true
	}
	return slices.ContainsFunc(p.bases, func(base string) bool {
		if base = p.cased(base); !tool.Within(path, base) {
			return false
		}
		below, rest := strings.TrimPrefix(path[len(base):], "/"), p.cased(p.rest)
		if p.flat && rest != "" {
			return flatMatches(rest, below) || rest[0] == '*' && flatMatches(rest, "/"+below)
		}
		return rest == "" || below != "" && globMatches(rest, below)
	})
}

// flatMatches hides the slashes from the glob, so that its * crosses them. A
// directory matches with a slash at its end too.
func flatMatches(pattern, path string) bool {
	pattern, path = strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(path, "/", "\x00")+"\x00"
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
