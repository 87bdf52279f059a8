package gitignore

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/disk"
)

const maxFileBytes = 4 << 20

// Files are what one directory has that bears on the rules.
type Files struct {
	// IsRepository says that it has a .git, and Exclude is the text of that one's info/exclude.
	IsRepository bool
	Exclude      string
	// Ignore is the text of its .gitignore.
	Ignore string
}

// Enter returns the rules for the entries of dir, where r holds for dir itself. As in git,
// a repository does not inherit the rules of the one around it.
func (r *Rules) Enter(dir string, files Files) *Rules {
	if files.IsRepository {
		r = nil
	}
	return r.With(dir, []byte(files.Exclude)).With(dir, []byte(files.Ignore))
}

// Read returns the text of an ignore file at a resolved path. It is empty if the file is absent,
// and if it is a link, since git follows none to an ignore file.
func Read(path string) (string, error) {
	file, info, err := disk.Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, disk.ErrRelinked) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info.Size() > maxFileBytes {
		return "", errors.New("larger than the limit of 4 MiB, so its rules were not applied")
	}
	data, err := disk.ReadUpTo(file, info.Size(), maxFileBytes)
	return string(data), err
}
