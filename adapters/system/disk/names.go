package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Locate is Resolve for a path that a model gave to a tool. Where a file or folder on the
// way does not exist, the neighbour whose name looks the same is taken: macOS names
// screenshots with a narrow space and curly quotes, and may store accents decomposed.
func Locate(dir, home, path string) (string, error) {
	full, err := absolute(dir, home, path)
	if err != nil {
		return "", err
	}
	return walk(full, spellingIn)
}

// spellingIn returns the name under which dir holds name, or name if it holds no such thing.
func spellingIn(dir, name string) (string, error) {
	if isASCII(name) && !strings.ContainsAny(name, ` '"-`) {
		return name, nil
	}
	_, err := os.Lstat(dir + "/" + name)
	if !errors.Is(err, fs.ErrNotExist) {
		return name, nil
	}
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return name, nil //nolint:nilerr // Opening the path reports the trouble.
	}
	defer folder.Close()
	neighbours, _ := folder.Readdirnames(-1) // opening the path reports this trouble too

	plain := PlainName(name)
	var alike, equivalent []string
	for _, neighbour := range neighbours {
		if PlainName(neighbour) != plain {
			continue
		}
		alike = append(alike, neighbour)
		if norm.NFC.String(neighbour) == norm.NFC.String(name) {
			equivalent = append(equivalent, neighbour)
		}
	}
	switch {
	case len(alike) == 0:
		return name, nil
	case len(alike) == 1:
		return alike[0], nil
	case len(equivalent) == 1:
		return equivalent[0], nil
	}
	return "", fmt.Errorf("%d names in %s look like %q, but none is spelled that way; copy the one you mean from Glob's result",
		len(alike), dir, name)
}

// PlainName returns one spelling for all the names, paths or patterns that look the same.
func PlainName(name string) string {
	if isASCII(name) || !utf8.ValidString(name) {
		return name
	}
	return strings.Map(PlainRune, norm.NFC.String(name))
}

// PlainRune maps typographic quotes, dashes and spaces to what a keyboard gives.
func PlainRune(r rune) rune {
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

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// bracketedName finds what web frameworks and project templates put into file names, such
// as [id], [[...slug]] and {{name}}. It also finds escapes, so that those can be skipped.
var bracketedName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|\[+[\pL\pN_.][\pL\pN_.=-]*\]+|\{\{[\pL\pN_. -]+\}\}`)
})

// PlainPattern returns a glob to match against the PlainName of paths. A part such as [id]
// then matches that very text, besides what it means in a glob.
func PlainPattern(glob string) string {
	const maxBracketed = 8 // each doubles the work of a match
	glob = PlainName(glob)
	if !strings.Contains(glob, "[") && !strings.Contains(glob, "{{") {
		return glob
	}
	escaper := strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	count := 0
	return bracketedName().ReplaceAllStringFunc(glob, func(part string) string {
		if part[0] == '\\' || count == maxBracketed {
			return part
		}
		count++
		return "{" + part + "," + escaper.Replace(part) + "}"
	})
}
