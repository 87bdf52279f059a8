package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type globInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema:"Directory to start from; default: the working directory"`
}

func globTool() tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Glob",
		Description: "Lists the files whose path matches a pattern such as **/*.go or src/*.{ts,tsx}, sorted by path. " +
			"* stays within one directory; ** spans any number. Skips .git and what git ignores, unless path leads into it.",
	}, prepareGlob)
	t.Family = "Read"
	return t
}

func prepareGlob(env *tool.Env, in globInput) (tool.Call, error) {
	if err := checkGlob(in.Pattern); err != nil {
		return tool.Call{}, err
	}
	// The fixed start of the pattern, with any "/", "~" or "..", moves the root.
	fixed, pattern := doublestar.SplitPattern(in.Pattern)
	widened := withLiteralBrackets(pattern)
	if checkGlob(widened) == nil {
		pattern = widened
	}
	if pattern == "" || strings.HasSuffix(pattern, "/") {
		return tool.Call{}, fmt.Errorf("the pattern %q names directories, but Glob lists files; end it with * or **", in.Pattern)
	}
	names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune("/{,}", r) })
	if slices.Contains(names, "..") {
		return tool.Call{}, fmt.Errorf(`in the pattern %q, ".." may only lead to the directory to start from; give that as path`,
			in.Pattern)
	}
	start, err := resolve(env, env.Dir, in.Path)
	if err != nil {
		return tool.Call{}, err
	}
	root, err := resolve(env, start, fixed)
	if err != nil {
		return tool.Call{}, err
	}
	return tool.Call{
		Effects: tool.Effects{Reads: []string{root}},
		Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			out := newReport(env, 0)
			if out.hidden.hides(root) {
				return tool.Result{Text: hiddenRoot}, nil
			}
			info, err := statRoot(root)
			switch {
			case errors.Is(err, fs.ErrNotExist) && root != start:
				return tool.Result{Text: fmt.Sprintf("No files match: %s does not exist.", root)}, nil
			case err != nil:
				return tool.Result{}, err
			case !info.IsDir():
				return tool.Result{}, fmt.Errorf("%s is not a directory", root)
			}
			return glob(ctx, env, root, pattern, out)
		},
	}, nil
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

func glob(ctx context.Context, env *tool.Env, root, pattern string, out *report) (tool.Result, error) {
	anyDepth := strings.Contains(pattern, "**")
	depth := strings.Count(pattern, "/")
	pattern = disk.PlainPattern(pattern)
	w := newWalker(out, func(e entry) bool {
		path := disk.PlainName(relativeTo(root, e.path))
		if e.kind.IsDir() {
			return (anyDepth || strings.Count(path, "/") < depth) && mayLeadToMatch(pattern, path)
		}
		return doublestar.MatchUnvalidated(pattern, path)
	})
	w.wantsLinkTarget = func(target entry) bool { return target.kind.IsDir() && w.keep(target) }
	for path := range w.files(ctx, env.Workspace, root) {
		if !out.add(printable(relativeTo(env.Dir, path))) {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	if !anyDepth {
		return out.result("No files match. Use **/ to look at any depth."), nil
	}
	return out.result("No files match."), nil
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
