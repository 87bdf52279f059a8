package hooks

import (
	"strings"

	"github.com/luc-harness/luc/engine/hook"
)

const (
	preToolUse         = "PreToolUse"
	permissionRequest  = "PermissionRequest"
	postToolUse        = "PostToolUse"
	postToolUseFailure = "PostToolUseFailure"
	notification       = "Notification"
	stopFailure        = "StopFailure"
	permissionDenied   = "PermissionDenied"
	promptSubmit       = "UserPromptSubmit"
	promptExpansion    = "UserPromptExpansion"
	preSkillCommand    = "PreSkillShellCommand"
)

// event is one of Claude Code's events.
type event struct {
	name string
	// point is where the engine runs the event's hooks. It is empty if the event is observed or never fires.
	point hook.Point
	// observed says that the event is derived from the session's log.
	observed bool
	// subject is the key of the input that a matcher is compared with, if any.
	subject string
	// canBlock says that a hook can block what the event announces.
	canBlock bool
}

// findEvent finds an event by its name in any letter case.
func findEvent(name string) (event, bool) {
	for _, ev := range [...]event{
		{name: "SessionStart", point: hook.SessionStart, subject: "source"},
		{name: promptSubmit, point: hook.Input, canBlock: true},
		{name: preToolUse, point: hook.Preflight, subject: "tool_name", canBlock: true},
		{name: promptExpansion, point: hook.Input, subject: "command_name", canBlock: true},
		{name: preSkillCommand, point: hook.Preflight, subject: "tool_name", canBlock: true},
		{name: permissionRequest, point: hook.Approval, subject: "tool_name", canBlock: true},
		{name: postToolUse, point: hook.Result, subject: "tool_name", canBlock: true},
		{name: postToolUseFailure, point: hook.Result, subject: "tool_name", canBlock: true},
		{name: "Stop", point: hook.Stop, canBlock: true},
		{name: "SubagentStart", point: hook.SubagentStart, subject: "agent_type"},
		{name: "SubagentStop", point: hook.SubagentStop, subject: "agent_type", canBlock: true},
		{name: "PreCompact", point: hook.BeforeCompact, subject: "trigger", canBlock: true},
		{name: "PostCompact", point: hook.AfterCompact, subject: "trigger"},
		{name: "SessionEnd", point: hook.SessionEnd, subject: "reason"},

		{name: notification, observed: true, subject: "notification_type"},
		{name: stopFailure, observed: true, subject: "error"},
		{name: permissionDenied, observed: true, subject: "tool_name"},

		// luc knows these names, but never fires them.
		{name: "Setup"}, {name: "Interrupt"}, {name: "PostToolBatch"},
		{name: "TaskCreated"}, {name: "TaskCompleted"}, {name: "TeammateIdle"},
		{name: "WorktreeCreate"}, {name: "WorktreeRemove"}, {name: "ConfigChange"}, {name: "InstructionsLoaded"},
		{name: "CwdChanged"}, {name: "FileChanged"}, {name: "DirectoryAdded"},
		{name: "Elicitation"}, {name: "ElicitationResult"}, {name: "MessageDisplay"},
		{name: "PreModelSwitch"}, {name: "PostModelSwitch"},
	} {
		if strings.EqualFold(ev.name, strings.TrimSpace(name)) {
			return ev, true
		}
	}
	return event{}, false
}

// isSupported reports whether luc ever fires the event.
func (ev event) isSupported() bool { return ev.point != "" || ev.observed }

// guardsCalls reports whether a hook decides on a tool call before it runs.
func (ev event) guardsCalls() bool { return ev.point == hook.Preflight || ev.point == hook.Approval }

// isGuard reports whether a hook decides on something that is yet to happen: a call or a prompt.
func (ev event) isGuard() bool { return ev.guardsCalls() || ev.point == hook.Input }

func (ev event) hasCall() bool { return ev.guardsCalls() || ev.point == hook.Result }

func (ev event) isStop() bool { return ev.point == hook.Stop || ev.point == hook.SubagentStop }

// takesPlainText reports whether plain output is context for the model.
func (ev event) takesPlainText() bool { return ev.point == hook.SessionStart || ev.point == hook.Input }
