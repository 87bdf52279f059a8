package search

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// filter selects the files that Grep searches, by its glob and type.
type filter struct {
	root, dir        string
	include, exclude []string
	ofType           []string // globs for the names of the chosen type's files
}

func newFilter(root, dir, globs, fileType string) (filter, error) {
	f := filter{root: disk.PlainName(root), dir: disk.PlainName(dir)}
	list := splitGlobs(globs)
	for _, glob := range list {
		glob, negated := strings.CutPrefix(glob, "!")
		if err := checkGlob(glob); err != nil {
			return f, err
		}
		glob = disk.PlainPattern(glob)
		if negated {
			f.exclude = append(f.exclude, strings.TrimSuffix(glob, "/"))
		} else {
			f.include = append(f.include, glob)
		}
	}
	if len(list) > 1 && f.exclude == nil && checkGlob(globs) == nil {
		f.include = append(f.include, disk.PlainPattern(globs)) // it may be one path with spaces in it
	}
	if fileType == "" {
		return f, nil
	}
	types := fileTypes()
	for names, patterns := range types {
		if slices.Contains(strings.Split(names, "/"), strings.ToLower(fileType)) {
			f.ofType = strings.Fields(patterns)
			return f, nil
		}
	}
	return f, fmt.Errorf("unknown type %q; use glob, or one of: %s", fileType, strings.Join(slices.Sorted(maps.Keys(types)), ", "))
}

// splitGlobs splits a list at the commas and spaces outside of brackets.
func splitGlobs(list string) []string {
	var globs []string
	depth := 0 // of brackets
	start := 0 // of the current glob
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth <= 0 && (c == ',' || c == ' '):
			globs = append(globs, list[start:i])
			start = i + 1
		}
	}
	return slices.DeleteFunc(append(globs, list[start:]), func(glob string) bool { return glob == "" })
}

// keep reports whether to search a file, or to enter a directory.
func (f filter) keep(e entry) bool {
	switch {
	case f.anyMatches(f.exclude, e.path):
		return false
	case e.kind.IsDir():
		return true
	}
	return e.kind.IsRegular() &&
		(f.include == nil || f.anyMatches(f.include, e.path)) &&
		(f.ofType == nil || f.anyMatches(f.ofType, e.path))
}

// anyMatches reports whether one of the globs matches a path. A glob without a slash is matched
// against the name. Any other glob is matched against the path: absolute, relative to the
// root, or relative to the session's directory.
func (f filter) anyMatches(globs []string, path string) bool {
	if len(globs) == 0 {
		return false
	}
	path = disk.PlainName(path)
	return slices.ContainsFunc(globs, func(glob string) bool {
		switch {
		case !strings.Contains(glob, "/"):
			return doublestar.MatchUnvalidated(glob, filepath.Base(path))
		case glob[0] == '/':
			return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob[1:], relativeTo(f.root, path))
		}
		glob = strings.TrimPrefix(glob, "./")
		return doublestar.MatchUnvalidated(glob, relativeTo(f.root, path)) || doublestar.MatchUnvalidated(glob, relativeTo(f.dir, path))
	})
}

// fileTypes maps the names of each type to patterns for its files.
func fileTypes() map[string]string {
	return map[string]string{
		"c":              "*.c *.h",
		"clojure":        "*.clj *.cljc *.cljs",
		"cmake":          "*.cmake CMakeLists.txt",
		"cpp":            "*.cpp *.cc *.cxx *.hpp *.hh *.hxx *.h *.inl",
		"cs/csharp":      "*.cs",
		"css":            "*.css *.scss",
		"csv":            "*.csv",
		"dart":           "*.dart",
		"docker":         "*Dockerfile*",
		"elixir":         "*.ex *.exs *.eex *.heex",
		"erlang":         "*.erl *.hrl",
		"go":             "*.go",
		"graphql":        "*.graphql *.gql",
		"haskell":        "*.hs *.lhs",
		"html":           "*.html *.htm",
		"java":           "*.java",
		"js/javascript":  "*.js *.jsx *.mjs *.cjs *.vue",
		"json":           "*.json",
		"jsx":            "*.jsx",
		"julia":          "*.jl",
		"kotlin":         "*.kt *.kts",
		"lua":            "*.lua",
		"make":           "[Mm]akefile GNUmakefile *.mk",
		"md/markdown":    "*.md *.mdx *.markdown",
		"nix":            "*.nix",
		"objc":           "*.m *.h",
		"ocaml":          "*.ml *.mli",
		"perl":           "*.pl *.pm *.t",
		"php":            "*.php *.phtml",
		"proto/protobuf": "*.proto",
		"py/python":      "*.py *.pyi",
		"r":              "*.r *.R *.Rmd",
		"rb/ruby":        "*.rb *.rake *.gemspec Gemfile Rakefile",
		"rs/rust":        "*.rs",
		"rst":            "*.rst",
		"scala":          "*.scala *.sbt",
		"sh/bash/shell":  "*.sh *.bash *.zsh .bashrc .zshrc .profile",
		"sql":            "*.sql",
		"svelte":         "*.svelte",
		"swift":          "*.swift",
		"tf/terraform":   "*.tf *.tfvars",
		"toml":           "*.toml",
		"ts/typescript":  "*.ts *.tsx *.mts *.cts",
		"tsx":            "*.tsx",
		"txt":            "*.txt",
		"vue":            "*.vue",
		"xml":            "*.xml *.xsd *.xsl",
		"yaml/yml":       "*.yaml *.yml",
		"zig":            "*.zig",
	}
}
