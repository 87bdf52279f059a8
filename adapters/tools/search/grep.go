package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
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
	Pattern string `json:"pattern" also:"regex"`
	Path    string `json:"path,omitempty" also:"dir_path,directory,file_path" jsonschema:"File or folder to search"`
	Glob    string `json:"glob,omitempty" also:"include,include_pattern" jsonschema:"Only files like *.{ts,tsx}; a leading ! excludes"`
	Type    string `json:"type,omitempty" jsonschema:"Only this language, such as go or py"`

	OutputMode outputMode `json:"output_mode,omitempty" enum:"content,files_with_matches,count"`

	IgnoreCase bool  `json:"-i,omitempty" also:"ignore_case,case_insensitive" jsonschema:"Ignore case"`
	Numbers    *bool `json:"-n,omitempty" jsonschema:"Line numbers; default true"`
	After      *int  `json:"-A,omitempty" also:"after" jsonschema:"Lines after each match"`
	Before     *int  `json:"-B,omitempty" also:"before" jsonschema:"Lines before"`
	Around     *int  `json:"-C,omitempty" jsonschema:"Lines before and after"`
	Multiline  bool  `json:"multiline,omitempty" jsonschema:"Matches may span lines, and . matches a newline"`
	HeadLimit  int   `json:"head_limit,omitempty" also:"limit,max_results,total_max_matches" jsonschema:"Most lines of output"`
	Offset     int   `json:"offset,omitempty" jsonschema:"Lines of output to skip"`

	// Context is a field of its own, since Claude Code's Grep takes it beside -C.
	Context       *int  `json:"context,omitempty" unlisted:"true"`
	OnlyMatching  bool  `json:"-o,omitempty" unlisted:"true"`
	Literal       bool  `json:"literal,omitempty" also:"fixed_strings" unlisted:"true"`
	CaseSensitive *bool `json:"case_sensitive,omitempty" unlisted:"true"`
	NamesOnly     *bool `json:"names_only,omitempty" unlisted:"true"`
	NoIgnore      bool  `json:"no_ignore,omitempty" unlisted:"true"`
}

// mode returns the output that the input asks for, or "" if nothing in it says.
func (in grepInput) mode() outputMode {
	switch {
	case in.OutputMode != "":
		return in.OutputMode
	case in.NamesOnly != nil && *in.NamesOnly:
		return modeFiles
	case cmp.Or(in.After, in.Before, in.Around, in.Context) != nil, in.Numbers != nil, in.NamesOnly != nil, in.OnlyMatching:
		return modeContent
	}
	return ""
}

func grepTool(indexes *indexpool.Pool) tool.Tool {
	t := tool.New(api.ToolSpec{
		Name: "Grep",
		Description: "Searches files for a regular expression (RE2: no lookaround or backreferences). " +
			"It lists the files that match. To see the lines and save a Read, set output_mode to content, or give -C. " +
			"Skips binary files and what git ignores, unless path leads into it.",
	}, func(env *tool.Env, in grepInput) (tool.Call, error) { return prepareGrep(indexes, env, in) })
	t.Family = "Read"
	t.Aliases = []string{"grep_search", "grep_files", "search_file_content", "ripgrep"}
	return t
}

// query is what Grep looks for and how it shows it. It never changes.
type query struct {
	paging
	env            *tool.Env
	root           string
	filter         filter
	includeIgnored bool
	expr           *expression
	mode           outputMode
	numbers        bool
	// onlyMatching shows each match on a line of its own, without the rest of its line.
	onlyMatching  bool
	before, after int
}

func prepareGrep(indexes *indexpool.Pool, env *tool.Env, in grepInput) (tool.Call, error) {
	q := query{
		paging:         paging{offset: in.Offset, limit: in.HeadLimit},
		env:            env,
		includeIgnored: in.NoIgnore,
		mode:           in.mode(),
		numbers:        !isFalse(in.Numbers),
	}
	around := cmp.Or(in.Context, in.Around, new(int))
	before := *cmp.Or(in.Before, around)
	after := *cmp.Or(in.After, around)
	if min(before, after, *around) < 0 {
		return tool.Call{}, errors.New("-A, -B and -C cannot be negative")
	}
	q.onlyMatching = q.mode == modeContent && in.OnlyMatching
	if q.mode == modeContent && !q.onlyMatching {
		// No result has room for more lines than bytes.
		q.before = min(before, env.OutputLimit)
		q.after = min(after, env.OutputLimit)
	}
	err := q.check()
	if err != nil {
		return tool.Call{}, err
	}
	if in.Literal {
		in.Pattern = regexp.QuoteMeta(in.Pattern)
	}
	q.expr, err = compile(in.Pattern, in.IgnoreCase || isFalse(in.CaseSensitive), in.Multiline)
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
	run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		return grep(ctx, q, indexFor(indexes, env, q.root))
	}
	return tool.Call{Effects: tool.Effects{Reads: []string{q.root}}, Run: run}, nil
}

func grep(ctx context.Context, q query, indexed *indexpool.Workspace) (tool.Result, error) {
	out := newReport(q.env, q.paging)
	if out.hidden.hides(q.root) {
		return tool.Result{Text: hiddenRoot}, nil
	}
	info, err := statRoot(ctx, q.env, q.root)
	if err != nil {
		return tool.Result{}, err
	}
	w := newWalker(out, q.filter.keep)
	w.wantsLinkTarget = q.filter.keep
	w.includeIgnored = q.includeIgnored
	w.indexed = indexed
	paths := func(ctx context.Context) iter.Seq[string] { return w.files(ctx, q.env.Workspace, q.root) }
	if !info.IsDir() {
		if err := q.checkNamedFile(); err != nil {
			return tool.Result{}, err
		}
		paths = func(context.Context) iter.Seq[string] { return slices.Values([]string{q.root}) }
		q.mode = cmp.Or(q.mode, modeContent) // the model knows this file's name already
	}
	q.mode = cmp.Or(q.mode, modeFiles)
	filters := indexed.Filters().Begin(q.expr.trigrams, indexed.Listings())
	defer filters.End()
	found := q.searchAll(ctx, paths, filters, out)
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	ifEmpty := "No matches."
	if found.searched == 0 && (q.filter.include != nil || q.filter.ofType != nil) {
		ifEmpty = "No matches: no file fits glob or type, so none was searched."
	}
	total := plural(found.files, "file")
	if q.mode != modeFiles {
		total = plural(found.matches, "match") + " in " + total
	}
	return out.result(ifEmpty, total), nil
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
