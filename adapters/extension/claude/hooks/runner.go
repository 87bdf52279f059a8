package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// runner is a handler in one session.
type runner struct {
	*handler
	session hook.Session
	jobs    jobs
	// woke says that the model was woken since the handler last ran.
	woke atomic.Bool
}

// reply is what a handler of any type comes back with.
type reply struct {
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
		name, _ := commandOf(e.Prompt)
		return name != "" && r.passesCommand(name)
	case "tool_name":
		isItsResult := failed(e.Finished) == (r.event.name == postToolUseFailure)
		return (r.event.point != hook.Result || isItsResult) && r.filter.passes(e.Call.Tool, e.Fits)
	case "agent_type":
		return r.filter.passes(e.Agent.Type, nil)
	}
	return r.filter.passes(e.Source, nil)
}

func failed(f api.ToolFinished) bool {
	return f.Status != api.ToolOK || f.Tool == "Bash" && f.ExitCode != 0
}

// delegated marks the context of work that a hook has asked the session for. Hooks
// that would ask for more are passed over there, or they would never end.
type delegated struct{}

func (r *runner) run(ctx context.Context, e hook.Event) (hook.Outcome, error) {
	if ctx.Value(delegated{}) != nil && (r.Type == typeTool || r.Type == typeAgent) {
		return hook.Outcome{}, nil
	}
	command, embedded := ctx.Value(embeddedIn{}).(string)
	if r.event.name == preSkillCommand && !embedded {
		return hook.Outcome{}, nil
	}
	e.Prolonged = r.woke.Swap(false) || e.Prolonged
	j, err := r.jobs.start(ctx, r.inBackground(), func(ctx context.Context, j *job) (reply, error) {
		in, err := r.inputOf(e)
		if err != nil {
			return reply{}, err
		}
		if r.event.name == preSkillCommand {
			in["command_name"], in["invoked_by"] = command, "other"
		}
		return r.perform(ctx, j, in)
	}, r.deliver)
	if err != nil {
		return r.failure(reply{}, err)
	}
	answer, err := j.wait(ctx)
	if err != nil {
		return r.failure(answer, err)
	}
	out := parseOutput(answer.stdout)
	outcome, err := r.outcome(answer, out, e.Finished)
	if err != nil {
		return r.failure(reply{}, err)
	}
	r.reportUnused(out)
	r.addRules(out.rules)
	return outcome, nil
}

// embeddedIn holds, in a call's context, the skill or command whose text embeds the call.
type embeddedIn struct{}

// EmbeddedIn marks the context of a shell command that the text of a skill or command embeds.
func EmbeddedIn(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, embeddedIn{}, name)
}

// reportUnused names the keys of a handler's output that have no effect, once in a session.
func (r *runner) reportUnused(out output) {
	if len(out.unused) == 0 {
		return
	}
	if first, _ := claim(r.stateFile("unused")); first {
		r.report(fmt.Errorf("luc does not use %.200s in its output", strings.Join(out.unused, ", ")))
	}
}

// addRules makes the deny and ask rules of a handler's output hold in the session.
func (r *runner) addRules(rules []addedRule) {
	for _, rule := range rules {
		outcome := hook.Outcome{Permission: rule.action, Reason: fmt.Sprintf("the %s has added the %s rule %s", r.title(), rule.action, rule.text)}
		guard := hook.Hook{
			Name:    r.title(),
			Point:   hook.Preflight,
			Matches: func(e hook.Event) bool { return e.Fits(rule.text) },
			Run:     func(context.Context, hook.Event) (hook.Outcome, error) { return outcome, nil },
		}
		r.session.Extend(fmt.Sprint("rule ", rule), func(hook.Session) hook.Instance { return hook.Instance{Hooks: []hook.Hook{guard}} })
	}
}

func (h *handler) inBackground() bool { return h.Type == typeCommand && bool(h.Async || h.AsyncRewake) }

// perform runs the handler on the event's own part of the input.
func (r *runner) perform(ctx context.Context, j *job, own fields) (_ reply, err error) {
	if r.Once {
		mark := r.stateFile("once")
		if first, err := claim(mark); !first {
			return reply{}, err
		}
		defer func() {
			if err != nil {
				os.Remove(mark) // a failure is no run
			}
		}()
	}
	input, err := r.encodeInput(own)
	if err != nil {
		return reply{}, err
	}
	j.limit(r.timeout)
	switch r.Type {
	case typeHTTP:
		return r.post(ctx, input)
	case typePrompt, typeAgent:
		return r.judge(ctx, input, own["agent_id"] != nil)
	case typeTool:
		return r.invoke(ctx, input)
	}
	return r.execute(ctx, j, input)
}

// stateFile names a file of the handler's own in the session's folder.
func (r *runner) stateFile(kind string) string {
	return filepath.Join(r.session.StateDir, "hooks", r.id+"."+kind)
}

// claim makes an empty file, and reports whether there was none.
func claim(path string) (first bool, err error) {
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

// passesCommand allows for the ways in which a command may be typed: in any letter
// case, and without the name of its plugin.
func (r *runner) passesCommand(typed string) bool {
	return r.filter.passes(typed, nil) || r.filter.passes(strings.ToLower(typed), nil) ||
		slices.ContainsFunc(r.filter.names, func(name string) bool { return strings.EqualFold(name, typed) }) ||
		strings.Contains(strings.ToLower(r.filter.matcher), ":"+strings.ToLower(typed))
}
