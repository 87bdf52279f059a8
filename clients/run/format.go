package run

import (
	"fmt"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// Format is one way to print a turn on standard output.
type Format interface {
	Event(api.Session, api.Event)
	// End is called once, after the last event, with the results of Run.
	End(o Outcome, err error)
}

// Formats lists the names that NewFormat takes.
func Formats() []string { return []string{"text", "json", "stream-json", "events"} }

// NewFormat returns the named format. Text for a terminal is made safe for it;
// text for a file or a pipe is left as the model wrote it.
func NewFormat(name string, out io.Writer, terminal bool) (Format, error) {
	switch name {
	case "text":
		return textFormat{out: out, terminal: terminal}, nil
	case "json":
		return &Records{Out: out}, nil
	case "stream-json":
		return &Records{Out: out, Stream: true}, nil
	case "events":
		return eventFormat{out: out}, nil
	}
	return nil, api.Errorf(api.CodeInvalidParams, "--output-format is %q; use one of: %s", name, strings.Join(Formats(), ", "))
}

// textFormat prints the answer and nothing else, so a failure never passes for an
// answer. The exception is a slash command that has failed: its output is printed.
type textFormat struct {
	out      io.Writer
	terminal bool
}

func (textFormat) Event(api.Session, api.Event) {}

func (f textFormat) End(o Outcome, err error) {
	hasOutput := o.Status == api.TurnCompleted || o.commandOutput() != ""
	if err != nil || !hasOutput {
		return
	}
	text := o.Text
	if f.terminal {
		text = render.Safe(text)
	}
	fmt.Fprintln(f.out, strings.TrimSuffix(text, "\n"))
}

// eventFormat prints the protocol's own events, one a line.
type eventFormat struct{ out io.Writer }

func (f eventFormat) Event(_ api.Session, event api.Event) {
	fmt.Fprintf(f.out, "%s\n", event.Encode())
}

func (eventFormat) End(Outcome, error) {}
