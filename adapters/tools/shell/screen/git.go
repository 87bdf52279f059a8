package screen

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/adapters/workspace/git"
)

// historyPatience bounds a look at all of a repository's history.
const historyPatience = 10 * time.Second

// git screens a git command that runs in one directory. It asks git for the names
// of the files that the command touches, and leaves the guarded ones out by pathspecs.
func (s *screener) git(ctx context.Context, search *analysis.Search, dir string) error {
	found, isRepository := git.Find(dir)
	if !isRepository && s.env.Getenv("GIT_DIR") != "" {
		found.Root = dir
		isRepository = true
	}
	program, installed := s.find(path.Base(search.Program), dir)
	if !isRepository || !installed || !disk.IsDir(dir) {
		return nil
	}
	g := &gitScreen{
		screener:   s,
		search:     search.Git,
		at:         search.At,
		repository: newRepository(program),
		top:        strings.TrimSuffix(found.Root, "/.git"), // inside a git directory, that is the Root
		judged:     map[string]bool{},
	}
	if search.Git.Alias != nil {
		return g.alias(ctx, dir)
	}
	if search.Git.Setting != "" {
		value, err := g.repository.setting(ctx, "--type=bool", search.Git.Setting)
		if err != nil || value != "true" {
			return err
		}
	}
	g.namedFiles(dir)
	if !search.Git.OnlyObjects && search.Git.Command != "grep" && search.Git.Command != "ls-files" {
		s.noteFailure(search, g.repository.checkSubmodules(ctx, g.top))
	}
	named, err := g.repository.namesAllFiles(ctx, search.Git)
	switch {
	case err != nil:
		return err
	case !named:
		g.at = 0
		return g.wholeHistory(ctx)
	case search.Git.OnlyObjects:
		return nil
	case search.Git.Command == "":
		return g.wholeHistory(ctx)
	}
	err = g.listedFiles(ctx)
	_, refused := errors.AsType[*exitError](err)
	if refused {
		return g.wholeHistory(ctx)
	}
	return err
}

// gitScreen gathers the guarded files of one git command.
type gitScreen struct {
	*screener
	search     *analysis.GitSearch
	at         int
	repository repository
	top        string

	// judged holds the names, from the top, that have been seen, and whether each is left out.
	judged map[string]bool
	// sightings counts how often such a name was listed.
	sightings int
}

// namedFiles judges the files that are named as in HEAD:file.
func (g *gitScreen) namedFiles(dir string) {
	for _, object := range g.search.Objects {
		revision, namesPath := cutRevision(object)
		if !namesPath {
			continue
		}
		name := object[len(revision)+1:]
		if revision == "" && len(name) > 1 && name[1] == ':' { // a stage of the index
			name = name[2:]
		}
		file := path.Join(g.top, name)
		if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
			file = path.Join(dir, name)
		}
		if g.env.Hidden(file) {
			g.expose([]string{file})
		}
	}
}

// see judges a name, and reports whether it is left out.
func (g *gitScreen) see(name string) bool {
	leftOut, known := g.judged[name]
	if !known {
		leftOut = g.env.Hidden(path.Join(g.top, name))
		g.judged[name] = leftOut
	}
	if leftOut {
		g.sightings++
	}
	return leftOut
}

// seeChange judges a changed file. If one was renamed to a guarded name, its old
// name is left out too, or git would print all of it as deleted.
func (g *gitScreen) seeChange(change change) {
	if change.from != "" {
		g.see(change.from)
	}
	if g.see(change.name) && change.renamed {
		g.judged[change.from] = true
	}
}

func (g *gitScreen) seeFile(name string) { g.see(name) }

// exclusions returns the arguments that leave out what has been found, and the paths of that.
func (g *gitScreen) exclusions() (arguments, paths []string) {
	names := map[string]bool{}
	for name, leftOut := range g.judged {
		if !leftOut {
			continue
		}
		for path.Dir(name) != "." && g.env.Hidden(path.Join(g.top, path.Dir(name))) {
			name = path.Dir(name)
		}
		names[name] = true
	}
	if len(names) > 0 && g.search.AllCommits {
		// Any pathspec would otherwise drop merges, and the commits that change nothing else.
		arguments = []string{"--full-history", "--sparse"}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		arguments = append(arguments, ":(top,exclude,literal)"+name)
		paths = append(paths, path.Join(g.top, name))
	}
	return arguments, paths
}

// listedFiles screens a command whose files git can list.
func (g *gitScreen) listedFiles(ctx context.Context) error {
	// Leaving a file out of a log brings older commits into its count, so the list is made again.
	const mostRounds = 8
	err := g.repository.list(ctx, g.search, nil, g.seeChange)
	for round := 1; err == nil && g.sightings > 0 && g.at > 0 && g.search.Command == "log" && !g.search.AllCommits; round++ {
		if round == mostRounds {
			return g.wholeHistory(ctx)
		}
		g.sightings = 0
		arguments, _ := g.exclusions()
		err = g.repository.list(ctx, g.search, arguments, g.seeChange)
	}
	if err == nil && g.search.AfterChange {
		g.inexact = true
		err = g.repository.files(ctx, []string{"--cached", "--others", "--exclude-standard", "--", ":/"}, g.seeFile)
	}
	arguments, paths := g.exclusions()
	if err == nil && len(paths) > 0 {
		g.leaveOut(g.at, arguments, paths)
	}
	return err
}

// wholeHistory screens a command that may print any file that the repository has ever had.
func (g *gitScreen) wholeHistory(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	index := []string{"--cached", "--", ":/"}
	if g.search.AfterChange {
		index = append([]string{"--others", "--exclude-standard"}, index...)
	}
	err := g.repository.files(ctx, index, g.seeFile)
	if err == nil && (g.at > 0 || g.sightings == 0) {
		err = g.repository.changes(ctx, []string{"log", "--format="}, []string{"--all", "--reflog", "--root", "-c", "--no-renames"}, g.seeChange)
	}
	arguments, paths := g.exclusions()
	switch {
	case len(paths) == 0:
	case g.at == 0:
		g.doubt = "git may print any file that the repository has had, and a rule guards " + g.list(paths)
		return nil
	default:
		g.inexact = true
		g.leaveOut(g.at, arguments, paths)
	}
	return err
}

// isUsersMistake reports whether git refused the operands, as it will in the command itself.
func isUsersMistake(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && slices.ContainsFunc([]string{
		"ambiguous argument", "bad revision", "unable to resolve revision", "does not have any commits", "No stash entries",
		"not a git repository", "dubious ownership", "no upstream configured",
	}, func(message string) bool { return strings.Contains(exit.stderr, message) })
}
