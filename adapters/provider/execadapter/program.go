// Package execadapter is the provider for exec adapters: programs that read one
// request from their input and print the reply as JSON Lines.
package execadapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/tool"
)

// maxContinues is how often a request is run again after errToolLimits.
const maxContinues = 4

// Provider implements model.Provider. It starts the program for each request, and
// ends it, with all that it started, before Stream returns.
type Provider struct {
	Processes tool.Processes
	// Command, Args and Environ are as jsonl.Command takes them. Dir is the
	// manifest's folder.
	Command string
	Args    []string
	Dir     string
	Environ []string
	// Umask is 022 if it is zero.
	Umask fs.FileMode
	// IdleTimeout bounds the wait for each line; 0 is no limit.
	IdleTimeout time.Duration
	// Secrets are removed from errors.
	Secrets []string
	// Capabilities are sent as host_capabilities.
	Capabilities []string
	// Actions answers a client action with the "result" of its reply. It is set only
	// if the manifest declares client_actions, and keeps the program's input open.
	Actions func(ctx context.Context, action json.RawMessage) (result json.RawMessage, err error)
}

// Stream implements model.Provider.
func (p *Provider) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	d := &decoder{progress: progress, dialect: toolnames.For(req.Tools)}
	history := req.Messages
	for continues := 0; ctx.Err() == nil; continues++ {
		err := p.run(ctx, p.encodeRequest(req, d.dialect), d)
		switch {
		case ctx.Err() != nil:
			return model.Reply{}, ctx.Err()
		case err == nil:
			return d.reply(), nil
		case errors.Is(err, errToolLimits) && continues < maxContinues:
			d.markContinue()
			req.Messages = append(slices.Clip(history), &model.Message{Role: model.Assistant, Source: req.Source, Blocks: d.blocks})
		default:
			return model.Reply{}, p.classify(err, history)
		}
	}
	return model.Reply{}, ctx.Err()
}

// run starts the program once, and feeds its lines to d.
func (p *Provider) run(ctx context.Context, request []byte, d *decoder) error {
	cmd, err := jsonl.Command(p.Command, p.Args, p.Dir, p.Environ)
	if err != nil {
		return err
	}
	cmd.Umask = cmp.Or(p.Umask, cmd.Umask)
	child, err := jsonl.Start(p.Processes, cmd)
	if err != nil {
		return err
	}
	defer child.End()
	_ = child.Send(request) // If the program has exited already, its output and its exit say more.
	if p.Actions == nil {
		child.CloseInput()
	}
	d.progress.Sent()

	for !d.done {
		line, err := p.receive(ctx, child)
		if errors.Is(err, io.EOF) {
			return exitError(ctx, child)
		}
		if err != nil {
			return err
		}
		action, err := d.add(line)
		if err == nil && action != nil {
			err = p.answer(ctx, child, action)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Provider) receive(ctx context.Context, child *jsonl.Child) ([]byte, error) {
	if p.IdleTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.IdleTimeout)
		defer cancel()
	}
	line, err := child.Receive(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		const format = "it printed no line for %s; raise the idle timeout if the model needs longer%s"
		return nil, interruptedError{fmt.Errorf(format, p.IdleTimeout, stderrTail(child))}
	}
	return line, err
}

// exitError waits for a program whose output ended without a "done" line. A clean exit is no error.
func exitError(ctx context.Context, child *jsonl.Child) error {
	exit, err := child.Wait(ctx)
	switch {
	case err != nil:
		return interruptedError{err}
	case exit.Signal != "":
		return interruptedError{fmt.Errorf("it was killed by %s%s", exit.Signal, stderrTail(child))}
	case exit.Code != 0:
		return reportedError{fmt.Errorf("it exited with %d%s", exit.Code, stderrTail(child))}
	}
	return nil
}

func (p *Provider) answer(ctx context.Context, child *jsonl.Child, action json.RawMessage) error {
	if p.Actions == nil {
		return errors.New("it sent a client_action; add client_actions to the capabilities in its manifest")
	}
	result, err := p.Actions(ctx, action)
	if err != nil {
		return fmt.Errorf("its client_action failed: %w", err)
	}
	line, err := json.Marshal(struct {
		Type   string          `json:"type"`
		Result json.RawMessage `json:"result"`
	}{"client_result", result})
	if err == nil {
		err = child.Send(line)
	}
	if errors.Is(err, jsonl.ErrClosed) { // The program need not wait for the answer.
		return nil
	}
	return err
}

// A failure of neither of these types is the program's own fault, and is not retried.
type (
	// reportedError holds the program's own message, which tells what kind of failure it is.
	reportedError struct{ error }
	// interruptedError means that the program was cut off or fell silent. It is retried, as a broken connection is.
	interruptedError struct{ error }
)

func (p *Provider) classify(err error, history []*model.Message) *model.Error {
	failure := apierror.FromText(err.Error(), compat.HasImages(history), p.Secrets)
	failure.Message = "the provider's program failed: " + failure.Message
	if _, ok := errors.AsType[reportedError](err); ok {
		return failure
	}
	if _, ok := errors.AsType[interruptedError](err); ok {
		return &model.Error{Kind: model.Transient, Message: failure.Message}
	}
	return &model.Error{Kind: model.Rejected, Message: failure.Message}
}

// stderrTail returns as much of the end of standard error as fits in an error message.
// It cuts between words, or half a key could remain.
func stderrTail(child *jsonl.Child) string {
	const maxBytes = 800
	text := child.Stderr()
	if len(text) > maxBytes {
		tail := render.Suffix(text, maxBytes)
		if space := strings.IndexAny(tail, " \t\n"); space >= 0 {
			text = "..." + tail[space:]
		}
	}
	if text == "" {
		return ""
	}
	return "; stderr: " + text
}
