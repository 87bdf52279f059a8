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

	"path/filepath"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/extension/luc/tmpl"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxSummary = 1 << 10
	// maxSummaryInput is how much of the output the template of a summary is given.
	maxSummaryInput = 1 << 20
)

// plainTool is a tool that fills in a shell command, and whose result is the command's output.
type plainTool struct {
	source    string
	command   string
	template  tmpl.Shell
	timeout   time.Duration
	collapsed bool
	// summary is nil if the manifest has no collapsed_summary.
	summary *tmpl.Text
}

func newPlainTool(f *manifestFile, m *toolManifest, timeout time.Duration) (toolRunner, error) {
	key, command := m.command()
	template, err := tmpl.ParseShell(command)
	if err != nil {
		return nil, f.errorf(key, "%v", err)
	}
	t := plainTool{source: f.path, command: command, template: template, timeout: timeout, collapsed: m.UI.Collapsed}
	if !isBlank(m.UI.Summary) {
		summary, err := tmpl.ParseText("collapsed_summary", m.UI.Summary, tmpl.Fail)
		if err != nil {
			return nil, f.errorf("ui.collapsed_summary", "%v", err)
		}
		t.summary = &summary
	}
	return t, nil
}

func (t plainTool) describe() string { return t.command }

func (t plainTool) prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error) {
	// luc's own keys win over arguments of the same name, which stay reachable under args.
	arguments := tmpl.Arguments(input)
	data := maps.Clone(arguments)
	data["args"] = arguments
	data["workspace"] = env.Dir
	data["session_id"] = s.ID
	data["agent_id"] = protocol.AgentID(s)
	data["tool_dir"] = filepath.Dir(t.source)
	script, err := t.template.Fill(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.source, err)
	}
	return func(ctx context.Context, out io.Writer) (tool.Result, error) {
		var output summaryInput
		if t.summary != nil {
			out = io.MultiWriter(out, &output)
		}
		err := t.execute(ctx, env, script, out)
		timedOut := errors.Is(err, errTimeout)
		metadata := protocol.Metadata{"command": script.Shown, "timeout": t.timeout.String()}
		if timedOut {
			metadata["timed_out"] = true
		}
		result := protocol.Result{DefaultCollapsed: t.collapsed, Metadata: metadata}
		if t.summary != nil {
			summaryData := maps.Clone(data)
			summaryData["command"] = script.Shown
			summaryData["output"] = string(output)
			summaryData["timed_out"] = timedOut
			result.CollapsedSummary = t.summarize(s, summaryData)
		}
		return result.Tool(), err
	}, nil
}

func (t plainTool) execute(ctx context.Context, env *tool.Env, script tmpl.Script, out io.Writer) error {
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
	limited, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	exit, err := process.Wait(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return timeoutError(t.timeout)
	}
	return exitError(exit, err)
}

// summarize fills in the summary. An error in it is reported, and does not fail the call.
func (t plainTool) summarize(s hook.Session, data map[string]any) string {
	summary, err := t.summary.Fill(data)
	if err != nil {
		s.Report(api.Diagnostic{Kind: api.KindTool, Source: t.source, Message: err.Error()})
		return ""
	}
	return withEllipsis(strings.TrimSpace(summary), maxSummary)
}

// summaryInput keeps the first maxSummaryInput bytes that are written to it.
type summaryInput []byte

func (s *summaryInput) Write(p []byte) (int, error) {
	room := maxSummaryInput - len(*s)
	*s = append(*s, p[:min(len(p), room)]...)
	return len(p), nil
}
