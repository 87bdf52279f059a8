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
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxProgramOutput is how much one run of a program may print.
	maxProgramOutput = 16 << 20
	// maxReason bounds the reason that a program gives for an error, or a policy for a question.
	maxReason = 4 << 10
)

// program is the command of a structured tool or an async hook. Each run is sent one
// request, and answers with JSON objects.
type program struct {
	command string
	script  tmpl.Script
	timeout time.Duration
	// mayAct says that the manifest declares client_actions.
	mayAct bool
}

// newProgram fills in {{ .tool_dir }}. key says where the manifest has the command.
func newProgram(f *manifestFile, key, command string, timeout time.Duration, mayAct bool) (program, error) {
	template, err := tmpl.ParseShellWith(command, "tool_dir")
	if err != nil {
		return program{}, f.errorf(key, "%v", err)
	}
	script, err := template.Fill(map[string]any{"tool_dir": filepath.Dir(f.path)})
	if err != nil {
		return program{}, f.errorf(key, "%v", err)
	}
	return program{command: command, script: script, timeout: timeout, mayAct: mayAct}, nil
}

// programMessage is an object that a program prints.
type programMessage struct {
	Type    string           `json:"type"`
	Text    string           `json:"text"`
	Message string           `json:"message"`
	Error   string           `json:"error"`
	Action  json.RawMessage  `json:"action"`
	Result  *protocol.Result `json:"result"`
}

// programCall is one run of a program.
type programCall struct {
	program program
	session hook.Session
	// by names the program to the user when it performs an action.
	by string
	// handle gets each message except client_action, done and error. It reports whether it
	// knows the message's type.
	handle func(programMessage) bool
	clock  protocol.Clock
}

// run sends the request and handles the program's messages. It returns the end of the
// program's standard error. Nothing that the program started is left running.
func (c *programCall) run(ctx context.Context, processes tool.Processes, cmd tool.Command, request any) (stderr string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	line, err := api.Encode(request)
	if err != nil {
		return "", err
	}
	child, err := jsonl.Start(processes, cmd)
	if err != nil {
		return "", err
	}
	limited, cancel := c.clock.WithTimeout(ctx, c.program.timeout)
	defer cancel()
	_ = child.Send(line) // A program need not read its request.
	if !c.program.mayAct {
		child.CloseInput()
	}
	err = c.readMessages(limited, child)
	if err == nil {
		child.CloseInput()
		err = exitError(child.Wait(limited))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		err = timeoutError(c.program.timeout)
	}
	child.End()
	return child.Stderr(), err
}

// readMessages returns at done, at the end of the output, or at the first error.
func (c *programCall) readMessages(ctx context.Context, child *jsonl.Child) error {
	decoder := json.NewDecoder(&outputReader{nextLine: func() ([]byte, error) { return child.Receive(ctx) }})
	for {
		var m programMessage
		err := decoder.Decode(&m)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("its output cannot be read as JSON messages: %w", protocol.Explain(err))
		}
		switch m.Type {
		case "done":
			return nil
		case "error":
			return errors.New(withEllipsis(cmp.Or(m.Error, m.Message, "it reported an error"), maxReason))
		case "client_action":
			if !c.program.mayAct {
				return errors.New("it sent a client_action; list client_actions in runtime.capabilities")
			}
			result := protocol.Perform(ctx, c.session, c.by, m.Action, &c.clock)
			if err := child.Send(result); errors.Is(err, jsonl.ErrNotReading) {
				return err
			}
		default:
			if !c.handle(m) {
				return fmt.Errorf("it printed a message of the unknown type %.40q", m.Type)
			}
		}
	}
}

// outputReader joins a program's lines into a stream again, since an object may span several.
type outputReader struct {
	nextLine func() ([]byte, error)
	unread   []byte
	total    int
}

func (r *outputReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		line, err := r.nextLine()
		if err != nil {
			return 0, err
		}
		r.total += len(line)
		if r.total > maxProgramOutput {
			return 0, errors.New("it printed more than the limit of 16 MiB")
		}
		r.unread = append(r.unread, line...)
		r.unread = append(r.unread, '\n')
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// withStderr adds a program's standard error to its failure.
func withStderr(err error, stderr string) error {
	if err == nil || stderr == "" {
		return err
	}
	return fmt.Errorf("%w; its standard error: %s", err, stderr)
}

// withEllipsis cuts a text that is over maxBytes, and marks the cut.
func withEllipsis(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return render.Prefix(text, maxBytes) + "..."
}
