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

// structuredTool is a program that gets its call as JSON.
type structuredTool struct {
	name string
	program
}

func (t structuredTool) describe() string { return t.command }

func (t structuredTool) prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error) {
	return func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		cmd, err := shellCommand(t.script, env.Dir, env.Environ, env.Umask)
		if err != nil {
			return tool.Result{}, err
		}
		var a answer
		x := exchange{program: t.program, session: s, by: "tool " + t.name, handle: a.take}
		stderr, err := x.run(ctx, env.Processes, cmd, protocol.NewToolRequest(s, env, t.name, input))
		return a.finish(stderr, errors.Is(err, errTimeout)), withStderr(err, stderr)
	}, nil
}

// answer collects a structured tool's messages.
type answer struct {
	lines    strings.Builder
	progress string
	result   protocol.Result
}

func (a *answer) take(m message) bool {
	switch m.Type {
	case "stdout", "stderr":
		a.lines.WriteString(strings.TrimSuffix(m.Text, "\n") + "\n")
	case "progress":
		a.progress = m.Text
	case "result":
		a.result = *cmp.Or(m.Result, &a.result)
	default:
		return false
	}
	return true
}

func (a *answer) finish(stderr string, timedOut bool) tool.Result {
	result, metadata := a.result, protocol.Metadata{}
	maps.Copy(metadata, result.Metadata)
	if a.progress != "" {
		metadata["progress"] = shorten(a.progress, maxSummary)
	}
	if stderr != "" {
		metadata["stderr"] = stderr
	}
	if timedOut {
		metadata["timed_out"] = true
	}
	result.Content, result.Metadata = cmp.Or(result.Content, strings.TrimSuffix(a.lines.String(), "\n")), metadata
	return result.Tool()
}
