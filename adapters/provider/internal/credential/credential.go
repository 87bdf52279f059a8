package credential

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const maxFile = 4 << 20

// Runner starts a program in the client's environment and returns its standard output.
type Runner func(ctx context.Context, argv []string) ([]byte, error)

// Variables is a copy of some of a client's environment.
type Variables map[string]string

// Read copies the named variables, and those that decide where files and
// programs are found.
func Read(getenv func(string) string, names ...string) Variables {
	env := Variables{}
	for _, name := range append([]string{"HOME", "PATH", "PWD"}, names...) {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			env[name] = value
		}
	}
	return env
}

// First returns the value of the first of these variables that is set.
func (v Variables) First(names ...string) string {
	for _, name := range names {
		if v[name] != "" {
			return v[name]
		}
	}
	return ""
}

// IsOn reports whether a variable's value turns a switch on, as Claude Code reads it.
func IsOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

// File returns the text of a file without its BOM, or fs.ErrNotExist. The path
// may start at the client's home or directory, and never starts at the daemon's.
func (v Variables) File(path string) (string, error) {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		if !filepath.IsAbs(v["HOME"]) {
			return "", fmt.Errorf("%s: HOME is not set: %w", path, fs.ErrNotExist)
		}
		path = filepath.Join(v["HOME"], rest)
	}
	if !filepath.IsAbs(path) {
		if !filepath.IsAbs(v["PWD"]) {
			return "", fmt.Errorf("%s is a relative path, and PWD is not set; give the whole path", path)
		}
		path = filepath.Join(v["PWD"], path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case path == os.DevNull:
		return "", nil
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	return text.StripBOM(string(data)), err
}

// OptionalFile is File, except that a missing file is empty.
func (v Variables) OptionalFile(path string) (string, error) {
	content, err := v.File(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return content, err
}

// Secrets collects the credentials that a source has come across. It is safe
// for concurrent use, and a nil *Secrets lists nothing.
type Secrets struct {
	mu   sync.Mutex
	list []string
}

// Add records the secrets that are new and not empty.
func (s *Secrets) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" && !slices.Contains(s.list, secret) {
			s.list = append(s.list, secret)
		}
	}
}

// List returns a copy of the secrets so far.
func (s *Secrets) List() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.list)
}

// IsWellFormed reports whether each secret is one word of ASCII, or empty.
func IsWellFormed(secrets ...string) bool {
	return !strings.ContainsFunc(strings.Join(secrets, ""), func(r rune) bool { return r <= ' ' || r > '~' })
}
