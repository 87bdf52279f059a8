package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
)

// These say what may stand at the top of a package, as lists with spaces between the names.
const (
	topFolders       = "tools providers skills prompts themes ui hooks extensions commands agents docs examples tests"
	topFiles         = manifestName + " mcp.json .gitignore"
	documentPrefixes = "readme changelog changes history license copying notice"
)

// copyPackage copies what belongs to the package in the folder from into dir. It returns a fault
// for each entry that a package may not hold.
func copyPackage(from, dir string) (faults []api.Diagnostic, err error) {
	if _, err := os.Lstat(filepath.Join(from, manifestName)); errors.Is(err, fs.ErrNotExist) {
		return nil, os.Mkdir(dir, 0o755) // The folder is no package, so it is not worth a walk.
	}
	m, _ := readManifest(from)
	omitted := map[string]bool{}
	seen := 0
	err = fs.WalkDir(os.DirFS(from), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		seen++
		if seen > download.MaxEntries {
			return fmt.Errorf("it has more files and folders than the limit of %d", download.MaxEntries)
		}
		isOwnArchive := strings.HasPrefix(name, m.archivePrefix()+"v") && strings.HasSuffix(name, ".tar.gz")
		if !isIgnored(name) && !isOwnArchive {
			message := whyNotAllowed(name, d.Type())
			if message == "" {
				return nil
			}
			faults = append(faults, api.Diagnostic{Source: name, Message: message})
		}
		omitted[name] = true
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return nil, invalid("cannot read the package: %v", err)
	}
	return faults, download.Copy(from, dir, download.Options{Skip: func(name string) bool { return omitted[name] }})
}

// isIgnored reports whether a path is left out of a package without a diagnostic.
func isIgnored(name string) bool {
	if base := path.Base(name); base != name {
		return strings.HasPrefix(base, ".git") || strings.HasPrefix(base, "._") || base == ".DS_Store"
	}
	return name == "__MACOSX" || (strings.HasPrefix(name, ".") && name != ".gitignore")
}

// whyNotAllowed says why a package may not hold an entry, or returns "" if it may.
func whyNotAllowed(name string, kind fs.FileMode) string {
	switch {
	case kind == fs.ModeSymlink:
		return "a package may hold no symbolic link; put a copy in its place"
	case !kind.IsDir() && !kind.IsRegular():
		return "this is neither a file nor a folder; remove it"
	case strings.Contains(name, "/"),
		kind.IsDir() && slices.Contains(strings.Fields(topFolders), name),
		kind.IsRegular() && (slices.Contains(strings.Fields(topFiles), name) || isDocument(name)):
		return ""
	}
	return "this does not belong at the top of a package; remove it, or move it into one of the folders " +
		strings.ReplaceAll(topFolders, " ", ", ")
}

// isDocument recognises files such as README.md, however they are spelled.
func isDocument(name string) bool {
	name = strings.NewReplacer(".", "", "-", "", "_", "").Replace(strings.ToLower(name))
	return slices.ContainsFunc(strings.Fields(documentPrefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// packageRoot returns the package in an unpacked archive: dir, or the one folder in it
// that has a manifest.
func packageRoot(dir string) string {
	nested, _ := fs.Glob(os.DirFS(dir), "*/"+manifestName)
	if _, err := os.Lstat(filepath.Join(dir, manifestName)); err == nil || len(nested) != 1 {
		return dir
	}
	return filepath.Join(dir, path.Dir(nested[0]))
}
