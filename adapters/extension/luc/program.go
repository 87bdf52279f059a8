package luc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/extension/luc/tmpl"
	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// maxPrinted is how much one run of a program may print.
const maxPrinted = 16 << 20

// program is the command of a structured tool or an async hook, which is sent
// one request and answers with JSON objects.
type program struct {
	command string
	script  tmpl.Script
	timeout time.Duration
	// acts says that it has declared client_actions.
	acts bool
}

func newProgram(f *file, key, command string, timeout time.Duration, acts bool) (program, error) {
	p := program{command: command, timeout: timeout, acts: acts}
	template, err := tmpl.ParseShellWith(command, "tool_dir")
	if err == nil {
		p.script, err = template.Fill(map[string]any{"tool_dir": filepath.Dir(f.path)})
	}
	if err != nil {
		return p, f.errorf(key, "%v", err)
	}
	return p, nil
}

// message is an object that a program prints.
type message struct {
	Type    string           `json:"type"`
	Text    string           `json:"text"`
	Message string           `json:"message"`
	Error   string           `json:"error"`
	Action  json.RawMessage  `json:"action"`
	Result  *protocol.Result `json:"result"`
}

// exchange is one run of a program.
type exchange struct {
	program
	session hook.Session
	// by names it to the user.
	by string
	// handle gets each message but client_action, done and error, and reports whether it knows the type.
	handle func(message) bool
	clock  protocol.Clock
}

// run returns the end of the program's standard error. Nothing that it started is left.
func (x *exchange) run(ctx context.Context, processes tool.Processes, cmd tool.Command, request any) (stderr string, err error) {
	line, err := api.Encode(request)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return "", err
	}
	child, err := jsonl.Start(processes, cmd)
	if err != nil {
		return "", err
	}
	limited, cancel := x.clock.WithTimeout(ctx, x.timeout)
	defer cancel()
	_ = child.Send(line) // it need not read
	if !x.acts {
		child.CloseInput()
	}
	if err = x.converse(limited, child); err == nil {
		child.CloseInput()
		err = exitError(child.Wait(limited))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		err = timeoutError(x.timeout)
	}
	child.End()
	return child.Stderr(), err
}

func (x *exchange) converse(ctx context.Context, child *jsonl.Child) error {
	objects := json.NewDecoder(&printed{next: func() ([]byte, error) { return child.Receive(ctx) }})
	for {
		var m message
		switch err := objects.Decode(&m); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("its output cannot be read as JSON messages: %w", protocol.Explain(err))
		case m.Type == "done":
			return nil
		case m.Type == "error":
			return errors.New(shorten(cmp.Or(m.Error, m.Message, "it reported an error"), maxReason))
		case m.Type == "client_action" && !x.acts:
			return errors.New("it sent a client_action; list client_actions in runtime.capabilities")
		case m.Type == "client_action":
			if err := child.Send(protocol.Perform(ctx, x.session, x.by, m.Action, &x.clock)); errors.Is(err, jsonl.ErrNotReading) {
				return err
			}
		case !x.handle(m):
			return fmt.Errorf("it printed a message of the unknown type %.40q", m.Type)
		}
	}
}

// printed joins a program's lines again, since an object may span several.
type printed struct {
	next   func() ([]byte, error)
	unread []byte
	total  int
}

func (p *printed) Read(into []byte) (int, error) {
	if len(p.unread) == 0 {
		line, err := p.next()
		if err != nil {
			return 0, err
		}
		if p.total += len(line); p.total > maxPrinted {
			return 0, errors.New("it printed more than the limit of 16 MiB")
		}
		p.unread = append(append(p.unread, line...), '\n')
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// withStderr adds to a failure what the program said of it.
func withStderr(err error, stderr string) error {
	if err == nil || stderr == "" {
		return err
	}
	return fmt.Errorf("%w; its standard error: %s", err, stderr)
}
