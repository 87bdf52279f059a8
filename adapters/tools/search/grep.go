package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type outputMode string

const (
	modeContent outputMode = "content"
	modeFiles   outputMode = "files_with_matches"
	modeCount   outputMode = "count"
)

type grepInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema:"File or directory; default: the working directory"`
	Glob    string `json:"glob,omitempty" jsonschema:"Only these files, such as *.{ts,tsx} or src/**; a leading ! excludes"`
	Type    string `json:"type,omitempty" jsonschema:"Only this language, such as go, py, js, rust"`

	OutputMode outputMode `json:"output_mode,omitempty" enum:"content,files_with_matches,count" jsonschema:"Default: files_with_matches. -n, -A, -B and -C need content"`

	IgnoreCase bool  `json:"-i,omitempty" jsonschema:"Ignore case"`
	Numbers    *bool `json:"-n,omitempty" jsonschema:"Line numbers; default true"`
	After      *int  `json:"-A,omitempty" jsonschema:"Lines after each match"`
	Before     *int  `json:"-B,omitempty" jsonschema:"Lines before"`
	Context    int   `json:"-C,omitempty" jsonschema:"Lines before and after"`
	Multiline  bool  `json:"multiline,omitempty" jsonschema:"Matches may span lines, and . matches a newline"`
	HeadLimit  int   `json:"head_limit,omitempty" jsonschema:"Most lines of output"`
}

func grepTool() tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Grep",
		Description: "Searches the lines of files for a regular expression (RE2: no lookaround or backreferences). " +
			"Results are sorted by path. Skips binary files, links, .git and what git ignores, unless path leads into it.",
	}, prepareGrep)
	t.Family = "Read"
	return t
}

// query is what Grep looks for and how it shows it. It never changes.
type query struct {
	env           *tool.Env
	root          string
	filter        filter
	expr          *expression
	mode          outputMode
	numbers       bool
	before, after int
	headLimit     int
}

func prepareGrep(env *tool.Env, in grepInput) (tool.Call, error) {
	q := &query{
		env:     env,
		mode:    cmp.Or(in.OutputMode, modeFiles),
		numbers: in.Numbers == nil || *in.Numbers,
		// No result has room for more lines than bytes.
		before:    min(*cmp.Or(in.Before, &in.Context), env.OutputLimit),
		after:     min(*cmp.Or(in.After, &in.Context), env.OutputLimit),
		headLimit: in.HeadLimit,
	}
	if min(q.before, q.after, in.Context, q.headLimit) < 0 {
		return tool.Call{}, errors.New("-A, -B, -C and head_limit cannot be negative")
	}
	if q.mode != modeContent {
		q.before, q.after = 0, 0
	}
	var err error
	q.expr, err = compile(in.Pattern, in.IgnoreCase, in.Multiline)
	if err != nil {
		return tool.Call{}, err
	}
	q.root, err = resolve(env, env.Dir, in.Path)
	if err != nil {
		return tool.Call{}, err
	}
	q.filter, err = newFilter(q.root, env.Dir, in.Glob, in.Type)
	if err != nil {
		return tool.Call{}, err
	}
	return tool.Call{Effects: tool.Effects{Reads: []string{q.root}}, Run: q.run}, nil
}

func (q *query) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	out := newReport(q.env, q.headLimit)
	if out.hidden.hides(q.root) {
		return tool.Result{Text: hiddenRoot}, nil
	}
	info, err := statRoot(q.root)
	if err != nil {
		return tool.Result{}, err
	}
	w := newWalker(out, q.filter.keep)
	w.wantsLinkTarget = q.filter.keep
	paths := func(ctx context.Context) iter.Seq[string] { return w.files(ctx, q.env.Workspace, q.root) }
	ifEmpty := "No matches."
	if !info.IsDir() {
		if err := q.checkNamedFile(); err != nil {
			return tool.Result{}, err
		}
		paths = func(context.Context) iter.Seq[string] { return slices.Values([]string{q.root}) }
	}
	searched := q.searchAll(ctx, paths, out)
	if searched == 0 && (q.filter.include != nil || q.filter.ofType != nil) {
		ifEmpty = "No matches: no file fits glob or type, so none was searched."
	}
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	return out.result(ifEmpty), nil
}

// checkNamedFile returns an error if the file that path names would be skipped, and says why.
func (q *query) checkNamedFile() error {
	file, info, err := disk.Open(q.root)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := disk.ReadUpTo(file, info.Size(), text.SniffSize)
	switch {
	case err != nil:
		return err
	case !text.IsReadable(head):
		return fmt.Errorf("%s is a binary file; search it with a shell command such as grep -a", q.root)
	case !q.filter.keep(entry{path: q.root}):
		return fmt.Errorf("glob or type excludes %s; leave them out to search it", q.root)
	}
	return nil
}
