package tool

import (
	"path/filepath"
	"slices"
	"strings"
)

// Effects declare what a call will touch. They alone decide whether it may run,
// and which other calls it may run beside.
type Effects struct {
	// Reads and Writes are absolute paths with links resolved. A directory
	// stands for everything below it that Env.Hidden does not hide.
	Reads, Writes []string
	Hosts         []string
	// Script is the shell command that the call runs, if any.
	Script *Script
	// Typed says that the script is only a guess at text that is typed into a running program,
	// which may do anything with it. Subject names that program.
	Typed bool
	// Unconfined asks to run the script outside the sandbox.
	Unconfined bool
	// ServedBy names the program or server that serves the call, if luc cannot tell
	// what that does. Only a rule with the tool's name allows it.
	ServedBy string
	// ClaimsReadOnly is that program's or server's own word that the call changes nothing.
	// It orders calls and grants nothing.
	ClaimsReadOnly bool
	// Private says that the Hosts are on this machine or its network. In every mode,
	// only an approval or a rule that names the host allows that.
	Private bool
	// Consent, if set, is a question that only a person can settle, in every mode.
	Consent string
	// EndsPlan says that the answer to its approval may choose the mode to go on in.
	EndsPlan bool
	// AwaitsJob says that the call waits for a job, so that what changes meanwhile is charged to it.
	AwaitsJob bool
	// AfterWrites makes the call wait for the writes before it in its reply.
	AfterWrites bool
	// Ordered keeps the call in order with all others that have it, and with writes.
	Ordered bool
	// Moves is for a call that moves the session. It stays in order with every other call.
	Moves bool
	// Subject is what a rule such as Skill(pdf) or Agent(Explore) is held against.
	Subject string
}

// OwnAccesses returns the paths that are opened by the tool or by its shell.
func (e Effects) OwnAccesses() (accesses []Access) {
	for _, path := range e.Reads {
		accesses = append(accesses, Access{Path: path, Use: Read})
	}
	for _, path := range e.Writes {
		accesses = append(accesses, Access{Path: path, Use: Write})
	}
	if e.Script != nil {
		accesses = append(accesses, e.Script.Redirections...)
	}
	return accesses
}

// Accesses returns OwnAccesses, and the paths of the programs that the shell runs.
func (e Effects) Accesses() []Access {
	accesses := e.OwnAccesses()
	if e.Script != nil {
		for _, call := range e.Script.Invocations {
			accesses = append(accesses, call.Paths...)
		}
	}
	return accesses
}

// ReadOnly reports whether the call is known to write nothing.
func (e Effects) ReadOnly() bool { return len(e.writes()) == 0 }

// Conflicts reports whether the order of the two calls can matter.
func (e Effects) Conflicts(other Effects) bool {
	if e.Ordered && other.Ordered || e.Moves || other.Moves {
		return true
	}
	return overlap(e.writes(), other.reads()) || overlap(e.writes(), other.writes()) || overlap(other.writes(), e.reads())
}

// Harmless reports whether running the call twice, or without a record of it,
// would do no harm.
func (e Effects) Harmless() bool {
	return e.Script == nil && e.ServedBy == "" && len(e.Writes) == 0 && len(e.Hosts) == 0 && !e.Moves
}

func (e Effects) reads() []string {
	if e.Script != nil || e.ServedBy != "" || e.AfterWrites || e.Ordered {
		return []string{"/"}
	}
	return e.Reads
}

func (e Effects) writes() []string {
	if e.Typed || e.Script != nil && !e.Script.ReadOnly() || e.ServedBy != "" && !e.ClaimsReadOnly {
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
