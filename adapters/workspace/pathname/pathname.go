// Package pathname converts paths to and from the form that api.PathChange has.
package pathname

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Quote returns a path as api.PathChange has it.
func Quote(path string) string {
	if !utf8.ValidString(path) || strings.HasPrefix(path, `"`) {
		return strconv.Quote(path)
	}
	return path
}

// Unquote is the inverse of Quote. It returns "" if the quoting is broken.
func Unquote(quoted string) string {
	if !strings.HasPrefix(quoted, `"`) {
		return quoted
	}
	path, _ := strconv.Unquote(quoted)
	return path
}
