package tracker

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/workspace"
)

// uncommitted is Tracker.Uncommitted. Outside the workspace, and outside any repository, it finds nothing.
func (f files) uncommitted(ctx context.Context, below []string) ([]workspace.Uncommitted, error) {
	byRepository := map[git.Repository][]string{}
	for _, path := range below {
		if tool.Within(f.root, path) {
			path = f.root
		}
		repo, found := git.Find(path)
		if found && tool.Within(path, f.root) && tool.Within(repo.Root, f.root) && f.barred(f.relative(path)) == "" {
			byRepository[repo] = append(byRepository[repo], path)
		}
	}
	found := map[string]workspace.Uncommitted{}
	for repo, paths := range byRepository {
		find := f.compareWithIndex
		if f.Git != nil && repo.Root == f.root {
			find = f.askGit
		}
		err := find(ctx, repo, paths, found)
		if err != nil {
			return nil, err
		}
	}
	var files []workspace.Uncommitted
	for _, path := range slices.Sorted(maps.Keys(found)) {
		e, data := f.read(path)
		if e.hasContent() {
			e.Content = f.contents.ID(data)
		}
		if e.Kind == api.KindFile || e.Kind == api.KindLink {
			file := found[path]
			file.Path = pathname.Quote(path)
			file.State = e.FileState
			files = append(files, file)
		}
	}
	return files, nil
}

func (f files) askGit(ctx context.Context, _ git.Repository, below []string, found map[string]workspace.Uncommitted) error {
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none", "--"}
	for _, path := range below {
		args = append(args, ":(literal)"+f.relative(path))
	}
	out, err := f.Git.Run(ctx, f.root, args...)
	if err != nil {
		return err
	}
	for record := range strings.SplitSeq(out, "\x00") {
		path, file, ok := f.parseStatus(record)
		if !ok {
			continue
		}
		stat, err := f.stat(path)
		if err != nil || f.barred(path) != "" {
			continue
		}
		if !stat.IsDir() {
			found[path] = file
			continue
		}
		nested, ok := git.Find(f.absolute(path))
		if ok && nested.Root == f.absolute(path) {
			err = f.compareWithIndex(ctx, nested, []string{nested.Root}, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseStatus reads a record of git status, which is "? PATH", "1 XY SUB MODE MODE MODE HEAD INDEX PATH",
// or for a file with conflicts starts with "u" and has two more fields.
func (f files) parseStatus(record string) (path string, file workspace.Uncommitted, ok bool) {
	kind, _, _ := strings.Cut(record, " ")
	count := map[string]int{"?": 2, "1": 9, "u": 11}[kind]
	fields := strings.SplitN(record, " ", count)
	if count == 0 || len(fields) < count {
		return "", file, false
	}
	file.Untracked = kind == "?"
	if kind == "1" {
		file.Staged = strings.HasSuffix(fields[1], ".")
		file.IsCommitted = f.isContentOf(fields[6])
	}
	return filepath.Clean(fields[count-1]), file, true
}

// isContentOf returns what reports whether a kept content is that of one of git's objects.
func (f files) isContentOf(object string) func(contentID string) bool {
	return func(contentID string) bool {
		data, err := f.contents.Read(contentID)
		return err == nil && isObject(data, object)
	}
}

// compareWithIndex stands in for git where that must not run. It takes what is staged for committed.
func (f files) compareWithIndex(ctx context.Context, repo git.Repository, below []string, found map[string]workspace.Uncommitted) error {
	x := index.New(repo.Root, index.Options{NoEvents: true, Excluded: f.excluded, MaxEntries: indexpool.MaxFiles})
	_, err := x.Update(ctx)
	if err != nil {
		return err
	}
	tracked := map[string]git.Entry{}
	written := map[string]index.Stat{}
	for _, inner := range x.Repositories() {
		indexFile, _ := index.StatAt(unix.AT_FDCWD, inner.Dir+"/index")
		entries, err := inner.Entries()
		if err != nil {
			return fmt.Errorf("cannot read git's index in %s: %w", inner.Root, err)
		}
		for _, e := range slices.Backward(entries) { // of two for one path, the first is the newer
			tracked[inner.Prefix+e.Path] = e
			written[inner.Prefix+e.Path] = indexFile
		}
	}
	for name, stat := range x.All() {
		absolute := filepath.Join(repo.Root, name)
		if stat.IsDir() || !slices.ContainsFunc(below, func(dir string) bool { return tool.Within(absolute, dir) }) {
			continue
		}
		path := f.relative(absolute)
		e, isTracked := tracked[name]
		if isTracked && (vouchesFor(e, stat, written[name]) || f.isObjectAt(path, e.Object)) {
			continue
		}
		found[path] = workspace.Uncommitted{Untracked: !isTracked, IsCommitted: f.isContentOf(e.Object)}
	}
	return nil
}

func (f files) isObjectAt(path, id string) bool {
	e, data := f.read(path)
	return e.hasContent() && isObject(data, id)
}
