// Package hosted makes extensions of the tools and hooks that a client serves over its connection.
package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// The most tools and hooks of one host.
const maxTools, maxHooks = 1000, 1000

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`) })

// Check refuses a set that could not be served as it is meant. builtIn are the names of luc's own tools.
func Check(set api.Hosting, builtIn []string) error {
	if !validName().MatchString(set.Host) {
		return fmt.Errorf("%.80q cannot name a host; use up to 64 letters, digits, - and _", set.Host)
	}
	if len(set.Tools) > maxTools || len(set.Hooks) > maxHooks {
		return fmt.Errorf("a host can have at most %d tools and %d hooks", maxTools, maxHooks)
	}
	taken := slices.Clone(builtIn)
	for _, t := range set.Tools {
		switch {
		case !validName().MatchString(t.Name):
			return fmt.Errorf("%.80q cannot name a tool; use up to 64 letters, digits, - and _", t.Name)
		case slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, t.Name) }):
			return fmt.Errorf("there is a tool named %s already; choose another name", t.Name)
		case gjson.GetBytes(t.InputSchema, "type").Str != "object":
			return fmt.Errorf(`the input_schema of %s must have "type": "object"`, t.Name)
		}
		taken = append(taken, t.Name)
	}
	for _, h := range set.Hooks {
		if _, err := hooks.Hosted(set.Host, h, nil); err != nil {
			return fmt.Errorf("the hook %.80q: %w", h.ID, err)
		}
	}
	return nil
}

// Extensions returns what a checked set adds to a session.
func Extensions(set api.Hosting, ask hook.AskClient) []hook.Extension {
	var tools []tool.Tool
	for _, t := range set.Tools {
		tools = append(tools, newTool(set.Host, t, ask))
	}
	all := []hook.Extension{func(hook.Session) hook.Instance {
		return hook.Instance{Tools: func(context.Context) []tool.Tool { return tools }}
	}}
	for _, h := range set.Hooks {
		extension, err := hooks.Hosted(set.Host, h, ask)
		if err != nil { // as when a secret was cut out of its matcher
			extension = blockCalls(set.Host, err)
		}
		all = append(all, extension)
	}
	return all
}

func blockCalls(host string, why error) hook.Extension {
	guard := hook.Hook{Name: host, Point: hook.Preflight, Pure: true}
	guard.Run = func(context.Context, hook.Event) (hook.Outcome, error) {
		return hook.Outcome{Block: true, Reason: fmt.Sprintf("A hook of the client %s is broken: %v", host, why)}, nil
	}
	return func(hook.Session) hook.Instance {
		return hook.Instance{Hooks: []hook.Hook{guard}}
	}
}

func newTool(host string, t api.HostedTool, ask hook.AskClient) tool.Tool {
	return tool.Tool{Spec: t.ToolSpec, Prepare: func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
		run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			answer, err := ask(ctx, api.HostRequest{Tool: t.Name, CallID: env.CallID, Input: input})
			if err != nil {
				return tool.Result{}, err
			}
			return resultOf(ctx, env, answer)
		}
		return tool.Call{Effects: tool.Effects{ServedBy: "the client " + host, ClaimsReadOnly: t.ReadOnly}, Run: run}, nil
	}}
}

func resultOf(ctx context.Context, env *tool.Env, answer api.HostAnswer) (tool.Result, error) {
	result := tool.Result{Text: answer.Text}
	for i, data := range answer.Images {
		release, err := env.Memory.Reserve(ctx, images.Memory(data))
		if err != nil {
			return result, err
		}
		image, err := images.Fit(data)
		release()
		if err != nil {
			result.Text += fmt.Sprintf("\n(Image %d is left out: %v)", i+1, err)
			continue
		}
		result.Images = append(result.Images, image)
	}
	if answer.Error != "" {
		return result, errors.New(answer.Error)
	}
	return result, nil
}
