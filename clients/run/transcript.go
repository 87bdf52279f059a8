package run

import (
	"io"
	"regexp"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// Transcript is a render.Transcript whose suggested commands reach the daemon
// that the events came from.
type Transcript struct {
	out     io.Writer
	command string
	inner   render.Transcript
	text    strings.Builder
}

// NewTranscript returns a Transcript. command is the result of sdk.Options.Command.
func NewTranscript(out io.Writer, detail render.Detail, command string) *Transcript {
	t := &Transcript{out: out, command: command}
	t.inner = render.Transcript{Out: &t.text, Detail: detail}
	return t
}

// Print shows one event. It leaves a failed write for the owner of out to notice.
func (t *Transcript) Print(e api.Event) {
	t.text.Reset()
	t.inner.Print(e)
	text := t.text.String()
	switch e.Type {
	case api.ApprovalRequested{}.EventType(), api.QuestionAsked{}.EventType(), api.ActionRequested{}.EventType():
		text = RetargetAnswers(text, t.command)
	case api.Note{}.EventType(), api.TurnEnded{}.EventType():
		text = RetargetAdvice(text, t.command)
	}
	if text != "" {
		_, _ = io.WriteString(t.out, text)
	}
}

// RetargetAnswers puts command in place of "luc" in the lines that say how to answer
// an approval, a question or a dialog. The text that is asked about is quoted
// with another prefix, so it stays as it is.
func RetargetAnswers(text, command string) string {
	return strings.ReplaceAll(text, "\n  luc ", "\n  "+render.Safe(command)+" ")
}

// RetargetAdvice puts command in place of "luc" in the commands that a message
// suggests between back quotes. Commands that make sense only on this machine stay as they are.
func RetargetAdvice(text, command string) string {
	if command == "" || command == "luc" {
		return text
	}
	localOnly := regexp.MustCompile("^`luc (-|demo|rpc|daemon run|memory edit|pkg pack|.*--help)")
	suggestion := regexp.MustCompile("`luc [^`\n]+`")
	return suggestion.ReplaceAllStringFunc(text, func(quoted string) string {
		if localOnly.MatchString(quoted) {
			return quoted
		}
		return "`" + render.Safe(command) + strings.TrimPrefix(quoted, "`luc")
	})
}
