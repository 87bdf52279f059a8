package luc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/extension/luc/tmpl"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxSummary = 1 << 10
	// maxSummarised is how much output a summary's template is shown.
	maxSummarised = 1 << 20
)

// plainTool is a shell template whose output is the result.
type plainTool struct {
	source, dir, command string
	template             tmpl.Shell
	timeout              time.Duration
	collapsed            bool
	summary              *tmpl.Text
}

func (p *plainTool) parse(f *file, key, summary string) (err error) {
	if p.template, err = tmpl.ParseShell(p.command); err != nil {
		return f.errorf(key, "%v", err)
	}
	if word(summary) == "" {
		return nil
	}
	text, err := tmpl.ParseText("collapsed_summary", summary, tmpl.Fail)
	if err != nil {
		return f.errorf("ui.collapsed_summary", "%v", err)
	}
	p.summary = &text
	return nil
}

func (p plainTool) describe() string { return p.command }

func (p plainTool) prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error) {
	arguments := tmpl.Arguments(input)
	data := maps.Clone(arguments)
	maps.Copy(data, map[string]any{"args": arguments, "workspace": env.Dir, "session_id": s.ID, "agent_id": protocol.AgentID(s), "tool_dir": p.dir})
	script, err := p.template.Fill(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.source, err)
	}
	return func(ctx context.Context, out io.Writer) (tool.Result, error) {
		var output head
		if p.summary != nil {
			out = io.MultiWriter(out, &output)
		}
		err := p.execute(ctx, env, script, out)
		timedOut := errors.Is(err, errTimeout)
		result := protocol.Result{DefaultCollapsed: p.collapsed, Metadata: protocol.Metadata{"command": script.Shown, "timeout": p.timeout.String()}}
		if timedOut {
			result.Metadata["timed_out"] = true
		}
		if p.summary != nil {
			data := maps.Clone(data)
			maps.Copy(data, map[string]any{"command": script.Shown, "output": string(output), "timed_out": timedOut})
			result.CollapsedSummary = p.summarise(s, data)
		}
		return result.Tool(), err
	}, nil
}

func (p plainTool) execute(ctx context.Context, env *tool.Env, script tmpl.Script, out io.Writer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cmd, err := shellCommand(script, env.Dir, env.Environ, env.Umask)
	if err != nil {
		return err
	}
	cmd.Output = out
	process, err := env.Processes.Start(cmd)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	exit, err := process.Wait(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return timeoutError(p.timeout)
	}
	return exitError(exit, err)
}

func (p plainTool) summarise(s hook.Session, data map[string]any) string {
	summary, err := p.summary.Fill(data)
	if err != nil {
		s.Report(api.Diagnostic{Kind: api.KindTool, Source: p.source, Message: err.Error()})
		return ""
	}
	return shorten(strings.TrimSpace(summary), maxSummary)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxSummarised-len(*h))]...)
	return len(p), nil
}
