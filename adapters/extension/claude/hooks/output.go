package hooks

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
)

const (
	// maxOutput bounds a handler's reply, and maxText each text taken from it.
	maxOutput = 4 << 20
	maxText   = 64 << 10
	// maxFalseStarts bounds the search for an object of several lines.
	maxFalseStarts = 16
)

// output is all that a handler's standard output says.
type output struct {
	// text is what was no JSON object of the protocol.
	text string
	// garbled says that some of that began like one.
	garbled bool
	// foreign says that there was anything besides the protocol's objects and {}.
	foreign bool
	// unused names the keys that have no effect in luc.
	unused []string

	halt, block                  bool
	stopReason, reason           string
	systemMessage, rewakeSummary string
	context                      string
	// permission is the strictest that was given, and unknown a word that is none.
	permission api.Action
	unknown    string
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
// Nothing in it is an error.
func parseOutput(stdout string) (out output) {
	rest := strings.TrimSpace(string(configfile.Text([]byte(stdout))))
	var plain strings.Builder
	var said texts
	hasProse, falseStarts := false, 0
	for rest != "" {
		length := 0
		if rest[0] == '{' {
			if length = objectLength(rest, falseStarts < maxFalseStarts); length == 0 {
				falseStarts++
			}
		}
		if length == 0 {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			plain.WriteString(strings.TrimSuffix(line, "\r") + "\n")
			hasProse = true
			continue
		}
		if object := gjson.Parse(rest[:length]); speaksProtocol(object) {
			out.take(object, &said)
		} else {
			plain.WriteString(rest[:length] + "\n")
		}
		rest = strings.TrimSpace(rest[length:])
	}
	if hasProse {
		out.text = clip(strings.TrimSpace(plain.String()))
	}
	out.garbled = falseStarts > 0
	out.foreign = strings.Trim(plain.String(), "{} \t\r\n") != ""
	out.reason, out.context, out.systemMessage = joined(said.reasons), joined(said.contexts), joined(said.messages)
	return out
}

// texts are what several objects may each add to.
type texts struct{ reasons, contexts, messages []string }

func joined(parts []string) string {
	return clip(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n"))
}

// objectLength returns that of the JSON object that text starts with, or 0.
func objectLength(text string, multiline bool) int {
	if !multiline {
		if line, _, _ := strings.Cut(text, "\n"); json.Valid([]byte(line)) {
			return len(line)
		}
		return 0
	}
	var value json.RawMessage
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&value) // an error leaves it empty
	return len(value)
}

func speaksProtocol(object gjson.Result) bool {
	return slices.ContainsFunc([]string{"hookSpecificOutput", "decision", "continue", "systemMessage", "suppressOutput", "async", "rewakeSummary", "terminalSequence"},
		func(key string) bool { return object.Get(key).Exists() })
}

// take adds one object to those before it.
func (out *output) take(object gjson.Result, said *texts) {
	specific := object.Get("hookSpecificOutput")
	request := specific.Get("decision") // of PermissionRequest
	if word(object.Get("continue")) == "false" || request.Get("interrupt").Bool() {
		out.halt, out.stopReason = true, clip(cmp.Or(object.Get("stopReason").String(), out.stopReason))
	}
	out.noteUnused(object, "continue", "stopReason", "decision", "reason", "systemMessage", "hookSpecificOutput", "async", "asyncTimeout", "rewakeSummary",
		"suppressOutput") // luc never shows what a hook has printed
	out.noteUnused(specific, "hookEventName", "additionalContext", "permissionDecision", "permissionDecisionReason", "decision", "updatedInput",
		"updatedToolOutput", "updatedMCPToolOutput", "suppressOriginalPrompt") // nor a prompt that was blocked
	out.noteUnused(request, "behavior", "message", "interrupt", "updatedInput", "updatedPermissions")
	for _, update := range request.Get("updatedPermissions").Array() {
		out.takeUpdate(update)
	}
	switch decision := word(object.Get("decision")); decision {
	case "block", "deny":
		out.block = true
	case "approve":
		out.decide("allow")
	default:
		out.decide(decision)
	}
	out.decide(word(specific.Get("permissionDecision")))
	out.decide(word(request.Get("behavior")))
	said.reasons = append(said.reasons, cmp.Or(specific.Get("permissionDecisionReason").String(), request.Get("message").String(), object.Get("reason").String()))
	said.contexts = append(said.contexts, specific.Get("additionalContext").String())
	said.messages = append(said.messages, object.Get("systemMessage").String())
	out.rewakeSummary = clip(cmp.Or(object.Get("rewakeSummary").String(), out.rewakeSummary))
	for _, input := range []gjson.Result{specific.Get("updatedInput"), request.Get("updatedInput")} {
		if input.IsObject() {
			out.input = json.RawMessage(input.Raw)
		}
	}
	for _, key := range []string{"updatedMCPToolOutput", "updatedToolOutput"} {
		if value := specific.Get(key); value.Type != gjson.Null {
			out.toolOutput = new(clip(resultText(value)))
		}
	}
}

// maxListed bounds the unused keys and the rules that are taken from one output.
const maxListed = 100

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
	if len(out.unused) < maxListed && !slices.Contains(out.unused, name) {
		out.unused = append(out.unused, name)
	}
}

// takeUpdate keeps the rules that restrict. A hook cannot loosen the user's rules.
func (out *output) takeUpdate(update gjson.Result) {
	kind, action := update.Get("type").Str, api.Action(word(update.Get("behavior")))
	adds := kind == "addRules" || kind == "replaceRules"
	if !adds || action != api.ActionDeny && action != api.ActionAsk {
		out.addUnused(strings.TrimSpace("updatedPermissions " + kind + " " + string(action)))
		return
	}
	for _, rule := range update.Get("rules").Array() {
		text := rule.Get("toolName").Str
		if content := rule.Get("ruleContent").Str; content != "" {
			text += "(" + content + ")"
		}
		if len(out.rules) == maxListed {
			out.block = true // the rest must not be dropped in silence
			return
		}
		out.rules = append(out.rules, addedRule{action, text})
	}
}

func word(value gjson.Result) string { return strings.ToLower(strings.TrimSpace(value.String())) }

func (out *output) decide(decision string) {
	if decision == "defer" { // nothing takes a call up later, so a person does now
		decision = string(api.ActionAsk)
	}
	weakestFirst := out.permission.Values()
	switch rank := slices.Index(weakestFirst, decision); {
	case rank > slices.Index(weakestFirst, string(out.permission)):
		out.permission = api.Action(decision)
	case rank < 0 && decision != "":
		out.unknown = decision
	}
}

// resultText undoes toolResponse, for a hook that sends its shape back.
func resultText(value gjson.Result) string {
	if stdout := value.Get("stdout"); value.IsObject() && stdout.Exists() {
		return lines(stdout.String(), value.Get("stderr").String())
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

const clipMark = "\n[cut: the hook's text is too long]"

func clip(s string) string {
	if len(s) <= maxText {
		return s
	}
	return strings.ToValidUTF8(s[:maxText-len(clipMark)], "") + clipMark
}

// lines joins two texts, of which either may be empty.
func lines(first, second string) string { return strings.TrimSpace(first + "\n" + second) }
