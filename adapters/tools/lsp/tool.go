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

// call is one use of the LSP tool.
type call struct {
	input
	operation operation
	session   *session
	env       *tool.Env
}

func (s *session) prepare(env *tool.Env, in input) (tool.Call, error) {
	operation, err := in.operation()
	if err != nil {
		return tool.Call{}, err
	}
	c, all := call{in, operation, s, env}, definitions(s.settings())
	path, err := disk.Locate(env.Dir, env.Getenv("HOME"), cmp.Or(in.FilePath, env.Workspace))
	if err != nil {
		return tool.Call{}, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && in.searches {
		return tool.Call{
			Effects: tool.Effects{Reads: []string{env.Workspace}, Follows: true},
			Run:     run(func(ctx context.Context) ([]string, error) { return c.askAll(ctx, all) }),
		}, nil
	}
	d, err := choose(all, path)
	if err != nil {
		return tool.Call{}, err
	}
	effects := d.effects()
	effects.Reads, effects.Follows = []string{path}, true
	return tool.Call{Effects: effects, Run: run(func(ctx context.Context) ([]string, error) { return c.ask(ctx, d, path) })}, nil
}

// effects are those of talking to the server at all.
func (d definition) effects() tool.Effects {
	if d.tame != nil {
		return tool.Effects{}
	}
	return tool.Effects{Foreign: fmt.Sprintf("%s (%s)", d.title(), strings.Join(d.Command, " ")), OnlyLooks: true}
}

func run(answer func(context.Context) ([]string, error)) func(context.Context, io.Writer) (tool.Result, error) {
	return func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		lines, err := answer(ctx)
		if err == nil && len(lines) == 0 {
			lines = []string{nothingFound}
		}
		return tool.Result{Text: strings.Join(lines, "\n")}, err
	}
}

// ask puts the question to one server, about a file of its language.
func (c call) ask(ctx context.Context, d definition, path string) (lines []string, err error) {
	if _, err := load(path); err != nil { // before anything is started
		return nil, err
	}
	from, pool := viewpoint{c.env.Dir, c.env.Workspace, c.env.Hidden}, c.session.pool
	c.session.visit(from)
	ctx, cancel := context.WithTimeoutCause(ctx, pool.limits.answer, errSilent)
	defer cancel()
	var notes []string
	err = pool.with(c.env.Workspace, d, func(s *server) error {
		return s.use(ctx, c.env, func(client *client) error {
			source, err := client.present(ctx, path)
			if err != nil {
				return inputError{err}
			}
			lines, err = c.operation(ctx, question{c.input, client, path, source, &report{viewpoint: from, server: d}})
			notes = client.caveats()
			return err
		})
	})
	if err != nil {
		return notes, err
	}
	if len(lines) == 0 && len(notes) > 0 {
		lines = []string{nothingFound}
	}
	return append(lines, notes...), nil
}

// caveats returns what may make an answer incomplete.
func (c *client) caveats() (notes []string) {
	if complaint := c.board.takeComplaint(); complaint != "" {
		notes = append(notes, fmt.Sprintf("(%s reports: %s)", c.name, complaint))
	}
	if c.tree.partial {
		notes = append(notes, fmt.Sprintf("(The workspace has over %d files and folders, so changes to some may have gone unseen.)", maxEntries))
	}
	return notes
}

// askAll puts the question to the server of each language in the workspace. It fails if all do.
func (c call) askAll(ctx context.Context, all []definition) (lines []string, err error) {
	files, err := scan(ctx, c.env.Workspace, func(path string) bool {
		return slices.ContainsFunc(all, func(d definition) bool { return d.serves(path) })
	})
	if err != nil {
		return nil, err
	}
	paths, answered := slices.Sorted(maps.Keys(files.stamps)), false
	var failures []error
	for _, d := range all {
		sample := c.sample(d, paths)
		if paths = slices.DeleteFunc(paths, d.serves); sample == "" {
			continue
		}
		var found []string
		var err error
		if d.tame == nil {
			err = c.env.Session.Authorize(ctx, d.effects())
		}
		if err == nil {
			found, err = c.ask(ctx, d, sample)
		}
		if lines, answered = append(lines, found...), answered || err == nil; err != nil {
			failures = append(failures, fmt.Errorf("%s files were not searched: %w", d.Extensions[0], err))
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !answered:
		return lines, cmp.Or(errors.Join(failures...), errors.New("the workspace has no file for which a language server is set up; use Grep"))
	case len(lines) == 0:
		lines = []string{nothingFound}
	}
	for _, failure := range failures {
		lines = append(lines, "("+failure.Error()+")")
	}
	return lines, nil
}

// sample returns a typical file of a server's, or "". Some search only the project of an open file.
func (c call) sample(d definition, paths []string) (best string) {
	from := viewpoint{hidden: c.env.Hidden}
	better := func(path string) bool {
		if near := tool.Within(path, c.env.Dir); near != tool.Within(best, c.env.Dir) {
			return near
		}
		return d.rank(path) < d.rank(best)
	}
	for _, path := range paths {
		if d.serves(path) && (best == "" || better(path)) && !from.hides(path) {
			best = path
		}
	}
	return best
}
