package analysis

import (
	"reflect"
	"slices"

	"github.com/luc-harness/luc/engine/tool"
)

// report gathers what the analysis finds.
type report struct {
	script *tool.Script
	// changes counts the findings that may change something: a write, a program that
	// is not read-only, or an Unknown.
	changes int
}

// unknown records that the command may run something that is not listed.
func (r *report) unknown(why string) { r.addUnknown(tool.Unknown{Why: why}) }

// unknownPath records that the command may use a file that is not listed.
func (r *report) unknownPath(why string) { r.addUnknown(tool.Unknown{Why: why, PathOnly: true}) }

// addUnknown adds an Unknown, unless it is a repeat or there are already plenty of its kind.
func (r *report) addUnknown(u tool.Unknown) {
	const plenty = 32
	r.changes++
	covers := func(other tool.Unknown) bool {
		return other == u || len(r.script.Unknown) >= plenty && other.PathOnly == u.PathOnly
	}
	if !slices.ContainsFunc(r.script.Unknown, covers) {
		r.script.Unknown = append(r.script.Unknown, u)
	}
}

// dropRepeats drops the repeats that come of walking a loop or a function again.
func dropRepeats(list []tool.Invocation) []tool.Invocation {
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

// reveal records the first way in which the command could show a secret that is not redacted.
func (r *report) reveal(secret, how string) {
	if r.script.Reveals == "" {
		r.script.Reveals = how + ", which could show a secret in " + secret + " in a form that is not redacted"
	}
}
