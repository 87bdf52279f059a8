package disk

import (
	"io/fs"
	"path/filepath"
)

// maxVisited bounds Find to a few tenths of a second.
const maxVisited = 200_000

// Find returns a path below dir that matches, "" if there is none, or dir if it
// holds too many to look at. It follows no link, and passes over what it cannot read.
func Find(dir string, match func(path string) bool) (found string) {
	visited := 0
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		switch visited++; {
		case err == nil && match(path):
			found = path
		case visited > maxVisited:
			found = dir
		default:
			return nil
		}
		return filepath.SkipAll
	})
	return found
}
