package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// runner runs one handler in one session.
type runner struct {
	*handler
	session hook.Session
	jobs    jobs
	// wokeModel says that a run in the background has woken the model since the handler last ran.
	wokeModel atomic.Bool
}

// response is what a handler of any type returns, in the terms of a command.
type response struct {
	stdout, stderr string
	// blocks stands for exit code 2.
	blocks bool
}

func (h *handler) extension() hook.Extension {
	return func(s hook.Session) (instance hook.Instance) {
		r := &runner{handler: h, session: s}
		switch {
		case h.event.observed:
			instance.Observe = (&observer{runner: r}).observe
		case h.event.point == "":
			return instance
		default:
			instance.Hooks = []hook.Hook{{Name: h.title(), Point: h.event.point, Matches: r.matches, Run: r.run}}
		}
		if h.hasEnvFile() {
			instance.Environ = r.applyEnvFile
		}
		instance.Close = r.jobs.close
		return instance
	}
}

func (r *runner) matches(e hook.Event) bool {
	switch r.event.subject {
	case "command_name":
		name, _ := parseSlashCommand(e.Prompt)
		return name != "" && r.filter.matchesCommand(name)
	case "tool_name":
		wantsFailure := r.event.name == postToolUseFailure
		if r.event.point == hook.Result && callFailed(e.Finished) != wantsFailure {
			return false
		}
		return r.filter.matches(e.Call.Tool, e.Fits)
	case "agent_type":
		return r.filter.matches(e.Agent.Type, nil)
	}
	return r.filter.matches(e.Source, nil)
}

func callFailed(f api.ToolFinished) bool {
	return f.Status != api.ToolOK || (f.Tool == "Bash" && f.ExitCode != 0)
}

// delegatedKey marks the context of a tool call or subagent that a hook has asked for. Hooks
// that would ask for more of them are skipped there, or they would never end.
type delegatedKey struct{}

// run runs the handler for an event, and waits for its outcome unless it goes to the background.
func (r *runner) run(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	if ctx.Value(delegatedKey{}) != nil && (r.Type == typeMCPTool || r.Type == typeAgent) {
		return hook.Outcome{}, nil
	}
	command, embedded := ctx.Value(embeddedInKey{}).(string)
	if r.event.name == preSkillCommand && !embedded {
		return hook.Outcome{}, nil
	}
	e.Prolonged = r.wokeModel.Swap(false) || e.Prolonged
	work := func(ctx context.Context, j *job) (response, error) {
		in, err := r.inputOf(e)
		if err != nil {
			return response{}, err
		}
		if r.event.name == preSkillCommand {
			in["command_name"], in["invoked_by"] = command, "other"
		}
		return r.runHandler(ctx, j, in)
	}
	j, err := r.jobs.start(ctx, r.inBackground(), work, r.deliver)
	if err != nil {
		return r.failureOutcome(response{}, err)
	}
	resp, err := j.wait(ctx)
	if err != nil {
		return r.failureOutcome(resp, err)
	}
	out := parseOutput(resp.stdout)
	outcome, err := r.outcome(resp, out, e.Finished)
	if err != nil {
		return r.failureOutcome(response{}, err)
	}
	r.reportUnused(out)
	r.addRules(out.rules)
	return outcome, nil
}

// embeddedInKey holds, in a call's context, the skill or command whose text embeds the call.
type embeddedInKey struct{}

// EmbeddedIn marks the context of a shell command that the text of a skill or command embeds.
func EmbeddedIn(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, embeddedInKey{}, name)
}

// reportUnused names the keys of a handler's output that have no effect, once in a session.
func (r *runner) reportUnused(out output) {
	if len(out.unused) == 0 {
		return
	}
	if first, _ := createMarker(r.stateFile("unused")); first {
		r.report(fmt.Errorf("luc does not use %.200s in its output", strings.Join(out.unused, ", ")))
	}
}

// addRules makes the deny and ask rules of a handler's output hold in the session.
func (r *runner) addRules(rules []addedRule) {
	for _, rule := range rules {
		outcome := hook.Outcome{
			Permission: rule.action,
			Reason:     fmt.Sprintf("the %s has added the %s rule %s", r.title(), rule.action, rule.text),
		}
		guard := hook.Hook{
			Name:    r.title(),
			Point:   hook.Preflight,
			Matches: func(e hook.Event) bool { return e.Fits(rule.text) },
			Run:     func(context.Context, hook.Event) (hook.Outcome, error) { return outcome, nil },
		}
		r.session.Extend(fmt.Sprint("rule ", rule), func(hook.Session) hook.Instance { return hook.Instance{Hooks: []hook.Hook{guard}} })
	}
}

// runHandler runs the handler with the event's own fields of the input. It skips a handler
// that is to run only once and already has.
func (r *runner) runHandler(ctx context.Context, j *job, own fields) (_ response, err error) {
	if r.Once {
		marker := r.stateFile("once")
		if first, err := createMarker(marker); !first {
			return response{}, err
		}
		defer func() {
			if err != nil {
				os.Remove(marker) // A failed run does not count.
			}
		}()
	}
	input, err := r.encodeInput(own)
	if err != nil {
		return response{}, err
	}
	j.setTimeout(r.timeout)
	switch r.Type {
	case typeHTTP:
		return r.runHTTP(ctx, input)
	case typePrompt, typeAgent:
		return r.runPrompt(ctx, input, own["agent_id"] != nil)
	case typeMCPTool:
		return r.runMCPTool(ctx, input)
	case typeClient:
		return r.askClient(ctx, input)
	}
	return r.runCommand(ctx, j, input)
}

// stateFile returns the path of one of the handler's files in the session's folder.
func (r *runner) stateFile(kind string) string {
	return filepath.Join(r.session.StateDir, "hooks", r.id+"."+kind)
}

// createMarker creates an empty file, and reports whether it is new.
func createMarker(path string) (first bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, file.Close()
}

// report tells the user of a fault that no caller is waiting to hear.
func (r *runner) report(err error) {
	r.session.Report(api.Diagnostic{Kind: api.KindHook, Source: r.path, Line: r.line, Message: fmt.Sprintf("%s hook: %v", r.event.name, err)})
}
