package hooks

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

const (
	// maxOutput bounds a handler's output, and maxText each text taken from it.
	maxOutput = 4 << 20
	maxText   = 64 << 10
	// maxInvalidObjects bounds the failed attempts to read an object, each of which may scan all the rest.
	maxInvalidObjects = 16
)

// output is all that a handler's standard output says.
type output struct {
	// text is whatever was not one of a hook's JSON objects.
	text string
	// malformed says that something began like a JSON object but was not valid.
	malformed bool
	// hasOtherOutput says that there was anything besides a hook's JSON objects and {}.
	hasOtherOutput bool
	// unused names the keys that have no effect in luc.
	unused []string

	// halt ends the turn, for stopReason.
	halt       bool
	stopReason string
	// block objects to what the event announces, for reason.
	block  bool
	reason string
	// systemMessage and rewakeSummary are for the user, and context is for the model.
	systemMessage string
	rewakeSummary string
	context       string
	// permission is the strictest decision that was given.
	permission api.Action
	// unknownDecision is a decision that is neither allow, ask nor deny.
	unknownDecision string
	// input and toolOutput, if set, replace those of the tool call.
	input      json.RawMessage
	toolOutput *string
	rules      []addedRule
}

// addedRule is a deny or ask rule from updatedPermissions.
type addedRule struct {
	action api.Action
	text   string
}

// parseOutput reads one object, several, or text with objects that start a line.
// It never fails: what it cannot read as an object is text.
func parseOutput(stdout string) (out output) {
	rest := strings.TrimSpace(string(configfile.Text([]byte(stdout))))
	var plain strings.Builder
	var parts textParts
	hasProse := false
	invalidObjects := 0
	for rest != "" {
		length := 0
		if rest[0] == '{' {
			if invalidObjects < maxInvalidObjects {
				length = objectLength(rest)
			} else {
				length = oneLineObjectLength(rest)
			}
			if length == 0 {
				invalidObjects++
			}
		}
		if length == 0 {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			plain.WriteString(strings.TrimSuffix(line, "\r") + "\n")
			hasProse = true
			continue
		}
		if object := gjson.Parse(rest[:length]); isHookOutput(object) {
			out.addObject(object, &parts)
		} else {
			plain.WriteString(rest[:length] + "\n")
		}
		rest = strings.TrimSpace(rest[length:])
	}
	if hasProse {
		out.text = truncate(strings.TrimSpace(plain.String()))
	}
	out.malformed = invalidObjects > 0
	out.hasOtherOutput = strings.Trim(plain.String(), "{} \t\r\n") != ""
	out.reason = joinParts(parts.reasons)
	out.context = joinParts(parts.contexts)
	out.systemMessage = joinParts(parts.messages)
	return out
}

// textParts collects the texts to which each of several objects may add.
type textParts struct{ reasons, contexts, messages []string }

func joinParts(parts []string) string {
	return truncate(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n"))
}

// objectLength returns the length of the JSON object that text starts with, or 0.
func objectLength(text string) int {
	var value json.RawMessage
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&value) // An error leaves the value empty.
	return len(value)
}

// oneLineObjectLength is like objectLength, but looks only at the first line.
func oneLineObjectLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	if !json.Valid([]byte(line)) {
		return 0
	}
	return len(line)
}

// isHookOutput tells an object that is meant for luc from JSON that a hook merely prints.
func isHookOutput(object gjson.Result) bool {
	keys := []string{
		"hookSpecificOutput", "decision", "continue", "systemMessage", "suppressOutput", "async", "rewakeSummary", "terminalSequence",
	}
	return slices.ContainsFunc(keys, func(key string) bool { return object.Get(key).Exists() })
}

// addObject merges one JSON object into the output.
func (out *output) addObject(object gjson.Result, parts *textParts) {
	specific := object.Get("hookSpecificOutput")
	request := specific.Get("decision") // This is the answer to a PermissionRequest.
	if keyword(object.Get("continue")) == "false" || request.Get("interrupt").Bool() {
		out.halt = true
		out.stopReason = truncate(cmp.Or(object.Get("stopReason").String(), out.stopReason))
	}
	// suppressOutput and suppressOriginalPrompt count as used, since luc never shows what a hook
	// has printed, nor a prompt that was blocked.
	out.noteUnused(object, "continue", "stopReason", "decision", "reason", "systemMessage", "hookSpecificOutput",
		"async", "asyncTimeout", "rewakeSummary", "suppressOutput")
	out.noteUnused(specific, "hookEventName", "additionalContext", "permissionDecision", "permissionDecisionReason", "decision",
		"updatedInput", "updatedToolOutput", "updatedMCPToolOutput", "suppressOriginalPrompt")
	out.noteUnused(request, "behavior", "message", "interrupt", "updatedInput", "updatedPermissions")
	for _, update := range request.Get("updatedPermissions").Array() {
		out.addPermissionUpdate(update)
	}
	switch decision := keyword(object.Get("decision")); decision {
	case "block", "deny":
		out.block = true
	case "approve":
		out.addDecision("allow")
	default:
		out.addDecision(decision)
	}
	out.addDecision(keyword(specific.Get("permissionDecision")))
	out.addDecision(keyword(request.Get("behavior")))
	reason := cmp.Or(specific.Get("permissionDecisionReason").String(), request.Get("message").String(), object.Get("reason").String())
	parts.reasons = append(parts.reasons, reason)
	parts.contexts = append(parts.contexts, specific.Get("additionalContext").String())
	parts.messages = append(parts.messages, object.Get("systemMessage").String())
	out.rewakeSummary = truncate(cmp.Or(object.Get("rewakeSummary").String(), out.rewakeSummary))
	for _, input := range []gjson.Result{specific.Get("updatedInput"), request.Get("updatedInput")} {
		if input.IsObject() {
			out.input = json.RawMessage(input.Raw)
		}
	}
	for _, key := range []string{"updatedMCPToolOutput", "updatedToolOutput"} {
		if value := specific.Get(key); value.Type != gjson.Null {
			out.toolOutput = new(truncate(resultText(value)))
		}
	}
}

// maxListLength bounds the unused keys and the rules that are taken from one output.
const maxListLength = 100

func (out *output) noteUnused(object gjson.Result, used ...string) {
	if !object.IsObject() {
		return
	}
	object.ForEach(func(key, _ gjson.Result) bool {
		if !slices.Contains(used, key.Str) {
			out.addUnused(key.Str)
		}
		return true
	})
}

func (out *output) addUnused(name string) {
	if len(out.unused) < maxListLength && !slices.Contains(out.unused, name) {
		out.unused = append(out.unused, name)
	}
}

// addPermissionUpdate keeps the deny and ask rules of an update. A hook cannot loosen the user's rules.
func (out *output) addPermissionUpdate(update gjson.Result) {
	kind := update.Get("type").Str
	action := api.Action(keyword(update.Get("behavior")))
	adds := kind == "addRules" || kind == "replaceRules"
	restricts := action == api.ActionDeny || action == api.ActionAsk
	if !adds || !restricts {
		out.addUnused(strings.TrimSpace("updatedPermissions " + kind + " " + string(action)))
		return
	}
	for _, rule := range update.Get("rules").Array() {
		text := rule.Get("toolName").Str
		if content := rule.Get("ruleContent").Str; content != "" {
			text += "(" + content + ")"
		}
		if len(out.rules) == maxListLength {
			out.block = true // The remaining rules must not be dropped in silence.
			return
		}
		out.rules = append(out.rules, addedRule{action: action, text: text})
	}
}

// keyword returns a value as text in lower case, so that true and "True" are alike.
func keyword(value gjson.Result) string { return strings.ToLower(strings.TrimSpace(value.String())) }

// addDecision keeps the stricter of this decision and the earlier ones.
func (out *output) addDecision(decision string) {
	if decision == "defer" { // luc cannot take a call up later, so it asks the user now.
		decision = string(api.ActionAsk)
	}
	weakestFirst := out.permission.Values()
	rank := slices.Index(weakestFirst, decision)
	switch {
	case rank > slices.Index(weakestFirst, string(out.permission)):
		out.permission = api.Action(decision)
	case rank < 0 && decision != "":
		out.unknownDecision = decision
	}
}

// resultText returns the text of a tool's result, which a hook may send back in the form that toolResponse gave it.
func resultText(value gjson.Result) string {
	if stdout := value.Get("stdout"); value.IsObject() && stdout.Exists() {
		return joinLines(stdout.String(), value.Get("stderr").String())
	}
	for _, key := range []string{"file.content", "content"} {
		if inner := value.Get(key); value.IsObject() && inner.Exists() {
			value = inner
			break
		}
	}
	if !value.IsArray() || !value.Get("0.text").Exists() {
		return value.String()
	}
	var blocks []string
	for _, block := range value.Get("#.text").Array() {
		blocks = append(blocks, block.String())
	}
	return strings.Join(blocks, "\n")
}

const truncationMark = "\n[cut: the hook's text is too long]"

func truncate(s string) string {
	if len(s) <= maxText {
		return s
	}
	return render.Prefix(s, maxText-len(truncationMark)) + truncationMark
}

// joinLines joins two texts, of which either may be empty.
func joinLines(first, second string) string { return strings.TrimSpace(first + "\n" + second) }
