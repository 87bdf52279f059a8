package api

import "strings"

// PermissionMode says which tool calls run without an approval. Deny and ask
// rules hold in every mode.
type PermissionMode string

// The modes; docs/security.md says what each allows.
const (
	ModePlan        PermissionMode = "plan"
	ModeDefault     PermissionMode = "default"
	ModeAcceptEdits PermissionMode = "accept-edits"
	ModeSandboxed   PermissionMode = "sandboxed"
	ModeAuto        PermissionMode = "auto"
)

// Values lists the modes.
func (PermissionMode) Values() []string {
	return []string{"plan", "default", "accept-edits", "sandboxed", "auto"}
}

// Within returns m if it allows nothing that ceiling does not, and otherwise ceiling.
func (m PermissionMode) Within(ceiling PermissionMode) PermissionMode {
	if m == ModePlan || m != "" && ceiling == ModeAuto || m == ModeDefault && ceiling == ModeAcceptEdits {
		return m
	}
	return ceiling
}

// Canonical returns luc's name for a mode that may be given by Claude Code's, and
// the approval policy that such a name implies, if any.
func (m PermissionMode) Canonical() (PermissionMode, ApprovalPolicy) {
	switch name := strings.ToLower(string(m)); name {
	case "manual":
		return ModeDefault, ""
	case "acceptedits":
		return ModeAcceptEdits, ""
	case "bypasspermissions":
		return ModeAuto, ""
	case "dontask":
		return ModeDefault, ApprovalsDeny
	default:
		return PermissionMode(name), ""
	}
}

// Action is what a rule or a verdict says of a call.
type Action string

// The actions, from the weakest.
const (
	ActionAllow Action = "allow"
	ActionAsk   Action = "ask"
	ActionDeny  Action = "deny"
)

// Values lists the actions.
func (Action) Values() []string { return []string{"allow", "ask", "deny"} }

// Verdict is the decision on one call.
type Verdict struct {
	Action         Action   `json:"action"`
	Reason         string   `json:"reason"`
	Rule           string   `json:"rule,omitempty" doc:"The rule that decided, if one did."`
	Source         string   `json:"source" doc:"Where the rule is from, such as a file and line; else the mode."`
	SuggestedRules []string `json:"suggested_rules,omitempty" doc:"The narrowest allow rules under which the call would run unasked."`
}

// String returns the reason with what decided it.
func (v Verdict) String() string {
	if v.Rule != "" {
		return v.Reason + " (rule " + v.Rule + ", " + v.Source + ")"
	}
	return v.Reason + " (" + v.Source + ")"
}

// ExplainParams are the parameters of config/explain.
type ExplainParams struct {
	Call string `json:"call" doc:"Written like a rule: Bash(git push), Read(.env), Edit(go.mod)."`
	Cwd  string `json:"cwd,omitempty" doc:"Default: the client's."`
	Permissions
}

// Permissions are the options that say what a turn may do.
type Permissions struct {
	PermissionMode  PermissionMode `json:"permission_mode,omitempty" doc:"Default: the session's. Claude Code's names work too."`
	AllowedTools    []string       `json:"allowed_tools,omitempty" doc:"Further allow rules."`
	DisallowedTools []string       `json:"disallowed_tools,omitempty" doc:"Further deny rules."`
	AddDirs         []string       `json:"add_dirs,omitempty" doc:"Directories that count as part of the workspace."`
	Trust           bool           `json:"trust,omitempty" doc:"Trust the workspace as it is, without remembering that."`
}

// Explanation is the result of config/explain.
type Explanation struct {
	Verdict
	Mode      PermissionMode `json:"mode"`
	Sandboxed bool           `json:"sandboxed"`
	Notes     []string       `json:"notes,omitempty" doc:"What of the project's settings was left out."`
}

// TrustParams are the parameters of workspace/trust.
type TrustParams struct {
	Cwd    string `json:"cwd,omitempty" doc:"Default: the client's."`
	Accept string `json:"accept,omitempty" doc:"The version that the user was shown. If the content has changed since, nothing is accepted."`
	Revoke bool   `json:"revoke,omitempty" doc:"Forget all that was accepted or remembered for the repository."`
}

// Trust describes what a workspace would run or grant once the user trusts it.
type Trust struct {
	Workspace  string   `json:"workspace"`
	Trusted    bool     `json:"trusted" doc:"Nothing is pending."`
	Version    string   `json:"version"`
	Pending    []string `json:"pending" doc:"What is new, and waits to be accepted."`
	Accepted   []string `json:"accepted" doc:"What was accepted before and is still there."`
	Gone       []string `json:"gone" doc:"What was there when the user last accepted, and no longer is."`
	Remembered []string `json:"remembered" doc:"The rules that approvals have saved for the project."`
}
