package skill

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// Finder looks up a skill or a command, and returns it with its full name.
type Finder = func(name string) (fullName string, skill asset.Skill, ok bool)

// resultMetadata is what Luc's extensions expect beside a result of Skill or read_skill_resource.
type resultMetadata struct {
	Name   string `json:"skill_name"`
	Dir    string `json:"skill_dir,omitempty"`
	Path   string `json:"path,omitempty"`
	Loaded bool   `json:"already_loaded,omitempty"`
}

func withMetadata(result tool.Result, metadata resultMetadata) (tool.Result, error) {
	encoded, err := api.Encode(metadata)
	result.Metadata = encoded
	return result, err
}

type skillInput struct {
	Skill string `json:"skill"`
	Args  string `json:"args,omitempty"`
}

// Tool returns the tool Skill for one session. names lists what the model may load, and
// loaded returns the text that the session holds under a pin.
func Tool(s hook.Session, find Finder, names func() []string, loaded func(pin string) string) tool.Tool {
	spec := api.ToolSpec{Name: "Skill", Description: "Loads a listed skill's instructions, for you to follow."}
	return tool.New(spec, func(_ *tool.Env, in skillInput) (tool.Call, error) {
		name, skill, ok := find(withoutSlash(in.Skill))
		if !ok {
			known := render.Line(strings.Join(names(), ", "), 2000)
			return tool.Call{}, fmt.Errorf("there is no skill %.100q; use one of: %s", in.Skill, known)
		}
		if !skill.ForModel {
			return tool.Call{}, fmt.Errorf("only the user can start %s, by typing /%[1]s", name)
		}
		run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			expansion, err := skill.Expand(ctx, s, in.Args)
			if err != nil {
				return tool.Result{}, err
			}
			metadata := resultMetadata{Name: name, Dir: skill.Dir}
			pin := "skill:" + name
			switch {
			case expansion.Prompt == "": // A subagent has followed the skill.
				return withMetadata(tool.Result{Text: expansion.Output}, metadata)
			case loaded(pin) == expansion.Prompt:
				metadata.Loaded = true
				return withMetadata(tool.Result{Text: name + " is already loaded; follow its instructions above."}, metadata)
			}
			return withMetadata(tool.Result{Text: expansion.Prompt, Pin: pin}, metadata)
		}
		return tool.Call{Effects: tool.Effects{Subject: name}, Run: run}, nil
	})
}

// withoutSlash accepts a name as the user would type it.
func withoutSlash(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "/") }
