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
	Pattern    string     `json:"pattern"`
	Path       string     `json:"path"`
	Glob       string     `json:"glob"`
	Type       string     `json:"type"`
	OutputMode outputMode `json:"output_mode"`
	IgnoreCase bool       `json:"-i"`
	Numbers    *bool      `json:"-n"`
	After      *int       `json:"-A"`
	Before     *int       `json:"-B"`
	Context    int        `json:"-C"`
	Multiline  bool       `json:"multiline"`
	HeadLimit  int        `json:"head_limit"`
}

func grepTool() tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Grep",
		Description: "Searches the lines of files for a regular expression (RE2: no lookaround or backreferences). " +
			"Results are sorted by path. Skips binary files, links, .git and what git ignores, unless path leads into it.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"pattern":{"type":"string"},` +
			`"path":{"type":"string","description":"File or directory; default: the working directory"},` +
			`"glob":{"type":"string","description":"Only these files, such as *.{ts,tsx} or src/**; a leading ! excludes"},` +
			`"type":{"type":"string","description":"Only this language, such as go, py, js, rust"},` +
			`"output_mode":{"type":"string","enum":["content","files_with_matches","count"],` +
			`"description":"Default: files_with_matches. -n, -A, -B and -C need content"},` +
			`"-i":{"type":"boolean","description":"Ignore case"},` +
			`"-n":{"type":"boolean","description":"Line numbers; default true"},` +
			`"-A":{"type":"integer","description":"Lines after each match"},` +
			`"-B":{"type":"integer","description":"Lines before"},` +
			`"-C":{"type":"integer","description":"Lines before and after"},` +
			`"multiline":{"type":"boolean","description":"Matches may span lines, and . matches a newline"},` +
			`"head_limit":{"type":"integer","description":"Most lines of output"}` +
			`},"required":["pattern"]}`),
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

func prepareGrep(env *tool.Env, in grepInput) (call tool.Call, err error) {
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
		return call, errors.New("-A, -B, -C and head_limit cannot be negative")
	}
	if q.mode != modeContent {
		q.before, q.after = 0, 0
	}
	if q.expr, err = compile(in.Pattern, in.IgnoreCase, in.Multiline); err != nil {
		return call, err
	}
	if q.root, err = resolve(env, env.Dir, in.Path); err != nil {
		return call, err
	}
	if q.filter, err = newFilter(q.root, env.Dir, in.Glob, in.Type); err != nil {
		return call, err
	}
	return tool.Call{Effects: tool.Effects{Reads: []string{q.root}}, Run: q.run}, nil
}

func (q *query) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	out := newReport(q.env, q.headLimit)
	if out.screen.hides(q.root) {
		return tool.Result{Text: hiddenRoot}, nil
	}
	info, err := statRoot(q.root)
	if err != nil {
		return tool.Result{}, err
	}
	w := newWalker(out, q.filter.keep)
	w.wouldFollow = q.filter.keep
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

// checkNamedFile says why a file would be skipped that was asked for by name.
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
