package codex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/api"
)

// decoder makes entries of a thread's lines. It takes the conversation from the response
// items, which are what the model was sent, and only the ends of turns from the events.
type decoder struct {
	model string
	// inTurn holds from a turn's start to its end, and prompted from its first message on.
	inTurn   bool
	prompted bool
}

func (d *decoder) decode(object gjson.Result) (entry transcript.Entry, isEntry bool) {
	line := object.Map()
	payload := line["payload"]
	switch line["type"].Str {
	case "turn_context":
		d.model = payload.Get("model").Str
	case "event_msg":
		entry, isEntry = d.event(payload)
	case "compacted":
		// A summary that the provider made is encrypted, and has no message. The whole history then stays.
		entry = transcript.Entry{Kind: transcript.Summary, Text: summaryIn(payload.Get("message").Str)}
		isEntry = entry.Text != ""
	case "response_item":
		if !line["metadata"].Get("compaction_output").Bool() { // the line "compacted" repeats it
			entry, isEntry = d.item(payload.Map())
		}
	}
	entry.Time = line["timestamp"].Time()
	return entry, isEntry
}

func (d *decoder) event(event gjson.Result) (entry transcript.Entry, isEntry bool) {
	switch event.Get("type").Str {
	case "task_started":
		d.inTurn = true
		d.prompted = false
	case "turn_aborted":
		d.inTurn = false
		return transcript.Entry{Kind: transcript.Cancelled}, true
	case "task_complete":
		d.inTurn = false
		why := event.Get("error.message").Str
		return transcript.Entry{Kind: transcript.Failed, Text: why}, why != ""
	}
	return entry, false
}

func (d *decoder) item(item map[string]gjson.Result) (entry transcript.Entry, isEntry bool) {
	entry = transcript.Entry{Model: d.model, CallID: item["call_id"].Str}
	switch item["type"].Str {
	case "message":
		if item["role"].Str == "user" {
			return d.userMessage(item)
		}
		entry.Kind = transcript.Text
		entry.Text, _ = contentOf(item["content"].Array())
		return entry, item["role"].Str == "assistant"
	case "reasoning":
		entry.Kind = transcript.Thinking
		entry.Text, _ = contentOf(slices.Concat(item["summary"].Array(), item["content"].Array()))
	case "function_call", "custom_tool_call":
		entry.Kind = transcript.Call
		entry.Tool = item["name"].Str
		entry.Text = cmp.Or(item["arguments"].Str, item["input"].Str)
		if namespace := item["namespace"].Str; strings.HasPrefix(namespace, "mcp__") {
			entry.Tool = strings.TrimSuffix(namespace, "__") + "__" + entry.Tool
		}
	case "local_shell_call":
		entry.Kind = transcript.Call
		entry.Tool = "shell"
		entry.Text = item["action"].Raw
	case "function_call_output", "custom_tool_call_output":
		entry.Kind = transcript.Result
		entry.Text, entry.Images = contentOf(item["output"].Array())
		entry.Status, entry.ExitCode = outcomeOf(entry.Text)
	default:
		return entry, false
	}
	return entry, true
}

// userMessage leaves out the parts that Codex itself has put in the user's role.
func (d *decoder) userMessage(item map[string]gjson.Result) (entry transcript.Entry, isEntry bool) {
	authors := item["internal_chat_message_metadata_passthrough"].Get("content_item_metadata").Array()
	var typed []gjson.Result
	for i, part := range item["content"].Array() {
		text := strings.TrimSpace(part.Get("text").Str)
		if strings.HasPrefix(text, "<subagent_notification>") || strings.HasPrefix(text, "<user_shell_command>") {
			return transcript.Entry{Kind: transcript.Notice, Text: text}, true
		}
		author := ""
		if i < len(authors) {
			author = authors[i].Get("provenance.type").Str
		}
		byUser := author == "user" || author == "" && !looksAdded(text)
		if byUser && !isImageLabel(text) {
			typed = append(typed, part)
		}
	}
	entry.Text, entry.Images = contentOf(typed)
	if entry.Text == "" && len(entry.Images) == 0 {
		return entry, false
	}
	entry.Kind = transcript.Prompt
	if d.inTurn && d.prompted {
		entry.Kind = transcript.Steer
	}
	d.prompted = true
	return entry, true
}

// looksAdded recognises Codex's own texts in the files of versions that name no author.
func looksAdded(text string) bool {
	elements := []string{"environment_context", "user_instructions", "turn_aborted", "skill", "user_action", "recommended_plugins"}
	encloses := func(name string) bool {
		return strings.HasPrefix(text, "<"+name+">") && strings.HasSuffix(text, "</"+name+">")
	}
	return strings.HasPrefix(text, "# AGENTS.md instructions") || slices.ContainsFunc(elements, encloses)
}

func isImageLabel(text string) bool {
	return text == "<image>" || text == "</image>" || strings.HasPrefix(text, "<image name=[") && strings.HasSuffix(text, ">")
}

// contentOf returns the text and the images of some parts. A part may be a plain string.
func contentOf(parts []gjson.Result) (text string, images []string) {
	var texts []string
	for _, part := range parts {
		switch {
		case part.Type == gjson.String:
			texts = append(texts, part.Str)
		case part.Get("type").Str == "input_image":
			_, data, _ := strings.Cut(part.Get("image_url").Str, ";base64,")
			images = append(images, data)
		case part.Get("text").Str != "":
			texts = append(texts, part.Get("text").Str)
		}
	}
	return strings.Join(texts, "\n\n"), images
}

// outcomeOf reads the lines that Codex puts before a command's output. A rollout says no
// more of whether a call has failed.
func outcomeOf(result string) (status api.ToolStatus, exitCode int) {
	head, _, hasOutput := strings.Cut(result, "\nOutput:")
	if !hasOutput {
		if strings.HasSuffix(result, "aborted by user") {
			return api.ToolCancelled, 0
		}
		return api.ToolOK, 0
	}
	for line := range strings.SplitSeq(head, "\n") {
		for _, label := range []string{"Process exited with code ", "Exit code: "} {
			if code, labelled := strings.CutPrefix(line, label); labelled {
				exitCode, _ = strconv.Atoi(code) // 0 stands for unknown too
			}
		}
	}
	return api.ToolOK, exitCode
}

// summaryIn returns a summary without the line of directions that Codex puts before it.
func summaryIn(text string) string {
	if strings.HasPrefix(text, "Another language model") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}
