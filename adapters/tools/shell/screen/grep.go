package screen

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
)

// grep screens the searches that share a place in the command. GNU grep can leave a
// file out only by its base name, so harmless files of that name are left out too.
func (s *screener) grep(ctx context.Context, at int, searches []*analysis.Search) error {
	w := grepWalk{hidden: s.env.Hidden, guardedNames: map[string]bool{}}
	for _, search := range searches {
		w.search = search.Grep
		w.entered = map[string]bool{}
		for _, dir := range search.Dirs {
			for _, root := range search.Grep.Roots {
				w.root(ctx, dir, root)
			}
		}
	}
	if ctx.Err() != nil || len(w.guarded) == 0 {
		return ctx.Err()
	}
	var options []string
	for _, name := range slices.Sorted(maps.Keys(w.guardedNames)) {
		option := "--exclude="
		name, isDir := strings.CutSuffix(name, "/")
		if isDir {
			option = "--exclude-dir="
		}
		// find -exec would put a file's name in the place of {}.
		options = append(options, option+escapeGlob(name, `\*?[}`))
	}
	if !s.leaveOut(at, options, w.guarded) {
		return nil
	}
	s.inexact = s.inexact || w.search.Listed
	for _, dir := range w.harmless {
		for _, name := range dir.names {
			if w.guardedNames[name] {
				s.sameNamed = append(s.sameNamed, joinPath(dir.path, name))
			}
		}
	}
	return nil
}

// grepWalk visits the files that grep would read. Each name or path of a directory that it gathers ends in a slash.
type grepWalk struct {
	hidden  func(path string) bool
	search  *analysis.GrepSearch
	entered map[string]bool

	guarded      []string
	guardedNames map[string]bool
	harmless     []dirNames
}

// dirNames is some of the names in a directory.
type dirNames struct {
	path  string
	names []string
}

// root visits an operand.
func (w *grepWalk) root(ctx context.Context, dir, root string) {
	path, err := filepath.EvalSymlinks(joinPath(dir, root))
	if err != nil {
		return
	}
	name := filepath.Base(root)
	if name == "." || name == ".." || name == "/" {
		w.enter(ctx, path)
		return
	}
	harmless := dirNames{path: filepath.Dir(filepath.Clean(joinPath(dir, root)))}
	w.visit(ctx, &harmless, name, path, disk.IsDir(path))
	w.harmless = append(w.harmless, harmless)
}

// enter visits the entries of a resolved directory. What cannot be read here, grep cannot read either.
func (w *grepWalk) enter(ctx context.Context, dir string) {
	if w.entered[dir] || ctx.Err() != nil {
		return
	}
	w.entered[dir] = true
	file, err := os.Open(dir + "/") // the slash keeps a named pipe from being opened
	if err != nil {
		return
	}
	entries, _ := file.ReadDir(-1)
	file.Close()
	harmless := dirNames{path: dir}
	for _, entry := range entries {
		name := entry.Name()
		path := joinPath(dir, name)
		isDir := entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			if !w.search.Follows {
				continue
			}
			path, err = filepath.EvalSymlinks(path)
			if err != nil {
				continue
			}
			isDir = disk.IsDir(path)
		}
		isSkipped := isDir && slices.Contains(w.search.SkippedDirs, name) || !isDir && !w.search.MayRead(name)
		if !isSkipped {
			w.visit(ctx, &harmless, name, path, isDir)
		}
	}
	w.harmless = append(w.harmless, harmless)
}

// visit judges the file or directory at path, which grep knows by name. If it is not
// guarded, the name is added to harmless.
func (w *grepWalk) visit(ctx context.Context, harmless *dirNames, name, path string, isDir bool) {
	switch {
	case isDir && (w.search.Listed || !w.hidden(path)):
		harmless.names = append(harmless.names, name+"/")
		w.enter(ctx, path)
	case isDir:
		w.guardedNames[name+"/"] = true
		w.guarded = append(w.guarded, path+"/")
	case w.hidden(path):
		w.guardedNames[name] = true
		w.guarded = append(w.guarded, path)
	default:
		harmless.names = append(harmless.names, name)
	}
}
