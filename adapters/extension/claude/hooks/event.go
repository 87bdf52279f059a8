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
	// point is empty for one that is observed in the log, or never fires.
	point    hook.Point
	observed bool
	// subject is the key of the input that a matcher is held against, if any.
	subject string
	// blocks says that a hook can block it.
	blocks bool
}

// eventNamed matches in any letter case.
func eventNamed(name string) (event, bool) {
	for _, ev := range [...]event{
		{name: "SessionStart", point: hook.SessionStart, subject: "source"},
		{name: promptSubmit, point: hook.Input, blocks: true},
		{name: preToolUse, point: hook.Preflight, subject: "tool_name", blocks: true},
		{name: promptExpansion, point: hook.Input, subject: "command_name", blocks: true},
		{name: preSkillCommand, point: hook.Preflight, subject: "tool_name", blocks: true},
		{name: permissionRequest, point: hook.Approval, subject: "tool_name", blocks: true},
		{name: postToolUse, point: hook.Result, subject: "tool_name", blocks: true},
		{name: postToolUseFailure, point: hook.Result, subject: "tool_name", blocks: true},
		{name: "Stop", point: hook.Stop, blocks: true},
		{name: "SubagentStart", point: hook.SubagentStart, subject: "agent_type"},
		{name: "SubagentStop", point: hook.SubagentStop, subject: "agent_type", blocks: true},
		{name: "PreCompact", point: hook.BeforeCompact, subject: "trigger", blocks: true},
		{name: "PostCompact", point: hook.AfterCompact, subject: "trigger"},
		{name: "SessionEnd", point: hook.SessionEnd, subject: "reason"},

		{name: notification, observed: true, subject: "notification_type"},
		{name: stopFailure, observed: true, subject: "error"},
		{name: permissionDenied, observed: true, subject: "tool_name"},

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

func (ev event) guards() bool { return ev.point == hook.Preflight || ev.point == hook.Approval }

// gates reports whether a hook decides on something that is yet to happen: a call or a prompt.
func (ev event) gates() bool { return ev.guards() || ev.point == hook.Input }

func (ev event) hasCall() bool { return ev.guards() || ev.point == hook.Result }

func (ev event) stops() bool { return ev.point == hook.Stop || ev.point == hook.SubagentStop }

// takesText reports whether plain output is context for the model.
func (ev event) takesText() bool { return ev.point == hook.SessionStart || ev.point == hook.Input }
