package hooks

import (
	"cmp"
	"context"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// fault adds a diagnostic. If the broken hook was meant for a point that guards tool calls or
// prompts, fault also adds a hook that blocks all of them that match the filter.
func (p *parser) fault(err error, meant hook.Point, f filter) {
	diagnostic := configfile.Diagnose(api.KindHook, p.path, err)
	p.found.Diagnostics = append(p.found.Diagnostics, diagnostic)
	blocker := hook.Hook{Name: "broken guard in " + p.path}
	var what string
	switch meant {
	case hook.Input:
		what = "prompt"
		blocker.Point = hook.Input
		blocker.Matches = func(e hook.Event) bool {
			name, _ := parseSlashCommand(e.Prompt)
			return f.matches(name, nil)
		}
	case hook.Preflight, hook.Approval:
		what = "tool call"
		blocker.Point = hook.Preflight
		blocker.Matches = func(e hook.Event) bool { return f.matches(e.Call.Tool, e.Fits) }
	default:
		return
	}
	reason := "A hook that guards this " + what + " is broken: " + diagnostic.String() +
		". It blocks until the user corrects or removes that hook and runs `luc reload`."
	blocker.Run = func(context.Context, hook.Event) (hook.Outcome, error) {
		return hook.Outcome{Block: true, Reason: reason}, nil
	}
	p.add(brokenGuardLabel, f.String(),
		api.Asset{Description: "Stands in for a broken guard: " + diagnostic.Message, Runs: "blocks every " + what + f.String()},
		hook.Extension(func(hook.Session) hook.Instance { return hook.Instance{Hooks: []hook.Hook{blocker}} }))
}

// Broken returns the fault of a file that cannot be parsed, and a hook that blocks
// in place of any guard that its text mentions.
func Broken(path string, data []byte, err error, o Origin) asset.Found {
	p := newParser(path, o)
	p.fault(err, guardPointInText(string(configfile.Text(data))), filter{})
	return p.found
}

// IsGuard reports whether an asset is a hook that decides on tool calls or prompts.
func IsGuard(a asset.Asset) bool {
	label := a.Name[strings.LastIndexByte(a.Name, ':')+1:]
	return a.Kind == api.KindHook && (guardPointInText(label) != "" || strings.HasPrefix(label, brokenGuardLabel))
}

// brokenGuardLabel starts the name of a hook that stands in for a guard.
const brokenGuardLabel = "broken-guard"

// guardPointInText returns the point of a guard that a text names, or "". Tool calls
// win over prompts, since a session in which they are blocked can do nothing.
func guardPointInText(text string) hook.Point {
	text = strings.ToLower(text)
	mentions := func(name string) bool { return strings.Contains(text, strings.ToLower(name)) }
	switch {
	case mentions(preToolUse), mentions(permissionRequest), mentions(preSkillCommand):
		return hook.Preflight
	case mentions(promptSubmit), mentions(promptExpansion):
		return hook.Input
	}
	return ""
}

// guardPointInNode is guardPointInText for all the text below a node.
func guardPointInNode(node *yaml.Node) hook.Point {
	point := guardPointInText(node.Value)
	for _, child := range node.Content {
		if point != hook.Preflight {
			point = cmp.Or(guardPointInNode(child), point)
		}
	}
	return point
}
