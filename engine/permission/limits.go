package permission

import (
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Limits restrict every call whatever the mode and the allow rules say. A string
// names the setting that asks for it, and is empty if none does.
type Limits struct {
	// NoAuto makes the mode auto count as default.
	NoAuto string
	// ReadsInside and WritesInside keep calls within the workspace and the added
	// directories, of which the paths in Outside are no part.
	ReadsInside, WritesInside string
	Outside                   []string
	// ManagedRulesOnly drops the allow rules that are not an administrator's.
	ManagedRulesOnly string
	// Sandbox confines commands in every mode, and NoUnsandboxed lets none out.
	Sandbox, NoUnsandboxed string
}

// Request describes a call under these limits. noSandbox says why commands cannot be
// confined here; it is asked only if they are to be.
func (l Limits) Request(toolName string, effects tool.Effects, mode api.PermissionMode, noSandbox func() string) Request {
	if mode == api.ModeAuto && l.NoAuto != "" {
		mode = api.ModeDefault
	}
	r := Request{Tool: toolName, Effects: effects, Mode: mode, Sandbox: mode == api.ModeSandboxed || l.Sandbox != ""}
	if r.Sandbox && effects.Script != nil {
		r.NoSandbox = noSandbox()
	}
	return r
}

// restrictLimits returns what the limits say of the call, or no action.
func (j *judge) restrictLimits() (v api.Verdict) {
	if j.Effects.Script != nil && j.Sandbox && !j.Confined() {
		reason := "it would run outside the sandbox"
		if j.NoSandbox != "" {
			reason = "there is no sandbox for it: " + j.NoSandbox
		}
		if j.limits.NoUnsandboxed != "" {
			return api.Verdict{Action: api.ActionDeny, Reason: reason, Source: j.limits.NoUnsandboxed}
		}
		if j.limits.Sandbox != "" {
			v = api.Verdict{Action: api.ActionAsk, Reason: reason, Source: j.limits.Sandbox}
		}
	}
	for _, a := range j.Effects.Accesses() {
		setting := j.limits.ReadsInside
		if a.Use == tool.Write {
			setting = j.limits.WritesInside
		}
		if setting == "" || j.isInside(a) || a.Use == tool.Mention && !j.places.Exists(a.Path) {
			continue
		}
		action := api.ActionDeny
		if j.Effects.Script != nil { // as in Claude Code, since much of what a command names is harmless
			action = api.ActionAsk
		}
		v = stronger(v, api.Verdict{Action: action, Reason: describe(a) + ", outside the working directories", Source: setting})
	}
	return v
}

// isInside reports whether an access keeps to the working directories and to what luc keeps for the session.
func (j *judge) isInside(a tool.Access) bool {
	if withinAny(a.Path, j.limits.Outside) {
		return false
	}
	if tool.Within(a.Path, j.places.Workspace) || withinAny(a.Path, j.places.Added) || j.inMemory(a) {
		return true
	}
	return a.Use != tool.Write && (withinAny(a.Path, j.places.Readable) || j.isSavedOutput(a.Path))
}
