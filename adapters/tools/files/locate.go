package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/luc-harness/luc/adapters/disk"
	"github.com/luc-harness/luc/engine/tool"
)

func resolve(env *tool.Env, path string) (string, error) {
	return disk.Resolve(env.Dir, env.Getenv("HOME"), path)
}

// locate resolves the path of a file that should exist. If it does not, the one
// neighbour whose name looks the same is taken: macOS names screenshots with a
// narrow space and curly quotes, and may store accents decomposed.
func locate(env *tool.Env, typed string) (string, error) {
	path, err := resolve(env, typed)
	if err != nil {
		return "", err
	}
	dir, name := filepath.Split(path)
	if !strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r == '\'' || r >= utf8.RuneSelf }) {
		return path, nil
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	look := func(name string) string { return strings.Map(plainRune, norm.NFC.String(name)) }
	want := look(name)
	var twins []string
	entries, _ := os.ReadDir(dir) // opening path reports the trouble
	for _, entry := range entries {
		if look(entry.Name()) == want {
			twins = append(twins, entry.Name())
		}
	}
	if len(twins) != 1 {
		return path, nil
	}
	return resolve(env, dir+twins[0])
}

// plainRune maps typographic quotes, dashes and spaces to what a keyboard gives.
func plainRune(r rune) rune {
	switch {
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '‟':
		return '"'
	case r >= '\u2010' && r <= '\u2015', r == '\u2212':
		return '-'
	case r >= '\u2000' && r <= '\u200a', r == '\u00a0', r == '\u202f', r == '\u205f', r == '\u3000':
		return ' '
	}
	return r
}
