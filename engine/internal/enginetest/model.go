package enginetest

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// Model is a model.Provider that gives its answers in order, and then says "done".
type Model struct {
	mu       sync.Mutex
	answers  []Answer
	requests []model.Request
}

// Answer is a reply, or an error in its place.
type Answer struct {
	Reply model.Reply
	Err   error
}

// Script returns a model with some answers.
func Script(answers ...Answer) *Model { return &Model{answers: answers} }

// Says is a reply that ends the turn.
func Says(text string) Answer {
	return Answer{Reply: model.Reply{Stop: model.StopEnd, Blocks: []model.Block{{Type: api.BlockText, Text: text}}}}
}

// Calls is a reply with calls. Each is a tool's name, perhaps followed by a space and its input.
func Calls(calls ...string) Answer {
	reply := model.Reply{Stop: model.StopToolUse}
	for _, call := range calls {
		name, input, _ := strings.Cut(call, " ")
		reply.Blocks = append(reply.Blocks, model.Block{Type: api.BlockToolCall, Call: model.Call{Name: name, Arguments: input}})
	}
	return Answer{Reply: reply}
}

// Stream implements model.Provider. As the vendors do, it refuses a history in which a
// call has no result.
func (m *Model) Stream(_ context.Context, request model.Request, _ model.Progress) (model.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	unanswered := 0
	for _, message := range request.Messages {
		if message.Role == model.ToolResult {
			unanswered--
		}
		for _, block := range message.Blocks {
			if block.Type == api.BlockToolCall {
				unanswered++
			}
		}
	}
	if unanswered != 0 {
		return model.Reply{}, &model.Error{Message: "each call needs one result"}
	}
	if len(m.answers) == 0 {
		return Says("done").Reply, nil
	}
	next := m.answers[0]
	m.answers = m.answers[1:]
	return next.Reply, next.Err
}

// Requests returns what the model has been sent.
func (m *Model) Requests() []model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Tool returns a tool that takes any input.
func Tool(name string, effects tool.Effects, run func(context.Context) (string, error)) tool.Tool {
	return tool.New(api.ToolSpec{Name: name}, func(*tool.Env, map[string]any) (tool.Call, error) {
		return tool.Call{Effects: effects, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			text, err := run(ctx)
			return tool.Result{Text: text}, err
		}}, nil
	})
}

// Authority judges calls by the built-in rules, on a machine without files or a sandbox.
func Authority() loop.Authority {
	same := func(path string) string { return path }
	never := func(string) bool { return false }
	places := permission.Places{
		Cwd:        "/work",
		Workspace:  "/work",
		Homes:      []string{"/home"},
		State:      "/state",
		Resolve:    same,
		Locate:     same,
		PlainName:  same,
		IsDir:      never,
		Exists:     never,
		MayHoldKey: never,
		GitHazard:  func(string) string { return "" },
	}
	return loop.Authority{
		Policy:    func() *permission.Policy { return permission.NewPolicy(places, permission.Limits{}, nil) },
		NoSandbox: func() string { return "this is a test" },
	}
}

// Env returns the surroundings of calls in a world.
func (w *World) Env() tool.Env {
	return tool.Env{Dir: "/work", Workspace: "/work", OutputLimit: 4096, Blobs: w.Blobs}
}

// Loop returns a caller whose turns run the real loop with a model and some tools. adjust,
// if set, changes the step before each round.
func (w *World) Loop(provider model.Provider, adjust func(*session.Turn, *loop.Step), tools ...tool.Tool) Runs {
	memory := tool.NewMemoryBudget(1 << 30)
	return func(ctx context.Context, t *session.Turn) error {
		return loop.Run(ctx, t, func(context.Context) *loop.Step {
			step := &loop.Step{
				Model:    loop.Model{Provider: provider, Name: "test/model", Budget: window.NewBudget(100_000, 1000, 1000), Memory: memory},
				Pipeline: loop.Pipeline{Tools: new(tool.Set).With(tools...), Authority: Authority(), Env: w.Env(), Blobs: w.Blobs, Memory: memory},
			}
			if adjust != nil {
				adjust(t, step)
			}
			return step
		})
	}
}

// Adapters is extension.Adapters for a session that has nothing but its assets.
type Adapters struct{}

// Home implements extension.Adapters.
func (Adapters) Home(api.Session) (stateDir, projectDir string, processes tool.Processes) {
	return "", "", nil
}

// StartBuiltins implements extension.Adapters.
func (Adapters) StartBuiltins(hook.Session, func() extension.Adapters) []hook.Instance { return nil }

// Prepare implements extension.Adapters.
func (Adapters) Prepare(hook.Session, bool) {}

// Servers implements extension.Adapters.
func (Adapters) Servers() hook.Extension { return nil }

// ReplaceTool implements extension.Adapters.
func (Adapters) ReplaceTool(_, replacement tool.Tool) tool.Tool { return replacement }

// Hosted implements extension.Adapters.
func (Adapters) Hosted(api.Hosting, hook.AskClient) []hook.Extension { return nil }
