package analysis

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

type function struct {
	declaration *syntax.FuncDecl
	source      string
}

// define lists a function's body where it stands. Each call walks it again.
func (a *analyzer) define(n *syntax.FuncDecl) {
	if n.Name == nil || n.Name.Value == "command_not_found_handle" {
		a.unknown("it defines a function that bash calls by itself")
	}
	a.subshell(func() { a.stmt(n.Body, nil) })
	if f := (function{n, a.source}); n.Name != nil && !slices.Contains(a.functions, f) {
		a.functions = append(a.functions, f)
	}
}

// callFunctions walks every function that name may stand for.
func (a *analyzer) callFunctions(name string) (found bool) {
	for _, f := range a.functions {
		if f.declaration.Name.Value == name {
			found = true
			restore := a.reading(f.source)
			a.state = a.track(func() { a.stmt(f.declaration.Body, nil) })
			restore()
		}
	}
	return found
}

// runTraps walks the traps, which may run at any point of the script.
func (a *analyzer) runTraps() {
	for walked := 0; walked != len(a.traps); walked++ { // one may set another
		a.state = state{dirs: a.state.dirs, flags: a.ever | vague}
		before := a.state
		if a.script(a.traps[walked]); !a.state.equal(before) {
			a.unknown("a trap changes the state of the shell")
		}
	}
}
