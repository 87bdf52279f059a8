// Package permission decides which tool calls need a person's approval. It looks
// only at a call's declared effects, so every kind of tool is judged alike.
package permission

import (
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Scope is what a session may read unasked.
type Scope struct {
	Workspace string
	// SavedOutput reports whether a path is output that the session itself saved.
	SavedOutput func(path string) bool
}

// Verdict is the decision on one call.
type Verdict struct {
	Ask bool
	// Reason says why the call needs approval.
	Reason string
}

// Decide judges a call.
func Decide(mode api.PermissionMode, scope Scope, effects tool.Effects) Verdict {
	switch {
	case mode == api.ModeAuto:
		return Verdict{}
	case effects.Command != "":
		return Verdict{true, "it runs a command"}
	case len(effects.Writes) > 0:
		return Verdict{true, "it writes " + effects.Writes[0]}
	}
	for _, path := range effects.Reads {
		if !tool.Within(path, scope.Workspace) && !scope.SavedOutput(path) {
			return Verdict{true, "it reads " + path + ", which is outside the workspace"}
		}
	}
	return Verdict{}
}
