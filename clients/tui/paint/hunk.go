package paint

import (
	"strconv"
	"strings"
)

// A hunk colours a diff that is quoted as code, a line at a time. It counts the old and new lines
// that are still to come, so that a removed "-- comment" does not pass for the name of a file.
type hunk struct{ oldLines, newLines int }

// next counts a line of a diff, and returns its format.
func (h *hunk) next(line string) format {
	starts := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	switch {
	case starts("@@"):
		*h = hunk{}
		if words := strings.Fields(line); len(words) > 2 {
			*h = hunk{rangeLength(words[1]), rangeLength(words[2])}
		}
		return format{role: cyan}
	case starts("--- ") && h.oldLines <= 0, starts("+++ ") && h.newLines <= 0:
		return format{attrs: bold}
	case starts("-"):
		h.oldLines--
		return format{role: Error}
	case starts("+"):
		h.newLines--
		return format{role: Success}
	case starts(" "), line == "":
		h.oldLines--
		h.newLines--
		return format{}
	}
	return format{role: Muted}
}

// rangeLength reads "-12,3" as 3 and "-12" as 1.
func rangeLength(lines string) int {
	_, length, found := strings.Cut(lines, ",")
	if !found {
		return 1
	}
	n, _ := strconv.Atoi(length)
	return n
}
