// Package analysis tells what a bash command would run, read and write,
// without running it.
//
// It walks the syntax tree with a state that holds every directory and every
// variable value that is possible at that point. After an Unknown the state is
// only a best guess, and the walk goes on so that rules still see what follows.
package analysis

import (
	"reflect"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// What lies past a limit is Unknown.
const (
	maxSize    = 512 << 10 // bytes parsed, those of inner scripts included
	maxFrames  = 2000      // of the stack, while parsing
	maxDepth   = 200       // of the walk
	maxSteps   = 20_000    // nodes walked
	maxValues  = 2000      // that one word or variable may have
	maxWords   = 1000      // of one command
	maxDirs    = 16        // that the shell may be in
	maxNames   = 200       // variables followed
	maxEntries = 100_000   // directory entries read and values built
	maxPaths   = 20_000    // resolved
)

// Analyze describes a command that bash would run in dir, with the environment
// that getenv gives. It never returns nil.
func Analyze(command, dir string, getenv func(string) string) *tool.Script {
	script, _ := AnalyzeSearches(command, dir, getenv)
	return script
}

// AnalyzeSearches is Analyze for a caller that runs the command. That caller must
// keep guarded files out of the searches, which is what makes a read Screened.
func AnalyzeSearches(command, dir string, getenv func(string) string) (*tool.Script, []*Search) {
	a := &analyzer{out: &tool.Script{Text: command}, getenv: getenv}
	a.consequences.changing = map[*syntax.Stmt]bool{}
	a.start(dir)
	a.script(command)
	a.runTraps()
	if a.reopensOutput && a.movesInput {
		a.unknownPath("it reopens a descriptor that may stand for a file")
	}
	a.settleSecrets()
	a.settleSearches()
	a.out.Invocations = distinct(a.out.Invocations)
	return a.out, a.searches
}

type analyzer struct {
	out    *tool.Script
	getenv func(string) string
	source string // the text being walked
	state  state
	// trail joins every state since the start of the innermost loop, function or
	// line, each of which can be left at any point.
	trail    state
	mayAbort bool // an expansion may fail, which skips the rest of the line

	functions []function
	traps     []string
	ever      flags    // all that were raised anywhere, and adrift if it ever moves
	frozen    []string // read-only variables
	hasArrays bool

	reopensOutput, movesInput bool

	searches     []*Search
	consequences consequences
	// reread is above zero inside text that bash unquotes before it parses it.
	reread  int
	secrets secretFlow

	spent struct{ bytes, depth, steps, entries, paths int }
}

func (a *analyzer) unknown(why string)     { a.note(tool.Unknown{Why: why}) }
func (a *analyzer) unknownPath(why string) { a.note(tool.Unknown{Why: why, PathOnly: true}) }

func (a *analyzer) note(u tool.Unknown) {
	const plenty = 32
	a.consequences.changes++
	seen := func(v tool.Unknown) bool {
		return v == u || len(a.out.Unknown) >= plenty && v.PathOnly == u.PathOnly
	}
	if !slices.ContainsFunc(a.out.Unknown, seen) {
		a.out.Unknown = append(a.out.Unknown, u)
	}
}

// enter accounts for one step down the tree. If it agrees, leave must follow.
func (a *analyzer) enter() bool {
	if a.spent.steps++; a.spent.steps > maxSteps || a.spent.depth >= maxDepth {
		a.unknown("it is too long or too deeply nested")
		return false
	}
	a.spent.depth++
	return true
}

func (a *analyzer) leave() { a.spent.depth-- }

// distinct drops the repeats that come of walking a loop or a function again.
func distinct(list []tool.Invocation) []tool.Invocation {
	const window = 64
	kept := list[:0]
	for _, inv := range list {
		same := func(other tool.Invocation) bool {
			return slices.Equal(inv.Words, other.Words) && reflect.DeepEqual(inv, other)
		}
		if !slices.ContainsFunc(kept[max(0, len(kept)-window):], same) {
			kept = append(kept, inv)
		}
	}
	return kept
}
