package analysis

import (
	"maps"
	"slices"
)

// state is what the shell may be like at one point. Its slice and map are
// shared between copies, so they are replaced and never changed.
type state struct {
	dirs  []place
	vars  map[string]value // those that the script sets
	flags flags
}

// place is a working directory as cd sees it, and with its links resolved.
type place struct{ logical, real string }

type flags uint8

const (
	adrift   flags = 1 << iota // it may be in a directory other than dirs
	altered                    // see tool.Invocation.Altered
	vague                      // no variable is known
	oddGlobs                   // an option has changed what patterns match
)

func (s state) has(f flags) bool { return s.flags&f != 0 }

func (s state) equal(t state) bool {
	return s.flags == t.flags && slices.Equal(s.dirs, t.dirs) && maps.EqualFunc(s.vars, t.vars, value.equal)
}

func (s state) with(name string, v value) state {
	if len(s.vars) >= maxNames {
		s.flags |= vague
		return s
	}
	vars := make(map[string]value, len(s.vars)+1)
	maps.Copy(vars, s.vars)
	vars[name] = v
	s.vars = vars
	return s
}

// join returns a state that covers both.
func (a *analyzer) join(s, t state) state {
	if s.equal(t) {
		return s
	}
	joined := state{dirs: union(s.dirs, t.dirs), flags: s.flags | t.flags, vars: map[string]value{}}
	if len(joined.dirs) > maxDirs {
		joined.dirs, joined.flags = joined.dirs[:maxDirs], joined.flags|adrift
	}
	for _, vars := range []map[string]value{s.vars, t.vars} {
		for name := range vars {
			joined.vars[name] = a.variableIn(s, name).or(a.variableIn(t, name))
		}
	}
	return joined
}

// widen gives up on whatever a round of a loop has changed, so that the rounds end.
func (a *analyzer) widen(before, after state) state {
	wide := state{dirs: before.dirs, flags: after.flags, vars: maps.Clone(after.vars)}
	if !slices.Equal(before.dirs, after.dirs) {
		wide.flags |= adrift
	}
	for name, v := range after.vars {
		if !v.equal(a.variableIn(before, name)) {
			wide.vars[name] = value{number: v.number}
		}
	}
	return wide
}

func (a *analyzer) become(s state) {
	a.state, a.trail = s, a.join(a.trail, s)
}

func (a *analyzer) raise(f flags) {
	a.state.flags |= f
	a.trail.flags |= f
	a.ever |= f
}

// track returns the join of all the states that walk passes through.
func (a *analyzer) track(walk func()) state {
	outer := a.trail
	a.trail = a.state
	walk()
	passed := a.trail
	a.trail = a.join(outer, passed)
	return passed
}

// subshell undoes what walk does to the state.
func (a *analyzer) subshell(walk func()) {
	current, trail, mayAbort := a.state, a.trail, a.mayAbort
	walk()
	a.state, a.trail, a.mayAbort = current, trail, mayAbort
}

// perhaps walks something that may not run.
func (a *analyzer) perhaps(walk func()) {
	before := a.state
	walk()
	a.state = a.join(before, a.state)
}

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
