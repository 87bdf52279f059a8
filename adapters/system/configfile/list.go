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

const maxDepth, maxFiles = 8, 10_000

// Diagnose returns an error as the fault of a file.
func Diagnose(kind api.AssetKind, path string, err error) api.Diagnostic {
	if located, ok := errors.AsType[*Error](err); ok {
		return api.Diagnostic{Kind: kind, Source: located.Path, Line: located.Line, Message: located.Message}
	}
	return api.Diagnostic{Kind: kind, Source: path, Message: err.Error()}
}

// Fault is all that is found in a file that cannot be used.
func Fault(kind api.AssetKind, path string, err error) asset.Found {
	return asset.Found{Diagnostics: []api.Diagnostic{Diagnose(kind, path, err)}}
}

// Stem returns a file's name without its folder and extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// List returns the files in a folder that have one of the extensions, in any
// letter case, by path. If deep, it goes into folders too, but not hidden ones
// or node_modules. faults says which limits kept it from seeing all.
func List(files asset.Files, kind api.AssetKind, dir string, deep bool, extensions ...string) (paths []string, faults asset.Found) {
	visited, tooDeep := 0, ""
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		for _, entry := range files.ReadDir(dir) {
			switch visited++; {
			case visited > maxFiles || strings.HasPrefix(entry.Name, ".") || entry.Name == "node_modules":
			case entry.IsDir && deep && depth < maxDepth:
				visit(filepath.Join(dir, entry.Name), depth+1)
			case entry.IsDir && deep:
				tooDeep = cmp.Or(tooDeep, filepath.Join(dir, entry.Name))
			case !entry.IsDir && slices.Contains(extensions, strings.ToLower(filepath.Ext(entry.Name))):
				paths = append(paths, filepath.Join(dir, entry.Name))
			}
		}
	}
	visit(dir, 0)
	if visited > maxFiles {
		faults.Add(Fault(kind, dir, errors.New("only the first 10,000 files and folders in it are read; move out those that are no extensions")))
	}
	if tooDeep != "" {
		faults.Add(Fault(kind, tooDeep, errors.New("folders over 8 levels deep are not read; move it up, or out if it holds no extension")))
	}
	return paths, faults
}
