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
	return write(folder(from, o), dir, o)
}

// Digest names what a folder holds: its paths, contents, links and execute bits.
// Empty folders do not count, as git keeps none.
func Digest(dir string) (string, error) {
	sum := sha256.New()
	err := folder(dir, Options{})(func(e entry) (err error) {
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

// folder lists what is below dir by name, and follows no link there.
func folder(dir string, o Options) source {
	return func(visit func(entry) error) error {
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return err
		}
		return filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			name, _ := filepath.Rel(dir, path)
			e := entry{name: name}
			switch {
			case err != nil:
				return err
			case name == "." && !d.IsDir():
				return refuse("%s is no folder", dir)
			case name == ".":
				return nil
			case o.skips(name) && d.IsDir():
				return fs.SkipDir
			case o.skips(name):
				return nil
			}
			switch e.mode = d.Type(); e.mode {
			case fs.ModeSymlink:
				if e.target, err = os.Readlink(path); err != nil {
					return err
				}
			case 0:
				file, info, err := disk.Open(path)
				if err != nil {
					return err
				}
				defer file.Close()
				e.mode, e.size, e.body = info.Mode(), info.Size(), file
			}
			return visit(e)
		})
	}
}
