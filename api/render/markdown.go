package render

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

// Markdown writes a session as a document, with every call and result.
func Markdown(w io.Writer, s api.Session, history iter.Seq2[api.Event, error]) error {
	fmt.Fprintf(w, "# %s\n\nSession `%s` in `%s`, started %s.\n",
		Line(cmp.Or(s.Name, s.Title, "Session"), 200), Line(s.ID, 80), Line(s.Cwd, 1000), s.CreatedAt.Format(time.RFC3339))
	for event, err := range history {
		if err != nil {
			return err
		}
		payload, err := event.Payload()
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, Safe(section(event, payload))); err != nil {
			return err
		}
	}
	return nil
}

func section(e api.Event, payload api.Payload) string {
	switch p := payload.(type) {
	case api.UserMessage:
		return fmt.Sprintf("\n## User\n\n%s\n", p.Text)
	case api.AssistantMessage:
		text := "\n## Assistant\n"
		if p.Text != "" {
			text += "\n" + p.Text + "\n"
		}
		for _, call := range p.ToolCalls {
			text += fmt.Sprintf("\n**%s** (`%s`)\n\n%s", call.Tool, call.CallID, Fenced("json", string(call.Input)))
		}
		return text
	case api.ToolFinished:
		text := fmt.Sprintf("\n**Result of %s** (`%s`): %s\n\n%s", p.Tool, p.CallID, p.Status, Fenced("text", p.Content))
		if p.Diff != "" {
			text += "\n" + Fenced("diff", p.Diff)
		}
		return text
	case api.ApprovalResolved:
		return fmt.Sprintf("\n*Approval: %s, by %s.*\n", p.Decision, p.By)
	case api.SessionRewound:
		return fmt.Sprintf("\n*Event %d: rewound to event %d.*\n", e.Seq, p.ToSeq)
	case api.TurnEnded:
		return fmt.Sprintf("\n*Event %d: turn %s.* %s\n", e.Seq, p.Status, p.Error)
	}
	return ""
}

// Fenced returns text as a Markdown block of code, which nothing in it can end.
func Fenced(language, text string) string {
	longest := 2
	run := 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n"
}
