package skill

import (
	"context"
	"fmt"
	"io"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

type resourceInput struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// ResourceTool returns the tool read_skill_resource, which skills in Luc's format ask for by name.
func ResourceTool(find Finder) tool.Tool {
	spec := api.ToolSpec{Name: "read_skill_resource", Description: "Reads a text file in a skill's folder."}
	t := tool.New(spec, func(_ *tool.Env, in resourceInput) (tool.Call, error) {
		name, skill, ok := find(withoutSlash(in.Name))
		if !ok {
			return tool.Call{}, fmt.Errorf("there is no skill %.100q; give the name of a listed one", in.Name)
		}
		if skill.Dir == "" {
			return tool.Call{}, fmt.Errorf("%s has no files besides its instructions", name)
		}
		path, err := resolveWithin(skill.Dir, in.Path)
		if err != nil {
			return tool.Call{}, err
		}
		return tool.Call{Effects: tool.Effects{Reads: []string{path}}, Run: func(context.Context, io.Writer) (tool.Result, error) {
			content, err := readText(path)
			if err != nil {
				return tool.Result{}, err
			}
			return withMetadata(tool.Result{Text: content}, resultMetadata{Name: name, Path: path})
		}}, nil
	})
	t.Unlisted = true
	return t
}

// resolveWithin follows the links in a path, and fails if the result is outside dir.
func resolveWithin(dir, path string) (string, error) {
	dir, err := disk.Resolve("/", "", dir)
	if err != nil {
		return "", err
	}
	resolved, err := disk.Resolve(dir, dir, path)
	if err == nil && !tool.Within(resolved, dir) {
		return "", fmt.Errorf("%s is outside the skill's folder; give a path within %s", path, dir)
	}
	return resolved, err
}

func readText(path string) (string, error) {
	content, err := disk.Load(path)
	switch {
	case err != nil:
		return "", err
	case content == nil:
		return "", fmt.Errorf("%s does not exist", path)
	case text.IsBinary(content):
		return "", fmt.Errorf("%s is not text; use Read for an image, or else a shell command", path)
	}
	return string(configfile.Text(content)), nil
}
