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
func (d *decision) restrictLimits() (v api.Verdict) {
	if d.Effects.Script != nil && d.Sandbox && !d.Confined() {
		reason := "it would run outside the sandbox"
		if d.NoSandbox != "" {
			reason = "there is no sandbox for it: " + d.NoSandbox
		}
		if d.limits.NoUnsandboxed != "" {
			return api.Verdict{Action: api.ActionDeny, Reason: reason, Source: d.limits.NoUnsandboxed}
		}
		if d.limits.Sandbox != "" {
			v = api.Verdict{Action: api.ActionAsk, Reason: reason, Source: d.limits.Sandbox}
		}
	}
	for _, a := range d.Effects.Accesses() {
		setting := d.limits.ReadsInside
		if a.Use == tool.Write {
			setting = d.limits.WritesInside
		}
		if setting == "" || d.isInside(a) || a.Use == tool.Mention && !d.places.Exists(a.Path) {
			continue
		}
		action := api.ActionDeny
		if d.Effects.Script != nil { // as in Claude Code, since much of what a command names is harmless
			action = api.ActionAsk
		}
		v = stronger(v, api.Verdict{Action: action, Reason: describeAccess(a) + ", outside the working directories", Source: setting})
	}
	return v
}

// isInside reports whether an access keeps to the working directories and to what luc keeps for the session.
func (d *decision) isInside(a tool.Access) bool {
	if withinAny(a.Path, d.limits.Outside) {
		return false
	}
	if tool.Within(a.Path, d.places.Workspace) || withinAny(a.Path, d.places.Added) || d.inMemory(a) {
		return true
	}
	return a.Use != tool.Write && (withinAny(a.Path, d.places.Readable) || d.isSavedOutput(a.Path))
}
