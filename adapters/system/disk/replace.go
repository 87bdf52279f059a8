package disk

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace puts content at path in one step, by renaming a temporary file over it. A reader
// sees the old file or the new, and of several writers one wins whole. The file gets
// the given mode, and is synced. The folder must exist.
//
// Replace is for files that luc makes. A user's file goes through Files.Update, which keeps
// its owner, mode and other names.
func Replace(path string, content []byte, mode fs.FileMode) error {
	return replaceFile(path, mode, func(file *os.File) error {
		if _, err := file.Write(content); err != nil {
			return err
		}
		return file.Sync()
	})
}

// ReplaceFrom is Replace for content that write produces and that can be produced
// again: the file is not synced.
func ReplaceFrom(path string, mode fs.FileMode, write func(io.Writer) error) error {
	return replaceFile(path, mode, func(file *os.File) error {
		buffered := bufio.NewWriter(file)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
}

func replaceFile(path string, mode fs.FileMode, fill func(*os.File) error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".luc-*.tmp")
	if err != nil {
		return err
	}
	err = fill(temp)
	if err == nil && mode != 0o600 { // the mode that CreateTemp gives
		err = temp.Chmod(mode)
	}
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
