package disk

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/luc-harness/luc/engine/tool"
)

// maxVisited bounds Find to a few tenths of a second.
const maxVisited = 200_000

// Find returns a path below dir that matches, "" if there is none, or dir if it
// holds too many to look at. With a glob, only the files whose name matches it
// are looked at. A link stands for what it leads to, since many programs follow
// links. What cannot be read is passed over.
func Find(dir, glob string, match func(path string) bool) (found string) {
	nameFits := func(entry fs.DirEntry) bool {
		if glob == "" {
			return true
		}
		fits, err := filepath.Match(glob, entry.Name())
		return !entry.IsDir() && (fits || err != nil)
	}
	roots := []string{dir} // dir, and the folders outside it that links lead to
	isInRoots := func(path string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return tool.Within(path, root) })
	}
	visited := 0
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			path, err = filepath.EvalSymlinks(path)
			if err == nil && IsDir(path) && !isInRoots(path) {
				roots = append(roots, path)
			}
		}
		visited++
		switch {
		case err == nil && nameFits(entry) && match(path):
			found = path
		case visited > maxVisited:
			found = dir
		default:
			return nil
		}
		return filepath.SkipAll
	}
	for i := 0; i < len(roots) && found == ""; i++ {
		_ = filepath.WalkDir(roots[i], visit) // visit returns no error
	}
	return found
}

// IsDir reports whether there is a directory at a path.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// MayHoldKey is false only for a file, at a resolved path, that is seen to be
// certificates, public keys or prose.
func MayHoldKey(path string) bool {
	const mostBytes = 1 << 20 // far more than a bundle of all the world's certificates
	file, info, err := Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	text, err := ReadUpTo(file, info.Size(), mostBytes)
	hasWords := utf8.Valid(text) && bytes.Contains(bytes.TrimSpace(text), []byte(" ")) // a bare key is binary, or one long word
	onlyPublic := hasWords && !bytes.Contains(text, []byte("PRIVATE KEY")) && !bytes.Contains(text, []byte("SECRET-KEY"))
	return err != nil || info.Size() > mostBytes || !onlyPublic
}
