package claude

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/transcript"
	"github.com/luc-harness/luc/api"
)

// row is the members of one line.
type row map[string]gjson.Result

func parseRow(object gjson.Result) row { return object.Map() }

// entries returns what the user, the model or a tool said in a row. What Claude Code itself
// told the model is left out: its attachments, meta messages and reminders.
func (r row) entries() []transcript.Entry {
	switch r["type"].Str {
	case "assistant":
		return r.reply()
	case "user":
		return r.userEntries()
	case "attachment":
		attachment := r["attachment"]
		if attachment.Get("type").Str == "queued_command" && !attachment.Get("isMeta").Bool() {
			return message(transcript.Steer, attachment.Get("prompt"))
		}
	}
	return nil
}

func (r row) reply() (entries []transcript.Entry) {
	reply := r["message"].Map()
	if r["isApiErrorMessage"].Bool() {
		text, _ := contentOf(reply["content"])
		return []transcript.Entry{{Kind: transcript.Failed, Text: text}}
	}
	if reply["model"].Str == "<synthetic>" { // no model wrote it
		return nil
	}
	for _, block := range reply["content"].Array() {
		entry := transcript.Entry{Model: reply["model"].Str, ReplyID: reply["id"].Str}
		switch block.Get("type").Str {
		case "text":
			entry.Kind = transcript.Text
			entry.Text = block.Get("text").Str
		case "thinking":
			entry.Kind = transcript.Thinking
			entry.Text = block.Get("thinking").Str
		case "tool_use":
			entry.Kind = transcript.Call
			entry.CallID = block.Get("id").Str
			entry.Tool = block.Get("name").Str
			entry.Text = block.Get("input").Raw
		default:
			continue
		}
		entries = append(entries, entry)
	}
	return entries
}

func (r row) userEntries() (entries []transcript.Entry) {
	content := r["message"].Get("content")
	if r["isCompactSummary"].Bool() {
		text, _ := contentOf(content)
		return []transcript.Entry{{Kind: transcript.Summary, Text: summaryIn(text)}}
	}
	for _, block := range content.Array() {
		if block.Get("type").Str == "tool_result" {
			entries = append(entries, r.result(block))
		}
	}
	switch {
	case r["isMeta"].Bool():
		return entries
	case len(entries) > 0:
		return append(entries, message(transcript.Steer, content)...)
	}
	return message(transcript.Prompt, content)
}

// result words anew the results in which Claude Code instructs the model.
func (r row) result(block gjson.Result) transcript.Entry {
	entry := transcript.Entry{Kind: transcript.Result, CallID: block.Get("tool_use_id").Str}
	entry.Text, entry.Images = contentOf(block.Get("content"))
	failed := block.Get("is_error").Bool()
	switch {
	case failed && strings.HasPrefix(entry.Text, "The user doesn't want to"):
		_, feedback, hasFeedback := strings.Cut(entry.Text, "the user said:")
		entry.Status = api.ToolCancelled
		entry.Text = "The user refused or stopped this call. It may have run in part."
		if hasFeedback {
			entry.Text += " They said: " + strings.TrimSpace(feedback)
		}
	case failed:
		entry.Status = api.ToolError
	case r["toolUseResult"].Get("status").Str == "async_launched":
		entry.Text = "It was started in the background."
	}
	return entry
}

// message returns the entry for a user's message, in which Claude Code also records commands and news.
func message(kind transcript.Kind, content gjson.Result) []transcript.Entry {
	entry := transcript.Entry{Kind: kind}
	entry.Text, entry.Images = contentOf(content)
	text := strings.TrimSpace(entry.Text)
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	element := func(name string) string { return transcript.Between(text, name) }
	switch {
	case text == "" && len(entry.Images) == 0, starts("<local-command-"):
		return nil
	case starts("[Request interrupted by user"):
		entry.Kind = transcript.Cancelled
	case starts("<command-message>"): // a command that prompts the model
		entry.Text = strings.TrimSpace(element("command-name") + " " + element("command-args"))
	case starts("<command-name>"): // one that does not
		entry.Kind = transcript.Note
		entry.Text = strings.TrimSpace(element("command-name") + " " + element("command-args"))
	case starts("<bash-input>"):
		entry.Kind = transcript.Notice
		entry.Text = "The user ran: " + element("bash-input")
	case starts("<bash-stdout>"), starts("<bash-stderr>"):
		entry.Kind = transcript.Notice
		entry.Text = strings.TrimSpace(element("bash-stdout") + "\n" + element("bash-stderr"))
	case starts("<task-notification>"):
		entry.Kind = transcript.Notice
		entry.Text = strings.TrimSpace(cmp.Or(element("summary"), "A task has ended.") + "\n\n" + element("result"))
	}
	return []transcript.Entry{entry}
}

// contentOf returns the text and the images of a string or a list of blocks.
func contentOf(content gjson.Result) (text string, images []string) {
	if content.Type == gjson.String {
		return withoutReminders(content.Str), nil
	}
	var texts []string
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "text":
			if text := withoutReminders(block.Get("text").Str); text != "" {
				texts = append(texts, text)
			}
		case "image":
			images = append(images, block.Get("source.data").Str)
		case "document":
			texts = append(texts, "[A document here could not be imported.]")
		}
	}
	return strings.Join(texts, "\n\n"), images
}

// withoutReminders removes the reminders that start a line. One inside a line is being quoted.
func withoutReminders(text string) string {
	const opening, closing = "\n<system-reminder>", "</system-reminder>"
	if !strings.Contains(text, closing) {
		return text
	}
	var kept strings.Builder
	rest := "\n" + text
	for {
		before, reminder, _ := strings.Cut(rest, opening)
		_, after, closed := strings.Cut(reminder, closing)
		if !closed {
			kept.WriteString(rest)
			return strings.Trim(kept.String(), "\n")
		}
		kept.WriteString(before)
		rest = after
	}
}

// summaryIn returns a summary without the directions that Claude Code puts around it.
func summaryIn(text string) string {
	if strings.HasPrefix(text, "This session is being continued") {
		_, text, _ = strings.Cut(text, "\n")
	}
	for _, start := range []string{"Continue the conversation from", "Please continue the conversation", "If you need specific details"} {
		if i := strings.LastIndex(text, "\n"+start); i >= 0 {
			text = text[:i]
		}
	}
	return strings.TrimSpace(text)
}
