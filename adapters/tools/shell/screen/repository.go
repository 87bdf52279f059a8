package screen

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/engine/tool"
)

// repository asks git for the names of files. It turns off every way in which a
// repository's configuration could make git run a program meanwhile.
type repository struct {
	git      program
	settings []string
}

func newRepository(git program) repository {
	git.environ = tool.Setenv(git.environ, "LC_ALL", "C")
	// A partial clone would fetch what it lacks.
	git.environ = tool.Setenv(git.environ, "GIT_ALLOW_PROTOCOL", "none")
	// The pathspecs that are added here must keep their special meaning.
	git.environ = tool.Setenv(git.environ, "GIT_LITERAL_PATHSPECS", "0")
	return repository{git: git, settings: []string{
		"core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false",
		"diff.autoRefreshIndex=false", "diff.relative=false", "color.ui=false",
	}}
}

func (r repository) run(ctx context.Context, args []string, input string, separator byte, each func(string)) error {
	own := []string{"--no-pager"}
	for _, setting := range r.settings {
		own = append(own, "-c", setting)
	}
	err := r.git.run(ctx, append(own, args...), input, separator, each)
	if isBadOperand(err) {
		return nil
	}
	return err
}

// withoutFilters turns off the programs that git runs on a work tree's file to compare it.
func (r repository) withoutFilters(ctx context.Context) (repository, error) {
	var keys []string
	err := r.run(ctx, []string{"config", "--null", "--name-only", "--get-regexp", `^filter\.`}, "", 0, func(key string) {
		keys = append(keys, key)
	})
	r.settings = slices.Clone(r.settings)
	for _, key := range keys {
		if strings.Contains(key, "=") {
			return r, errors.New("a filter of the repository cannot be turned off")
		}
		r.settings = append(r.settings, key+"=")
	}
	return r, ignoreExitUpTo(1, err) // 1 is for no filters
}

// checkSubmodules fails if a diff would go into submodules, whose files are not listed.
func (r repository) checkSubmodules(ctx context.Context, top string) error {
	_, err := os.Lstat(top + "/.gitmodules")
	if err != nil {
		return nil
	}
	style, err := r.setting(ctx, "diff.submodule")
	if style == "diff" {
		return errors.New("with diff.submodule=diff it prints the files of submodules")
	}
	return err
}

// setting returns a value of git's configuration, or "". The key is the last argument.
func (r repository) setting(ctx context.Context, args ...string) (value string, err error) {
	err = r.run(ctx, append([]string{"config", "--get"}, args...), "", '\n', func(line string) { value = line })
	return value, ignoreExitUpTo(1, err) // 1 is for no such key
}

// change is a file that a git command touches. from is set for a rename or a copy.
type change struct {
	name, from string
	renamed    bool
}

// list calls each with the files that a search touches. more is added to the search's arguments.
func (r repository) list(ctx context.Context, search *analysis.GitSearch, more []string, each func(change)) error {
	eachFile := func(name string) { each(change{name: name}) }
	command := strings.Fields(search.Command)
	operands := search.Operands
	switch search.Command {
	case "ls-files":
		return r.files(ctx, slices.Concat(search.Options, operands), eachFile)
	case "grep":
		return r.searched(ctx, search, eachFile)
	case "diff":
		var err error
		r, err = r.withoutFilters(ctx)
		if err != nil {
			return err
		}
	case "show":
		// A file that is named as in HEAD:file has been judged by the rules.
		operands = slices.DeleteFunc(slices.Clone(operands), func(operand string) bool {
			_, namesPath := cutRevision(operand)
			return namesPath && slices.Contains(search.Objects, operand)
		})
		if len(operands) == 0 && len(search.Operands) > 0 {
			return nil
		}
		command = append(command, "--format=")
	case "log":
		command = append(command, "--format=")
		if search.FirstCommits > 0 {
			command = append(command, "--max-count="+strconv.Itoa(search.FirstCommits))
		}
	}
	return r.changes(ctx, command, slices.Concat(search.Options, operands, more), each)
}

// files calls each with the names that git ls-files lists, relative to the top.
func (r repository) files(ctx context.Context, args []string, each func(name string)) error {
	return r.run(ctx, append([]string{"ls-files", "-z", "--full-name"}, args...), "", 0, each)
}

// searched calls each with the files that git grep reads, and perhaps more.
func (r repository) searched(ctx context.Context, search *analysis.GitSearch, each func(name string)) error {
	hasMagic := slices.ContainsFunc(search.Operands, func(operand string) bool { return strings.HasPrefix(operand, ":") })
	if len(search.Objects) == 0 && !hasMagic && len(search.Options) == 0 {
		return r.files(ctx, append([]string{"--recurse-submodules"}, search.Operands...), each)
	}
	listAll := []string{"grep", "-z", "-l", "-a", "--full-name", "--no-color", "--no-textconv", "-e", ""}
	args := slices.Concat(listAll, search.Options, search.Operands)
	err := r.run(ctx, args, "", 0, func(name string) {
		for _, revision := range search.Objects {
			name = strings.TrimPrefix(name, revision+":")
		}
		each(name)
	})
	return ignoreExitUpTo(1, err) // 1 is for no files
}

// changes calls each with the files that a command of the diff family lists.
func (r repository) changes(ctx context.Context, command, args []string, each func(change)) error {
	format := []string{"--name-status", "-z", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"}
	parser := changeParser{each: each}
	return r.run(ctx, slices.Concat(command, format, args), "", 0, parser.record)
}

// changeParser reads the output of --name-status -z: a status, then one name, or
// two for a rename or a copy. The text of a tag may come before a status.
type changeParser struct {
	each    func(change)
	awaited int // how many names of the current change are still to come
	current change
}

func (p *changeParser) record(text string) {
	switch p.awaited {
	case 0:
		status := text[strings.LastIndex(text, "\n")+1:]
		if status == "" {
			return
		}
		p.awaited = 1
		p.current = change{}
		if strings.ContainsAny(status, "0123456789") && (status[0] == 'R' || status[0] == 'C') {
			p.awaited = 2
			p.current.renamed = status[0] == 'R'
		}
	case 2:
		p.awaited = 1
		p.current.from = text
	default:
		p.awaited = 0
		p.current.name = text
		p.each(p.current)
	}
}

// namesAllFiles reports whether each object that a search names is a commit, or a
// file at a path in one. Content that is reached by a hash has no name for a rule to match.
func (r repository) namesAllFiles(ctx context.Context, search *analysis.GitSearch) (bool, error) {
	// git is asked for the type of each query. refused lists, for each query, the types that have no name.
	var queries, refused []string
	wantCommit := func(revision string) {
		revision = strings.TrimRight(strings.TrimPrefix(revision, "^"), "!@-")
		isAncestor := strings.HasPrefix(revision, "HEAD") && strings.Trim(revision[len("HEAD"):], "~^0123456789") == ""
		if revision != "" && !isAncestor {
			queries = append(queries, revision+"^{}")
			refused = append(refused, "blob tree")
		}
	}
	for _, object := range search.Objects {
		revision, namesPath := cutRevision(object)
		switch {
		case strings.Contains(object, "\n"), namesPath && strings.Contains(revision, ".."):
			return false, nil
		case !namesPath:
			for end := range strings.SplitSeq(strings.ReplaceAll(object, "...", ".."), "..") {
				wantCommit(end)
			}
		case search.Command == "show" || search.OnlyObjects: // given a directory, these print only names
			wantCommit(revision)
		default:
			wantCommit(revision)
			queries = append(queries, object)
			refused = append(refused, "tree")
		}
	}
	if len(queries) == 0 {
		return true, nil
	}
	named := true
	err := r.run(ctx, []string{"cat-file", "--batch-check=%(objecttype)"}, strings.Join(queries, "\n")+"\n", '\n', func(kind string) {
		if len(refused) > 0 {
			named = named && !slices.Contains(strings.Fields(refused[0]), kind)
			refused = refused[1:]
		}
	})
	_, failed := errors.AsType[*exitError](err)
	if failed {
		return false, nil
	}
	return named, err
}

// cutRevision returns what precedes the path in an object's name, such as HEAD:file, if it has a path.
func cutRevision(object string) (revision string, namesPath bool) {
	if strings.HasPrefix(object, ":/") { // a search for a commit's message
		return object, false
	}
	depth := 0
	for i, r := range object {
		switch {
		case r == '{':
			depth++
		case r == '}' && depth > 0:
			depth--
		case r == ':' && depth == 0:
			return object[:i], true
		}
	}
	return object, false
}

// isBadOperand reports whether git refused the operands, as it will in the command itself.
func isBadOperand(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && slices.ContainsFunc([]string{
		"ambiguous argument", "bad revision", "unable to resolve revision", "does not have any commits", "No stash entries",
		"not a git repository", "dubious ownership", "no upstream configured",
	}, func(message string) bool { return strings.Contains(exit.stderr, message) })
}
