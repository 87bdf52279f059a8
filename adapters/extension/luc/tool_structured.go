package luc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// structuredTool is a tool whose program gets the call as JSON, and answers in JSON.
type structuredTool struct {
	name    string
	program program
}

func (t structuredTool) describe() string { return t.program.command }

func (t structuredTool) prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error) {
	return func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		cmd, err := shellCommand(t.program.script, env.Dir, env.Environ, env.Umask)
		if err != nil {
			return tool.Result{}, err
		}
		var output structuredOutput
		call := programCall{program: t.program, session: s, by: "tool " + t.name, handle: output.add}
		stderr, err := call.run(ctx, env.Processes, cmd, protocol.NewToolRequest(s, env, t.name, input))
		return output.toolResult(stderr, errors.Is(err, errTimeout)), withStderr(err, stderr)
	}, nil
}

// structuredOutput collects a structured tool's messages. The last progress and the last
// result count.
type structuredOutput struct {
	lines    strings.Builder
	progress string
	result   protocol.Result
}

// add reports whether it knows the message's type.
func (o *structuredOutput) add(m programMessage) bool {
	switch m.Type {
	case "stdout", "stderr":
		o.lines.WriteString(strings.TrimSuffix(m.Text, "\n") + "\n")
	case "progress":
		o.progress = m.Text
	case "result":
		if m.Result != nil {
			o.result = *m.Result
		}
	default:
		return false
	}
	return true
}

// toolResult returns the program's result. If that has no content, the printed lines are the content.
func (o *structuredOutput) toolResult(stderr string, timedOut bool) tool.Result {
	metadata := protocol.Metadata{}
	maps.Copy(metadata, o.result.Metadata)
	if o.progress != "" {
		metadata["progress"] = withEllipsis(o.progress, maxSummary)
	}
	if stderr != "" {
		metadata["stderr"] = stderr
	}
	if timedOut {
		metadata["timed_out"] = true
	}
	result := o.result
	result.Metadata = metadata
	result.Content = cmp.Or(result.Content, strings.TrimSuffix(o.lines.String(), "\n"))
	return result.Tool()
}
