package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// uncommitted describes what the worktree holds that is in no commit.
func (r *repository) uncommitted(ctx context.Context, path, gitDir string) (work []string, err error) {
	for _, operation := range []struct{ file, name string }{
		{"rebase-merge", "rebase"},
		{"rebase-apply", "rebase or git am"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
		{"sequencer", "series of picks"},
		{"BISECT_LOG", "bisection"},
		{"index.lock", "git command"},
	} {
		if exists(filepath.Join(gitDir, operation.file)) {
			work = append(work, "a "+operation.name+" in progress")
		}
	}
	status, err := r.git(ctx, path,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	changed, untracked, ignored := parseStatus(status)
	work = appendCount(work, "changed file", changed)
	work = appendCount(work, "untracked path", untracked)
	work = appendCount(work, "ignored path", ignored)

	// The status shows neither the files that git was told not to watch, nor what submodules hold.
	index, err := r.git(ctx, path, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	unwatched, submodules := parseIndex(index)
	unwatched = slices.DeleteFunc(unwatched, func(name string) bool { return !exists(filepath.Join(path, name)) })
	submodules = slices.DeleteFunc(submodules, func(name string) bool {
		entries, err := os.ReadDir(filepath.Join(path, name))
		return len(entries) == 0 && (err == nil || os.IsNotExist(err))
	})
	if len(submodules) == 0 && exists(filepath.Join(gitDir, "modules")) {
		work = append(work, "the history of a submodule")
	}
	work = appendCount(work, "assume-unchanged or skip-worktree file", unwatched)
	return appendCount(work, "submodule", submodules), nil
}

func parseStatus(text string) (changed, untracked, ignored []string) {
	for entry := range strings.SplitSeq(text, "\x00") {
		switch {
		case len(entry) < len("XY p"):
		case entry[0] == '?':
			untracked = append(untracked, entry[3:])
		case entry[0] == '!':
			ignored = append(ignored, entry[3:])
		default:
			changed = append(changed, entry[3:])
		}
	}
	return changed, untracked, ignored
}

// parseIndex reads the output of `git ls-files -z -v --stage`.
func parseIndex(text string) (unwatched, submodules []string) {
	for entry := range strings.SplitSeq(text, "\x00") {
		facts, name, ok := strings.Cut(entry, "\t")
		switch {
		case !ok || facts == "":
		case strings.HasPrefix(facts[1:], " 160000 "):
			submodules = append(submodules, name)
		case facts[0] == 'S' || unicode.IsLower(rune(facts[0])):
			unwatched = append(unwatched, name)
		}
	}
	return unwatched, submodules
}

// privateCommits returns the commits besides HEAD that the worktree's own records lead
// to: its own refs, and each detached HEAD that a checkout has moved away from.
func (r *repository) privateCommits(ctx context.Context, w record) ([]string, error) {
	refs, err := r.git(ctx, w.path, "for-each-ref", "--format=%(objectname)", "refs/worktree")
	tips := strings.Fields(refs)
	if err != nil || w.head == "" {
		return tips, err
	}
	moves, err := r.git(ctx, w.path, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
	for move := range strings.Lines(moves) {
		rest, moved := strings.CutPrefix(move, "checkout: moving from ")
		from, _, _ := strings.Cut(rest, " ")
		isCommitID := len(from) == len(w.head) && strings.Trim(from, "0123456789abcdef") == ""
		if moved && isCommitID {
			tips = append(tips, from)
		}
	}
	return tips, err
}

// commitsOnlyAt returns the commits that the tips lead to, and no tag, other branch or other
// worktree does. Empty tips are passed over.
func (r *repository) commitsOnlyAt(ctx context.Context, tips []string, branch string, others []record) ([]string, error) {
	args := []string{"rev-list", "--abbrev-commit", "--ignore-missing"}
	args = append(args, slices.Compact(slices.Sorted(slices.Values(tips)))...)
	args = append(args, "--not", "--exclude="+branch, "--branches", "--tags", "--remotes")
	for _, w := range others {
		args = append(args, w.head)
	}
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" })
	out, err := r.git(ctx, r.Root, append(args, "--")...)
	return strings.Fields(out), err
}

// appendCount adds a phrase such as `2 changed files (a.go, "b c.go")`, unless there are no names.
func appendCount(work []string, noun string, names []string) []string {
	const maxNamed = 5
	if len(names) == 0 {
		return work
	}
	var shown []string
	for _, name := range names[:min(len(names), maxNamed)] {
		if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.ContainsAny(name, " ,;") {
			name = quoted
		}
		shown = append(shown, name)
	}
	if len(names) > maxNamed {
		shown = append(shown, "…")
	}
	if len(names) > 1 {
		noun += "s"
	}
	return append(work, fmt.Sprintf("%d %s (%s)", len(names), noun, strings.Join(shown, ", ")))
}
