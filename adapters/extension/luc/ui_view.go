package luc

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// parseView reads a view. It translates tools and their arguments to the engine's names,
// because clients send them back as they are.
func parseView(parent *manifestFile, node *yaml.Node) (asset.Found, error) {
	var m struct {
		ID         string      `yaml:"id"`
		Title      string      `yaml:"title"`
		Placement  string      `yaml:"placement"`
		SourceTool string      `yaml:"source_tool"`
		Render     string      `yaml:"render"`
		Actions    []yaml.Node `yaml:"actions"`
	}
	f, err := parent.decodeEntry(node, &m)
	if err != nil {
		return asset.Found{}, err
	}
	view := api.View{
		ID:         keyword(m.ID),
		Title:      strings.TrimSpace(cmp.Or(m.Title, m.ID)),
		Placement:  keyword(m.Placement),
		SourceTool: toolnames.Dialect{}.ImportName(strings.TrimSpace(m.SourceTool)),
		Render:     keyword(m.Render),
	}
	switch {
	case view.ID == "":
		return asset.Found{}, f.errorf("id", "a view needs an id")
	case view.Placement != "inspector_tab" && view.Placement != "page":
		return asset.Found{}, f.errorf("placement", "the placement is %q; use inspector_tab or page", m.Placement)
	case view.SourceTool == "":
		return asset.Found{}, f.errorf("source_tool", "a view needs a source_tool, which gives its content")
	case !slices.Contains([]string{"markdown", "json", "kv", "table"}, view.Render):
		return asset.Found{}, f.errorf("render", "render is %q; use markdown, json, kv or table", m.Render)
	}
	runs := []string{"calls " + view.SourceTool}
	for _, node := range m.Actions {
		button, err := parseButton(f, &node)
		if err != nil {
			return asset.Found{}, err
		}
		view.Actions = append(view.Actions, button)
		runs = append(runs, button.ID+" "+describeAction(button.Action))
	}
	return f.asset(api.KindView, view.ID, view.Title, strings.Join(runs, "; "), asset.Content{View: &view}), nil
}

func parseButton(view *manifestFile, node *yaml.Node) (api.ViewAction, error) {
	var m struct {
		ID       string    `yaml:"id"`
		Label    string    `yaml:"label"`
		Shortcut string    `yaml:"shortcut"`
		Action   yaml.Node `yaml:"action"`
	}
	f, err := view.decodeEntry(node, &m)
	if err != nil {
		return api.ViewAction{}, err
	}
	id := strings.TrimSpace(m.ID)
	if id == "" {
		return api.ViewAction{}, f.errorf("id", "a view's action needs an id")
	}
	action, err := parseAction(f, &m.Action)
	if err != nil {
		return api.ViewAction{}, err
	}
	return api.ViewAction{
		ID:       id,
		Label:    cmp.Or(strings.TrimSpace(m.Label), id),
		Shortcut: normalizeShortcut(m.Shortcut),
		Action:   protocol.ImportAction(action),
	}, nil
}
