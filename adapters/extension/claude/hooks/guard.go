package hooks

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// fault gives a diagnostic. If what is broken was meant for a point that guards tool
// calls or prompts, it also blocks those that pass the filter.
func (p *parser) fault(err error, meant hook.Point, f filter) {
	diagnostic := configfile.Diagnose(api.KindHook, p.path, err)
	p.found.Diagnostics = append(p.found.Diagnostics, diagnostic)
	standIn, what := hook.Hook{Name: "broken guard in " + p.path}, "prompt"
	switch meant {
	case hook.Input:
		standIn.Point = hook.Input
		standIn.Matches = func(e hook.Event) bool {
			name, _ := commandOf(e.Prompt)
			return f.passes(name, nil)
		}
	case hook.Preflight, hook.Approval:
		standIn.Point, what = hook.Preflight, "tool call"
		standIn.Matches = func(e hook.Event) bool { return f.passes(e.Call.Tool, e.Fits) }
	default:
		return
	}
	reason := "A hook that guards this " + what + " is broken: " + diagnostic.String() +
		". It blocks until the user corrects or removes that hook and runs `luc reload`."
	standIn.Run = func(context.Context, hook.Event) (hook.Outcome, error) {
		return hook.Outcome{Block: true, Reason: reason}, nil
	}
	p.add(brokenGuard, f.String(),
		api.Asset{Description: "Stands in for a broken guard: " + diagnostic.Message, Runs: "blocks every " + what + f.String()},
		hook.Extension(func(hook.Session) hook.Instance { return hook.Instance{Hooks: []hook.Hook{standIn}} }))
}

// Broken returns the fault of a file that cannot be parsed, and a hook that blocks
// in place of any guard that its text mentions.
func Broken(path string, data []byte, err error, o Origin) asset.Found {
	p := newParser(path, o)
	p.fault(err, guardMentioned(string(configfile.Text(data))), filter{})
	return p.found
}

// IsGuard reports whether an asset is a hook that decides on tool calls or prompts.
func IsGuard(a asset.Asset) bool {
	label := a.Name[strings.LastIndexByte(a.Name, ':')+1:]
	return a.Kind == api.KindHook && (guardMentioned(label) != "" || strings.HasPrefix(label, brokenGuard))
}

// brokenGuard starts the name of a hook that stands in for a guard.
const brokenGuard = "broken-guard"

// guardMentioned returns the point of a guard that a text names, or "". Tool calls
// come first, since a session in which they are blocked can do nothing.
func guardMentioned(text string) hook.Point {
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

// guardIn is guardMentioned for all the text below a node.
func guardIn(node *yaml.Node) hook.Point {
	point := guardMentioned(node.Value)
	for _, child := range node.Content {
		if point != hook.Preflight {
			point = cmp.Or(guardIn(child), point)
		}
	}
	return point
}

// cutShort is the failure of a hook that was kept from giving its answer, as opposed
// to one that failed by itself.
type cutShort struct {
	error
	// closed says that the hook's session or instance has ended.
	closed bool
}

// failure returns what a failed run means. The error is for a hook that is passed over.
func (h *handler) failure(answer reply, err error) (hook.Outcome, error) {
	if !h.event.blocks || h.event.stops() || h.inBackground() {
		return hook.Outcome{}, err
	}
	short, isShort := errors.AsType[cutShort](err)
	_, panicked := errors.AsType[*rescue.Panic](err)
	unanswered := h.event.gates() && (short.closed || (isShort || panicked) && h.OnFailure != failureContinues)
	if out := parseOutput(answer.stdout); h.event.gates() && (out.block || out.halt || out.permission == api.ActionDeny) {
		return hook.Outcome{Block: true, Reason: lines(cmp.Or(out.reason, out.stopReason), "The "+h.title()+" objected, and then failed: "+err.Error())}, nil
	}
	if h.blocksOnFailure() || unanswered {
		return hook.Outcome{Block: true, Reason: "The " + h.title() + " failed, which counts as an objection: " + err.Error()}, nil
	}
	return hook.Outcome{}, err
}

const failureContinues = "continue"

// blocksOnFailure takes any onFailure other than continue for block.
func (h *handler) blocksOnFailure() bool {
	return h.OnFailure != "" && h.OnFailure != failureContinues && h.event.blocks && !h.event.stops() && !h.inBackground()
}
