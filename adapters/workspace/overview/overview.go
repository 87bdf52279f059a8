// Package overview describes a workspace for the model, which would otherwise spend its
// first round on ls and git status.
package overview

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/api/render"
)

const (
	// Every request pays for these bytes of names.
	maxEntryBytes, maxChangeBytes = 360, 240
	// maxEntriesRead bounds the reading of a huge folder.
	maxEntriesRead = 2000
	// statusWait is how long the first request waits for git. A large repository takes longer.
	statusWait = 150 * time.Millisecond
)

// Workspace is what is to be described.
type Workspace struct {
	Dir string
	// Git is nil if git could run a program here that the user has not trusted.
	Git *gitcmd.Git
	// Hidden reports the paths that rules keep from the model.
	Hidden func(path string) bool
}

// Describe returns the top of the tree and git's state, in a few lines.
func (w Workspace) Describe() string {
	return w.entries() + "\n" + w.gitState()
}

func (w Workspace) entries() string {
	dir, err := os.Open(w.Dir)
	if err != nil || w.Hidden(w.Dir) {
		return "The working directory cannot be listed."
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(maxEntriesRead) // what was read is enough
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' && confine.IsPlaceholder(filepath.Join(w.Dir, name)) {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(sortKey(a), sortKey(b)) })
	var shown []string
	size := 0
	for i, name := range names {
		size += len(name) + 1
		if size > maxEntryBytes {
			shown = append(shown, fmt.Sprintf("(and %d more)", len(names)-i))
			break
		}
		if name != ".git/" && !w.Hidden(filepath.Join(w.Dir, name)) {
			shown = append(shown, quoted(name))
		}
	}
	if len(shown) == 0 {
		return "The working directory is empty."
	}
	return "In the working directory: " + strings.Join(shown, " ")
}

// sortKey puts folders first, and hidden names last.
func sortKey(name string) string {
	switch {
	case strings.HasPrefix(name, "."):
		return "3" + name
	case strings.HasSuffix(name, "/"):
		return "1" + name
	}
	return "2" + name
}

// quoted keeps a name from passing for anything but a name.
func quoted(name string) string {
	name = render.Prefix(name, 80)
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) || r == '"' }) {
		return strconv.Quote(name)
	}
	return name
}

func (w Workspace) gitState() string {
	repository, found := git.Find(w.Dir)
	if !found {
		return "This is not a git repository."
	}
	state := "Git: " + head(repository) + "."
	if w.Git == nil {
		return state
	}
	ctx, cancel := context.WithTimeout(context.Background(), statusWait)
	defer cancel()
	status, err := w.Git.Run(ctx, repository.Root, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return state
	}
	changes := strings.FieldsFunc(status, func(r rune) bool { return r == 0 })
	if len(changes) == 0 {
		return state + " Nothing is uncommitted."
	}
	state += fmt.Sprintf(" Uncommitted already (%d), from the repository's root:", len(changes))
	const codeLength = len("?? ")
	size := 0
	for _, change := range changes {
		size += len(change) + 2
		if size > maxChangeBytes {
			return state + "\n(and more)"
		}
		if len(change) > codeLength && !w.Hidden(filepath.Join(repository.Root, change[codeLength:])) {
			state += "\n" + change[:codeLength] + quoted(change[codeLength:])
		}
	}
	return state
}

// head names the branch, and an operation that git is in the middle of.
func head(r git.Repository) string {
	text := "no branch is checked out"
	if branch := r.Branch(); branch != "" {
		text = "on the branch " + quoted(branch)
	}
	for _, marker := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisection"},
	} {
		if _, err := os.Lstat(filepath.Join(r.Dir, marker[0])); err == nil {
			return text + ", in the middle of a " + marker[1]
		}
	}
	return text
}
