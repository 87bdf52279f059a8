package configfile

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// The limits of List.
const (
	maxDepth = 8
	maxFiles = 10_000
)

// Diagnose returns an error as the fault of a file.
func Diagnose(kind api.AssetKind, path string, err error) api.Diagnostic {
	if located, ok := errors.AsType[*Error](err); ok {
		return api.Diagnostic{Kind: kind, Source: located.Path, Line: located.Line, Message: located.Message}
	}
	return api.Diagnostic{Kind: kind, Source: path, Message: err.Error()}
}

// Fault returns a loader's result for a file that cannot be used: one diagnostic, and no asset.
func Fault(kind api.AssetKind, path string, err error) asset.Found {
	return asset.Found{Diagnostics: []api.Diagnostic{Diagnose(kind, path, err)}}
}

// Stem returns a file's name without its folder and extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// List returns the files in a folder that have one of the extensions, in any
// letter case, by path. If deep, it goes into folders too, but not hidden folders
// or node_modules. faults says which limits kept it from seeing all.
func List(files asset.Files, kind api.AssetKind, dir string, deep bool, extensions ...string) (paths []string, faults asset.Found) {
	visited := 0
	tooDeep := "" // the first folder that was too deep
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		for _, entry := range files.ReadDir(dir) {
			visited++
			if visited > maxFiles || strings.HasPrefix(entry.Name, ".") || entry.Name == "node_modules" {
				continue
			}
			path := filepath.Join(dir, entry.Name)
			switch {
			case entry.IsDir && deep && depth < maxDepth:
				visit(path, depth+1)
			case entry.IsDir && deep:
				tooDeep = cmp.Or(tooDeep, path)
			case !entry.IsDir && slices.Contains(extensions, strings.ToLower(filepath.Ext(entry.Name))):
				paths = append(paths, path)
			}
		}
	}
	visit(dir, 0)
	if visited > maxFiles {
		err := errors.New("only the first 10,000 files and folders in it are read; move out those that are no extensions")
		faults.Add(Fault(kind, dir, err))
	}
	if tooDeep != "" {
		faults.Add(Fault(kind, tooDeep, errors.New("folders over 8 levels deep are not read; move it up, or out if it holds no extension")))
	}
	return paths, faults
}
