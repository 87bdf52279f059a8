package download

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// Copy copies a folder into dir, under the rules of Unpack.
func Copy(from, dir string, o Options) error {
	return writeTree(folderEntries(from, o), dir, o)
}

// Digest returns a hash of what a folder holds: its paths, contents, links and execute bits.
// Empty folders do not count, as git keeps none.
func Digest(dir string) (string, error) {
	sum := sha256.New()
	err := folderEntries(dir, Options{})(func(e entry) (err error) {
		switch {
		case e.mode.IsRegular():
			fmt.Fprintf(sum, "file %q %t %d\n", e.name, e.mode&0o100 != 0, e.size)
			_, err = io.Copy(sum, e.body)
		case !e.mode.IsDir():
			fmt.Fprintf(sum, "other %q %q\n", e.name, e.target)
		}
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// folderEntries walks what is below dir in the order of the names, and follows no link there.
func folderEntries(dir string, o Options) walker {
	return func(visit func(entry) error) error {
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return err
		}
		return filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			name, _ := filepath.Rel(dir, path)
			switch {
			case err != nil:
				return err
			case name == "." && !d.IsDir():
				return invalid("%s is no folder", dir)
			case name == ".":
				return nil
			case o.skips(name) && d.IsDir():
				return fs.SkipDir
			case o.skips(name):
				return nil
			}
			return visitPath(path, entry{name: name, mode: d.Type()}, visit)
		})
	}
}

// visitPath completes an entry with the content or the link target at path, and visits it.
func visitPath(path string, e entry, visit func(entry) error) error {
	switch {
	case e.mode == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		e.target = target
	case e.mode.IsRegular():
		file, info, err := disk.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		e.mode = info.Mode()
		e.size = info.Size()
		e.body = file
	}
	return visit(e)
}
