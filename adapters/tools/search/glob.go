package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type globInput struct {
	Pattern string `json:"pattern" also:"glob_pattern"`
	Path    string `json:"path,omitempty" also:"dir_path,directory,target_directory" jsonschema:"Folder to start from"`

	Offset           int   `json:"offset,omitempty" unlisted:"true"`
	HeadLimit        int   `json:"head_limit,omitempty" also:"limit" unlisted:"true"`
	CaseSensitive    *bool `json:"case_sensitive,omitempty" unlisted:"true"`
	RespectGitIgnore *bool `json:"respect_git_ignore,omitempty" unlisted:"true"`
}

func globTool(indexes *indexpool.Pool) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Glob",
		Description: "Finds files and folders by a pattern such as **/*.go or src/*.{ts,tsx}. " +
			"* stays within one folder, and ** spans any number. Folders end in /. Skips what git ignores, unless path leads into it.",
	}, func(env *tool.Env, in globInput) (tool.Call, error) { return prepareGlob(indexes, env, in) })
	t.Family = "Read"
	t.Aliases = []string{"find_files", "glob_file_search"}
	return t
}

// isFalse reports whether an option that is on by default was turned off.
func isFalse(option *bool) bool { return option != nil && !*option }

// pathQuery is what Glob looks for.
type pathQuery struct {
	paging
	env     *tool.Env
	indexes *indexpool.Pool
	// start is the directory that path names. root is where the fixed start of the pattern leads from there.
	start, root string
	// pattern is relative to root.
	pattern                              string
	onlyDirs, ignoreCase, includeIgnored bool
}

func prepareGlob(indexes *indexpool.Pool, env *tool.Env, in globInput) (tool.Call, error) {
	q := &pathQuery{
		paging:         paging{offset: in.Offset, limit: in.HeadLimit},
		env:            env,
		indexes:        indexes,
		ignoreCase:     isFalse(in.CaseSensitive),
		includeIgnored: isFalse(in.RespectGitIgnore),
	}
	err := cmp.Or(checkGlob(in.Pattern), q.check())
	if err != nil {
		return tool.Call{}, err
	}
	// The fixed start of the pattern, with any "/", "~" or "..", moves the root.
	fixed, pattern := doublestar.SplitPattern(in.Pattern)
	pattern, q.onlyDirs = strings.CutSuffix(cmp.Or(pattern, "*"), "/")
	q.pattern = withLiteralBrackets(pattern)
	if checkGlob(q.pattern) != nil {
		q.pattern = pattern
	}
	names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune("/{,}", r) })
	if slices.Contains(names, "..") {
		return tool.Call{}, fmt.Errorf(`in the pattern %q, ".." may only lead to the directory to start from; give that as path`,
			in.Pattern)
	}
	q.start, err = resolve(env, env.Dir, in.Path)
	if err != nil {
		return tool.Call{}, err
	}
	q.root, err = resolve(env, q.start, fixed)
	if err != nil {
		return tool.Call{}, err
	}
	return tool.Call{Effects: tool.Effects{Reads: []string{q.root}}, Run: q.run}, nil
}

func (q *pathQuery) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	out := newReport(q.env, q.paging)
	if out.hidden.hides(q.root) {
		return tool.Result{Text: hiddenRoot}, nil
	}
	info, err := statRoot(ctx, q.env, q.root)
	switch {
	case errors.Is(err, fs.ErrNotExist) && q.root != q.start:
		return tool.Result{Text: "No files match: " + err.Error()}, nil
	case err != nil:
		return tool.Result{}, err
	case !info.IsDir():
		return tool.Result{}, fmt.Errorf("%s is not a directory", q.root)
	}
	found := 0
	for path := range q.walker(out).files(ctx, q.env.Workspace, q.root) {
		found++
		if !out.add(printable(relativeTo(q.env.Dir, path))) && found >= out.lines+maxCountedFiles {
			out.unfinished = true
			break
		}
	}
	ifEmpty := "No files match."
	if !strings.Contains(q.pattern, "**") {
		ifEmpty += " Use **/ to look at any depth."
	}
	return out.result(ifEmpty, plural(int64(found), "path")), ctx.Err()
}

// walker returns a walker that reports what the pattern matches.
func (q *pathQuery) walker(out *report) *walker {
	fold := func(text string) string { return text }
	if q.ignoreCase {
		fold = strings.ToLower
	}
	pathOf := func(e entry) string { return fold(disk.PlainName(relativeTo(q.root, e.path))) }
	pattern := fold(disk.PlainPattern(q.pattern))
	anyDepth := strings.Contains(pattern, "**")
	depth := strings.Count(q.pattern, "/")
	w := newWalker(out, func(e entry) bool {
		if e.kind.IsDir() && strings.HasPrefix(pattern, "**") {
			return true
		}
		path := pathOf(e)
		if e.kind.IsDir() {
			return (anyDepth || strings.Count(path, "/") < depth) && mayLeadToMatch(pattern, path)
		}
		return !q.onlyDirs && doublestar.MatchUnvalidated(pattern, path)
	})
	w.mayKeep = nameCheck(pattern, fold)
	// A list of all the files in a tree names their directories already.
	wholeTree := strings.HasSuffix(pattern, "**") || strings.HasSuffix(pattern, "**/*")
	if q.onlyDirs || !wholeTree {
		w.listsDir = func(e entry) bool {
			return w.mayKeep(filepath.Base(e.path)) && doublestar.MatchUnvalidated(pattern, pathOf(e))
		}
	}
	w.wantsLinkTarget = func(target entry) bool {
		return target.kind.IsDir() && (q.onlyDirs && w.listsDir(target) || w.keep(target))
	}
	w.includeIgnored = q.includeIgnored
	w.indexed = indexFor(q.indexes, q.env, q.root)
	return w
}

// nameCheck returns a quick test that the last name of every matching path passes: that it ends as the pattern does.
// fold is what the pattern has been through.
func nameCheck(pattern string, fold func(string) string) func(name string) bool {
	const special = `*?[]{}\/`
	endings := []string{pattern[strings.LastIndexAny(pattern, special)+1:]}
	start := strings.LastIndexByte(pattern, '{')
	choices, endsInChoice := strings.CutSuffix(pattern[start+1:], "}")
	if start >= 0 && endsInChoice && !strings.ContainsAny(choices, special) && !strings.ContainsAny(pattern, `\[`) {
		endings = strings.Split(choices, ",")
	}
	return func(name string) bool {
		name = fold(disk.PlainName(name))
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
}

// bracketed matches brackets that may be part of a real name: {{x}}, {x} with no
// alternatives, or a whole name such as [id].
var bracketed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{[\pL\pN_. -]+\}\}|\{[\pL\pN_. -]+\}|^\[+[\pL\pN_.-]+\]+$`)
})

// withLiteralBrackets makes a pattern also match the names that really have such brackets.
func withLiteralBrackets(pattern string) string {
	escape := strings.NewReplacer("{", `\{`, "}", `\}`, "[", `\[`, "]", `\]`)
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if !strings.Contains(part, `\`) {
			parts[i] = bracketed().ReplaceAllStringFunc(part, func(text string) string {
				if strings.HasPrefix(text, "{{") { // disk.PlainPattern widens this, and needs it whole
					return text
				}
				return "{" + text + "," + escape.Replace(text) + "}"
			})
		}
	}
	return strings.Join(parts, "/")
}

// mayLeadToMatch reports false if the start of pattern rules out everything below dir.
func mayLeadToMatch(pattern, dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		var part string
		part, pattern, _ = strings.Cut(pattern, "/")
		if strings.Contains(part, "**") || !doublestar.ValidatePattern(part) || strings.Contains(part, "[") {
			return true // the part may span a slash
		}
		if !doublestar.MatchUnvalidated(part, name) {
			return false
		}
	}
	return true
}
