// Package skill loads the extensions that are written in Markdown: skills,
// commands and agents, in Luc's format and in Claude Code's.
package skill

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// Origin says where the files come from.
type Origin struct {
	// Plugin, if set, goes before each name.
	Plugin string
	// Variables are replaced where a file has ${NAME}.
	Variables map[string]string
	// NoShell turns embedded commands off.
	NoShell bool
}

// qualify returns a name as it is typed after a slash.
func (o Origin) qualify(name string) string {
	name = strings.Join(strings.Fields(name), "-")
	if o.Plugin == "" {
		return name
	}
	return o.Plugin + ":" + name
}

// tokenOr returns name if it is one plain word, and otherwise the fallback.
func tokenOr(name, fallback string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:", r)
	}
	if strings.ContainsFunc(name, odd) {
		return fallback
	}
	return cmp.Or(name, fallback)
}

// isEntry reports whether a file is Markdown, and no description of its folder.
func isEntry(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".md") && !strings.EqualFold(filepath.Base(path), "README.md")
}

// loadEach loads the Markdown files below a folder, or the one file that is named.
// Load gets each with its path from there, less the extension.
func loadEach(files asset.Files, kind api.AssetKind, dirOrFile string, load func(d document, relative string) asset.Found) (found asset.Found) {
	add := func(path, dir string) {
		d, err := readDocument(files, kind, path)
		if err != nil {
			found.Add(configfile.Fault(kind, path, err))
			return
		}
		found.Add(load(d, strings.TrimSuffix(strings.TrimPrefix(path[len(dir):], "/"), filepath.Ext(path))))
	}
	dirOrFile = filepath.Clean(dirOrFile)
	switch info, err := files.Stat(dirOrFile); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return configfile.Fault(kind, dirOrFile, err)
	case !info.IsDir():
		add(dirOrFile, filepath.Dir(dirOrFile))
	default:
		paths, faults := configfile.List(files, kind, dirOrFile, true, ".md")
		found.Add(faults)
		for _, path := range paths {
			if isEntry(path) {
				add(path, dirOrFile)
			}
		}
	}
	return found
}
