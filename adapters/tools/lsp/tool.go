package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

const nothingFound = "Nothing was found."

// toolCall is one use of the LSP tool.
type toolCall struct {
	input
	operation operation
	session   *session
	env       *tool.Env
}

func (s *session) prepare(env *tool.Env, in input) (tool.Call, error) {
	operation, err := in.parse()
	if err != nil {
		return tool.Call{}, err
	}
	c := toolCall{input: in, operation: operation, session: s, env: env}
	all := definitions(s.settings())
	path, err := disk.Locate(env.Dir, env.Getenv("HOME"), cmp.Or(in.FilePath, env.Workspace))
	if err != nil {
		return tool.Call{}, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && in.searches {
		effects := tool.Effects{Reads: []string{env.Workspace}, AfterWrites: true}
		return linesCall(effects, func(ctx context.Context) ([]string, error) { return c.askAll(ctx, all) }), nil
	}
	d, err := choose(all, path)
	if err != nil {
		return tool.Call{}, err
	}
	effects := d.effects()
	effects.Reads = []string{path}
	effects.AfterWrites = true
	return linesCall(effects, func(ctx context.Context) ([]string, error) { return c.ask(ctx, d, path) }), nil
}

// effects returns the effects of talking to the server at all. A hardened server has none.
func (d definition) effects() tool.Effects {
	if d.harden != nil {
		return tool.Effects{}
	}
	return tool.Effects{ServedBy: fmt.Sprintf("%s (%s)", d.title(), strings.Join(d.Command, " ")), ClaimsReadOnly: true}
}

// linesCall returns a call whose result is the lines of answer.
func linesCall(effects tool.Effects, answer func(context.Context) ([]string, error)) tool.Call {
	return tool.Call{Effects: effects, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		lines, err := answer(ctx)
		if err == nil && len(lines) == 0 {
			lines = []string{nothingFound}
		}
		return tool.Result{Text: strings.Join(lines, "\n")}, err
	}}
}

// ask runs the operation on one server, for a file of that server's language.
func (c toolCall) ask(ctx context.Context, d definition, path string) ([]string, error) {
	if _, err := loadSource(path); err != nil {
		return nil, err // No server is started for a file that cannot be read.
	}
	v := view{dir: c.env.Dir, workspace: c.env.Workspace, hidden: c.env.Hidden}
	c.session.rememberView(v)
	pool := c.session.pool
	ctx, cancel := context.WithTimeoutCause(ctx, pool.limits.answer, errTimeout)
	defer cancel()
	var lines, caveats []string
	err := pool.withClient(ctx, c.env.Workspace, d, c.env, func(client *client) error {
		source, err := client.prepareFile(ctx, path)
		if err != nil {
			return inputError{err}
		}
		q := question{input: c.input, client: client, path: path, source: source, report: &report{view: v, server: d}}
		lines, err = c.operation(ctx, q)
		caveats = client.caveats()
		return err
	})
	if err != nil {
		return caveats, err
	}
	if len(lines) == 0 && len(caveats) > 0 {
		lines = []string{nothingFound}
	}
	return append(lines, caveats...), nil
}

// caveats returns notes on what may make an answer incomplete.
func (c *client) caveats() []string {
	var notes []string
	if message := c.inbox.takeUserError(); message != "" {
		notes = append(notes, fmt.Sprintf("(%s reports: %s)", c.name, message))
	}
	if c.files.partial {
		notes = append(notes, fmt.Sprintf("(The workspace has over %d files and folders, so changes to some may have gone unseen.)", maxEntries))
	}
	return notes
}

// askAll runs the operation on the server of each language in the workspace. It fails only if every server fails.
func (c toolCall) askAll(ctx context.Context, all []definition) ([]string, error) {
	files, err := scan(ctx, c.env.Workspace, func(path string) bool {
		return slices.ContainsFunc(all, func(d definition) bool { return d.serves(path) })
	})
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(files.stamps))
	var lines []string
	var failures []error
	answered := false
	for _, d := range all {
		sample := c.sampleFile(d, paths)
		paths = slices.DeleteFunc(paths, d.serves) // A file belongs to the first server that serves it.
		if sample == "" {
			continue
		}
		found, err := c.authorizeAndAsk(ctx, d, sample)
		lines = append(lines, found...)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s files were not searched: %w", d.Extensions[0], err))
		} else {
			answered = true
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !answered && len(failures) > 0:
		return lines, errors.Join(failures...)
	case !answered:
		return nil, errors.New("the workspace has no file for which a language server is set up; use Grep")
	case len(lines) == 0:
		lines = []string{nothingFound}
	}
	for _, failure := range failures {
		lines = append(lines, "("+failure.Error()+")")
	}
	return lines, nil
}

// authorizeAndAsk is ask for a server whose effects the call has not declared.
func (c toolCall) authorizeAndAsk(ctx context.Context, d definition, path string) ([]string, error) {
	if d.harden == nil {
		if err := c.env.Session.Authorize(ctx, d.effects()); err != nil {
			return nil, err
		}
	}
	return c.ask(ctx, d, path)
}

// sampleFile returns a typical file of a server's language, or "". Some servers search only
// the project of an open file. Files below the session's directory are preferred, and then
// files whose extension comes first in the server's list.
func (c toolCall) sampleFile(d definition, paths []string) string {
	v := view{hidden: c.env.Hidden}
	best := ""
	isBetter := func(path string) bool {
		if near := tool.Within(path, c.env.Dir); near != tool.Within(best, c.env.Dir) {
			return near
		}
		return d.rank(path) < d.rank(best)
	}
	for _, path := range paths {
		if d.serves(path) && (best == "" || isBetter(path)) && !v.hides(path) {
			best = path
		}
	}
	return best
}
