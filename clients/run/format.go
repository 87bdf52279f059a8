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
	// End is called once, last. err is that of Run.
	End(o Outcome, err error)
}

// Formats lists the names that NewFormat takes.
func Formats() []string { return []string{"text", "json", "stream-json", "events"} }

// NewFormat returns the named format. Text for a terminal is made safe for it;
// any other is left as the model wrote it.
func NewFormat(name string, out io.Writer, terminal bool) (Format, error) {
	switch name {
	case "text":
		return text{out, terminal}, nil
	case "json":
		return &records{out: out}, nil
	case "stream-json":
		return &records{out: out, stream: true}, nil
	case "events":
		return events{out}, nil
	}
	return nil, api.Errorf(api.CodeInvalidParams, "--output-format is %q; use one of: %s", name, strings.Join(Formats(), ", "))
}

// text prints the answer and nothing else, so a failure never passes for one. Only
// a command that has failed still has its output printed.
type text struct {
	out      io.Writer
	terminal bool
}

func (text) Event(api.Session, api.Event) {}

func (t text) End(o Outcome, err error) {
	if err != nil || o.Status != api.TurnCompleted && o.commandOutput() == "" {
		return
	}
	if t.terminal {
		o.Text = render.Safe(o.Text)
	}
	fmt.Fprintln(t.out, strings.TrimSuffix(o.Text, "\n"))
}

// events prints the protocol's own events, one a line.
type events struct{ out io.Writer }

func (e events) Event(_ api.Session, event api.Event) { fmt.Fprintf(e.out, "%s\n", event.Encode()) }

func (events) End(Outcome, error) {}
