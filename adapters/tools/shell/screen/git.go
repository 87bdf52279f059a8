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

// historyTimeout bounds a look at all of a repository's history.
const historyTimeout = 10 * time.Second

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
		top:        strings.TrimSuffix(found.Root, "/.git"), // inside a git directory, Root is that directory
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
	g.judgeNamedFiles(dir)
	printsDiffs := !search.Git.OnlyObjects && search.Git.Command != "grep" && search.Git.Command != "ls-files"
	if printsDiffs {
		s.noteFailure(search, g.repository.checkSubmodules(ctx, g.top))
	}
	named, err := g.repository.namesAllFiles(ctx, search.Git)
	switch {
	case err != nil:
		return err
	case !named:
		g.at = 0
		return g.screenWholeHistory(ctx)
	case search.Git.OnlyObjects:
		return nil
	case search.Git.Command == "":
		return g.screenWholeHistory(ctx)
	}
	err = g.screenListedFiles(ctx)
	_, refused := errors.AsType[*exitError](err)
	if refused {
		return g.screenWholeHistory(ctx)
	}
	return err
}

// gitScreen gathers the guarded files of one git command.
type gitScreen struct {
	*screener
	search     *analysis.GitSearch
	at         int // see analysis.Search.At
	repository repository
	top        string // the top directory of the work tree

	// judged holds the names that git has listed, relative to top, and whether each is left out.
	judged map[string]bool
	// leftOutCount counts how often git listed a name that is left out.
	leftOutCount int
}

// judgeNamedFiles judges the files that are named as in HEAD:file.
func (g *gitScreen) judgeNamedFiles(dir string) {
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

// judge records a name that git has listed, and reports whether the name is left out.
func (g *gitScreen) judge(name string) bool {
	leftOut, known := g.judged[name]
	if !known {
		leftOut = g.env.Hidden(path.Join(g.top, name))
		g.judged[name] = leftOut
	}
	if leftOut {
		g.leftOutCount++
	}
	return leftOut
}

// judgeChange judges a changed file. If the file was renamed to a guarded name, its old
// name is left out too, or git would print all of the file as deleted.
func (g *gitScreen) judgeChange(change change) {
	if change.from != "" {
		g.judge(change.from)
	}
	if g.judge(change.name) && change.renamed {
		g.judged[change.from] = true
	}
}

func (g *gitScreen) judgeFile(name string) { g.judge(name) }

// exclusions returns the arguments that leave out the guarded files found so far, and the paths that they name.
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

// screenListedFiles screens a command whose files git can list.
func (g *gitScreen) screenListedFiles(ctx context.Context) error {
	// Leaving a file out of a log brings older commits into its count, so the list is made again.
	const mostRounds = 8
	err := g.repository.list(ctx, g.search, nil, g.judgeChange)
	mayListMore := g.at > 0 && g.search.Command == "log" && !g.search.AllCommits
	for round := 1; err == nil && g.leftOutCount > 0 && mayListMore; round++ {
		if round == mostRounds {
			return g.screenWholeHistory(ctx)
		}
		g.leftOutCount = 0
		arguments, _ := g.exclusions()
		err = g.repository.list(ctx, g.search, arguments, g.judgeChange)
	}
	if err == nil && g.search.AfterChange {
		g.inexact = true
		err = g.repository.files(ctx, []string{"--cached", "--others", "--exclude-standard", "--", ":/"}, g.judgeFile)
	}
	arguments, paths := g.exclusions()
	if err == nil && len(paths) > 0 {
		g.leaveOut(g.at, arguments, paths)
	}
	return err
}

// screenWholeHistory screens a command that may print any file that the repository has ever had.
func (g *gitScreen) screenWholeHistory(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	index := []string{"--cached", "--", ":/"}
	if g.search.AfterChange {
		index = append([]string{"--others", "--exclude-standard"}, index...)
	}
	err := g.repository.files(ctx, index, g.judgeFile)
	if err == nil && (g.at > 0 || g.leftOutCount == 0) {
		everyCommit := []string{"--all", "--reflog", "--root", "-c", "--no-renames"}
		err = g.repository.changes(ctx, []string{"log", "--format="}, everyCommit, g.judgeChange)
	}
	arguments, paths := g.exclusions()
	switch {
	case len(paths) == 0:
	case g.at == 0:
		g.consentReason = "git may print any file that the repository has had, and a rule guards " + g.list(paths)
		return nil
	default:
		g.inexact = true
		g.leaveOut(g.at, arguments, paths)
	}
	return err
}
