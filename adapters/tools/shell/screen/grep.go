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

// grep screens the searches that share a place in the command. GNU grep can leave
// a file out only by its last name, so harmless files of that name are left out too.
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
		options = append(options, option+escape(name, `\*?[}`))
	}
	if !s.leaveOut(at, options, w.guarded) {
		return nil
	}
	s.inexact = s.inexact || w.search.Listed
	for _, folder := range w.harmless {
		for _, name := range folder.names {
			if w.guardedNames[name] {
				s.namesakes = append(s.namesakes, from(folder.path, name))
			}
		}
	}
	return nil
}

// grepWalk visits what grep would. The name or path of a directory that it gathers ends in a slash.
type grepWalk struct {
	hidden  func(path string) bool
	search  *analysis.GrepSearch
	entered map[string]bool

	guarded      []string
	guardedNames map[string]bool
	harmless     []folder
}

// folder is some of the names in a directory.
type folder struct {
	path  string
	names []string
}

// root visits an operand.
func (w *grepWalk) root(ctx context.Context, dir, root string) {
	path, err := filepath.EvalSymlinks(from(dir, root))
	if err != nil {
		return
	}
	name := filepath.Base(root)
	if name == "." || name == ".." || name == "/" {
		w.enter(ctx, path)
		return
	}
	harmless := folder{path: filepath.Dir(filepath.Clean(from(dir, root)))}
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
	harmless := folder{path: dir}
	for _, entry := range entries {
		name := entry.Name()
		path := from(dir, name)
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

// visit judges what grep knows by a name, and adds the name to harmless if it is that.
func (w *grepWalk) visit(ctx context.Context, harmless *folder, name, path string, isDir bool) {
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
