// Package disk gives safe access to users' files: a path is resolved once, that
// same path is opened, and a change lands whole or not at all.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is how many links one path may pass before it counts as a loop.
const maxLinks = 40

// Resolve returns the absolute path, free of links, that path names when seen
// from dir. A leading ~ stands for home. The last parts need not exist, and a
// dangling link resolves to where it points. As in the kernel, ".." applies to
// a link's target and not to the link.
func Resolve(dir, home, path string) (string, error) {
	full, err := absolute(dir, home, path)
	if err != nil {
		return "", err
	}
	return resolveLinks(full)
}

func absolute(dir, home, path string) (string, error) {
	switch {
	case path == "":
		return "", errors.New("the path is empty")
	case strings.ContainsRune(path, 0):
		return "", fmt.Errorf("the path %q holds a NUL character", path)
	case path == "~" || strings.HasPrefix(path, "~/"):
		if !filepath.IsAbs(home) {
			return "", fmt.Errorf("cannot expand %s because HOME is not set to an absolute path; give the whole path", path)
		}
		return home + path[1:], nil
	case filepath.IsAbs(path):
		return path, nil
	case !filepath.IsAbs(dir):
		return "", fmt.Errorf("%s is not an absolute path", path)
	}
	return dir + "/" + path, nil
}

func resolveLinks(path string) (string, error) {
	return walk(path, func(_, name string) (string, error) { return name, nil })
}

// walk resolves an absolute path. spell says under which name a folder holds each part.
func walk(path string, spell func(dir, name string) (string, error)) (string, error) {
	resolved := "/"
	links := 0
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		name, err := spell(resolved, name)
		if err != nil {
			return "", err
		}
		next := filepath.Join(resolved, name)
		if name == "" || name == "." || name == ".." {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		switch {
		case err == nil:
			links++
			if links > maxLinks {
				return "", fmt.Errorf("%s leads into a loop of symbolic links", path)
			}
			if filepath.IsAbs(target) {
				resolved = "/"
			}
			rest = target + "/" + rest
		case errors.Is(err, syscall.EINVAL), errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			resolved = next
		default:
			return "", fmt.Errorf("cannot reach %s: %w", next, errors.Unwrap(err))
		}
	}
	return resolved, nil
}
