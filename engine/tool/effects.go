package tool

import (
	"path/filepath"
	"slices"
	"strings"
)

// Effects declare what a call will touch. They decide whether it needs an
// approval and which other calls it may run beside.
type Effects struct {
	// Reads and Writes are absolute paths with links resolved. A directory
	// stands for everything below it.
	Reads, Writes []string
	// Command is the shell text that the call runs. It may read anything and,
	// unless ReadOnly is set, write anything.
	Command  string
	ReadOnly bool
}

// Conflicts reports whether the order of the two calls can matter.
func (e Effects) Conflicts(other Effects) bool {
	return overlap(e.writes(), other.reads()) || overlap(e.writes(), other.writes()) || overlap(other.writes(), e.reads())
}

// Harmless reports whether running the call twice, or without a record of it,
// would do no harm.
func (e Effects) Harmless() bool {
	return e.Command == "" && len(e.Writes) == 0
}

func (e Effects) reads() []string {
	if e.Command != "" {
		return []string{"/"}
	}
	return e.Reads
}

func (e Effects) writes() []string {
	if e.Command != "" && !e.ReadOnly {
		return []string{"/"}
	}
	return e.Writes
}

func overlap(these, those []string) bool {
	return slices.ContainsFunc(these, func(a string) bool {
		return slices.ContainsFunc(those, func(b string) bool { return Within(a, b) || Within(b, a) })
	})
}

// Within reports whether the clean, absolute path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator || dir == "/")
}
