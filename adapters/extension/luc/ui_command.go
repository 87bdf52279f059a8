package luc

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// parseCommand reads a slash command, which performs one action.
func parseCommand(parent *manifestFile, node *yaml.Node) (asset.Found, error) {
	var m struct {
		ID          string    `yaml:"id"`
		Name        string    `yaml:"name"`
		Description string    `yaml:"description"`
		Category    string    `yaml:"category"`
		Shortcut    string    `yaml:"shortcut"`
		Action      yaml.Node `yaml:"action"`
	}
	f, err := parent.decodeEntry(node, &m)
	if err != nil {
		return asset.Found{}, err
	}
	id := keyword(m.ID)
	if id == "" {
		return asset.Found{}, f.errorf("id", "a command needs an id")
	}
	action, err := parseAction(f, &m.Action)
	if err != nil {
		return asset.Found{}, err
	}
	if action.IsDialog() {
		return asset.Found{}, f.errorf("action.kind",
			"a command cannot open a dialog, since nothing would get the answer; run a tool that opens it")
	}
	about := api.Command{
		Name:        id,
		Title:       strings.TrimSpace(cmp.Or(m.Name, m.ID)),
		Description: strings.TrimSpace(m.Description),
		Category:    strings.TrimSpace(m.Category),
		Shortcut:    normalizeShortcut(m.Shortcut),
		Source:      f.path,
	}
	run := func(ctx context.Context, s hook.Session, arguments string) (hook.Expansion, error) {
		if !isBlank(arguments) {
			return hook.Expansion{}, fmt.Errorf("/%s takes no arguments; give it alone", id)
		}
		result, err := s.Act(ctx, "/"+id, protocol.ImportAction(action))
		if err != nil {
			return hook.Expansion{}, err
		}
		return hook.Expansion{Output: commandOutput(action, result)}, nil
	}
	content := asset.Content{Command: &hook.Command{Command: about, Run: run}}
	return f.asset(api.KindCommand, id, cmp.Or(about.Description, about.Title), describeAction(action), content), nil
}

// commandOutput returns what the user is shown once the action is performed.
func commandOutput(action api.ClientAction, result api.ActionResult) string {
	if content, _ := result.Data["content"].(string); content != "" {
		return content
	}
	if !result.Accepted {
		return action.Kind + " was not accepted."
	}
	switch action.Kind {
	case api.ActTool:
		return "Ran " + action.ToolName + "."
	case api.ActCommand:
		return "Started /" + action.CommandID + "."
	case api.ActOpenView:
		return "Opened the view " + action.ViewID + "."
	case api.ActRefreshView:
		return "Refreshed the view."
	case api.ActHandoff:
		return "Handed off to a new session."
	}
	return "Added a note."
}
