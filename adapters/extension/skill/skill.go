// Package skill loads the extensions that are written in Markdown: skills,
// commands and agents, in Luc's format and in Claude Code's.
//
// A file is read as a document (document.go). The document of a skill or a command becomes
// a definition (definition.go), and then a template, which is expanded at each use (expand.go).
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
	// Plugin is the name of their plugin, if any. It goes before each of their names.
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

// plainNameOr returns name if it is one plain word, and otherwise the fallback.
func plainNameOr(name, fallback string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:", r)
	}
	if strings.ContainsFunc(name, isSpecial) {
		return fallback
	}
	return cmp.Or(name, fallback)
}

// isDocument reports whether a file is Markdown, and not the README of its folder.
func isDocument(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".md") && !strings.EqualFold(filepath.Base(path), "README.md")
}

// loadFunc makes the assets of one document. relative is the document's path from the
// folder that is being loaded, without the extension.
type loadFunc func(d document, relative string) asset.Found

// loadDocuments loads the Markdown files below a folder, or the one file that is named.
func loadDocuments(files asset.Files, kind api.AssetKind, dirOrFile string, load loadFunc) asset.Found {
	loadFile := func(dir, path string) asset.Found {
		d, err := readDocument(files, kind, path)
		if err != nil {
			return configfile.Fault(kind, path, err)
		}
		relative := strings.TrimPrefix(path[len(dir):], "/")
		return load(d, strings.TrimSuffix(relative, filepath.Ext(path)))
	}
	dirOrFile = filepath.Clean(dirOrFile)
	info, err := files.Stat(dirOrFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return asset.Found{}
	case err != nil:
		return configfile.Fault(kind, dirOrFile, err)
	case !info.IsDir():
		return loadFile(filepath.Dir(dirOrFile), dirOrFile)
	}
	paths, found := configfile.List(files, kind, dirOrFile, true, ".md")
	for _, path := range paths {
		if isDocument(path) {
			found.Add(loadFile(dirOrFile, path))
		}
	}
	return found
}
