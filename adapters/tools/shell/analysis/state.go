package analysis

import (
	"maps"
	"slices"
)

// state is what the shell may be like at one point. Its slice and map are
// shared between copies, so they are replaced and never changed.
type state struct {
	dirs  []workDir        // the directories that it may be in
	vars  map[string]value // the variables that the script has set
	flags flags
}

// workDir is a working directory as cd sees it, and with its links resolved.
type workDir struct{ logical, real string }

type flags uint8

const (
	dirUnknown     flags = 1 << iota // it may be in a directory other than dirs
	envAltered                       // see tool.Invocation.Altered
	varsUnknown                      // no variable is known
	globsChanged                     // an option has changed what patterns match
	filesElsewhere                   // it sees other files than luc does, as under ssh
)

func (s state) has(f flags) bool { return s.flags&f != 0 }

func (s state) equal(t state) bool {
	return s.flags == t.flags && slices.Equal(s.dirs, t.dirs) && maps.EqualFunc(s.vars, t.vars, value.equal)
}

// with returns the state after a variable is set.
func (s state) with(name string, v value) state {
	if len(s.vars) >= maxNames {
		s.flags |= varsUnknown
		return s
	}
	vars := make(map[string]value, len(s.vars)+1)
	maps.Copy(vars, s.vars)
	vars[name] = v
	s.vars = vars
	return s
}

// shell follows the state of the shell as the walk proceeds.
type shell struct {
	getenv func(string) string // the environment that the shell starts with
	state  state
	// visited joins every state since the start of the innermost loop, function or
	// line, each of which can be left at any point.
	visited  state
	mayAbort bool // an expansion may fail, which skips the rest of the line

	// These fields cover the whole command so far, subshells included.
	everSet      flags // every flag that was set anywhere, and dirUnknown if the directory ever changed
	readOnlyVars []string
	hasArrays    bool
}

// join returns a state that covers both s and t.
func (sh *shell) join(s, t state) state {
	if s.equal(t) {
		return s
	}
	joined := state{dirs: union(s.dirs, t.dirs), flags: s.flags | t.flags, vars: map[string]value{}}
	if len(joined.dirs) > maxDirs {
		joined.dirs = joined.dirs[:maxDirs]
		joined.flags |= dirUnknown
	}
	for _, vars := range []map[string]value{s.vars, t.vars} {
		for name := range vars {
			joined.vars[name] = sh.variableIn(s, name).or(sh.variableIn(t, name))
		}
	}
	return joined
}

// widen gives up on whatever a round of a loop has changed, so that the rounds end.
func (sh *shell) widen(before, after state) state {
	wide := state{dirs: before.dirs, flags: after.flags, vars: maps.Clone(after.vars)}
	if !slices.Equal(before.dirs, after.dirs) {
		wide.flags |= dirUnknown
	}
	for name, v := range after.vars {
		if !v.equal(sh.variableIn(before, name)) {
			wide.vars[name] = value{number: v.number}
		}
	}
	return wide
}

// setState moves the shell to a new state.
func (sh *shell) setState(s state) {
	sh.state = s
	sh.visited = sh.join(sh.visited, s)
}

// setFlags sets flags in the current state.
func (sh *shell) setFlags(f flags) {
	sh.state.flags |= f
	sh.visited.flags |= f
	sh.everSet |= f
}

// track returns the join of all the states that walk passes through.
func (sh *shell) track(walk func()) state {
	outer := sh.visited
	sh.visited = sh.state
	walk()
	passed := sh.visited
	sh.visited = sh.join(outer, passed)
	return passed
}

// subshell calls walk, and then undoes what walk did to the state.
func (sh *shell) subshell(walk func()) {
	outer := sh.state
	outerVisited := sh.visited
	outerMayAbort := sh.mayAbort
	walk()
	sh.state = outer
	sh.visited = outerVisited
	sh.mayAbort = outerMayAbort
}

// maybe walks something that may not run.
func (sh *shell) maybe(walk func()) {
	before := sh.state
	walk()
	sh.state = sh.join(before, sh.state)
}

// union returns the elements of s and t, each once. It changes neither slice.
func union[T comparable](s, t []T) []T {
	if slices.Equal(s, t) {
		return s
	}
	seen := make(map[T]bool, len(s))
	return slices.DeleteFunc(slices.Concat(s, t), func(x T) bool {
		repeated := seen[x]
		seen[x] = true
		return repeated
	})
}

// anyOutcome returns the outcome of a command that leaves the same state whether it succeeds or fails.
func (sh *shell) anyOutcome() outcome { return outcome{success: sh.state, failure: sh.state} }
