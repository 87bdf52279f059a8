package skill

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// Finder returns a skill or a command with its full name.
type Finder = func(name string) (fullName string, skill asset.Skill, ok bool)

// metadata is what Luc's extensions expect beside a result of the two tools.
type metadata struct {
	Name   string `json:"skill_name"`
	Dir    string `json:"skill_dir,omitempty"`
	Path   string `json:"path,omitempty"`
	Loaded bool   `json:"already_loaded,omitempty"`
}

func (m metadata) with(result tool.Result) (_ tool.Result, err error) {
	result.Metadata, err = api.Encode(m)
	return result, err
}

// Tool returns Skill for one session. Names lists what the model may load, and
// loaded returns the text that the session holds under a pin.
func Tool(s hook.Session, find Finder, names func() []string, loaded func(pin string) string) tool.Tool {
	type input struct {
		Skill string `json:"skill"`
		Args  string `json:"args"`
	}
	return tool.New(api.ToolSpec{
		Name:        "Skill",
		Description: "Loads a listed skill's instructions, for you to follow.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"skill":{"type":"string"},"args":{"type":"string"}},"required":["skill"]}`),
	}, func(_ *tool.Env, in input) (tool.Call, error) {
		name, skill, ok := find(bareName(in.Skill))
		if !ok {
			return tool.Call{}, fmt.Errorf("there is no skill %.100q; use one of: %s", in.Skill, clip(strings.Join(names(), ", "), 2000))
		}
		if !skill.ForModel {
			return tool.Call{}, fmt.Errorf("only the user can start %s, by typing /%[1]s", name)
		}
		return tool.Call{Effects: tool.Effects{Subject: name}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			expansion, err := skill.Expand(ctx, s, in.Args)
			m, pin := metadata{Name: name, Dir: skill.Dir}, "skill:"+name
			switch {
			case err != nil:
				return tool.Result{}, err
			case expansion.Prompt == "": // a subagent has followed it
				return m.with(tool.Result{Text: expansion.Output})
			case loaded(pin) == expansion.Prompt:
				m.Loaded = true
				return m.with(tool.Result{Text: name + " is already loaded; follow its instructions above."})
			}
			return m.with(tool.Result{Text: expansion.Prompt, Pin: pin})
		}}, nil
	})
}

func bareName(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "/") }
