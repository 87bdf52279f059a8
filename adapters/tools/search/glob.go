package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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
	Path    string `json:"path"`
}

func globTool() tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Glob",
		Description: "Lists the files whose path matches a pattern such as **/*.go or src/*.{ts,tsx}, sorted by path. " +
			"* stays within one directory; ** spans any number. Skips .git and what git ignores, unless path leads into it.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"pattern":{"type":"string"},` +
			`"path":{"type":"string","description":"Directory to start from; default: the working directory"}` +
			`},"required":["pattern"]}`),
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
	widened := orLiterally(pattern)
	if checkGlob(widened) == nil {
		pattern = widened
	}
	if pattern == "" || strings.HasSuffix(pattern, "/") {
		return tool.Call{}, fmt.Errorf("the pattern %q names directories, but Glob lists files; end it with * or **", in.Pattern)
	}
	if slices.Contains(strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune("/{,}", r) }), "..") {
		return tool.Call{}, fmt.Errorf(`in the pattern %q, ".." may only lead to the directory to start from; give that as path`, in.Pattern)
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
			if out.screen.hides(root) {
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

// bracketed matches what may be a name as it stands: {x} with no alternatives, or a whole part such as [id].
var bracketed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{[\pL\pN_. -]+\}\}|\{[\pL\pN_. -]+\}|^\[+[\pL\pN_.-]+\]+$`)
})

// orLiterally makes a pattern also match the names that really have such brackets.
func orLiterally(pattern string) string {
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
	anyDepth, depth := strings.Contains(pattern, "**"), strings.Count(pattern, "/")
	pattern = disk.PlainPattern(pattern)
	w := newWalker(out, func(e entry) bool {
		path := disk.PlainName(below(root, e.path))
		if e.kind.IsDir() {
			return (anyDepth || strings.Count(path, "/") < depth) && mayLeadToMatch(pattern, path)
		}
		return doublestar.MatchUnvalidated(pattern, path)
	})
	w.wouldFollow = func(target entry) bool { return target.kind.IsDir() && w.keep(target) }
	for path := range w.files(ctx, env.Workspace, root) {
		if !out.add(printable(below(env.Dir, path))) {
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

// mayLeadToMatch reports false if the plain start of pattern rules out all below dir.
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

// checkGlob refuses a malformed pattern, and one whose alternatives multiply so
// that matching a single name would take too long.
func checkGlob(pattern string) error {
	const maxCombinations = 1024
	if pattern == "" {
		return errors.New("the pattern is empty; **/* matches every file")
	}
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`the glob %q is malformed; close each [ and {, or put \ before it`, pattern)
	}
	combinations := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if combinations *= strings.Count(group, ",") + 1; combinations > maxCombinations {
			return fmt.Errorf("the glob has over %d combinations of {} alternatives; use fewer", maxCombinations)
		}
	}
	return nil
}

func statRoot(root string) (fs.FileInfo, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("cannot search %s: %w", root, errors.Unwrap(err))
	}
	return info, nil
}
