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

// parseView gives tools and their arguments in luc's terms, since clients send them back as they are.
func parseView(whole *file, node *yaml.Node) (none asset.Found, err error) {
	var m struct {
		ID         string      `yaml:"id"`
		Title      string      `yaml:"title"`
		Placement  string      `yaml:"placement"`
		SourceTool string      `yaml:"source_tool"`
		Render     string      `yaml:"render"`
		Actions    []yaml.Node `yaml:"actions"`
	}
	f, err := whole.entry(node, &m)
	if err != nil {
		return none, err
	}
	view := api.View{
		ID: word(m.ID), Title: strings.TrimSpace(cmp.Or(m.Title, m.ID)), Placement: word(m.Placement),
		SourceTool: toolnames.Dialect{}.ImportName(strings.TrimSpace(m.SourceTool)), Render: word(m.Render),
	}
	switch {
	case view.ID == "":
		return none, f.errorf("id", "a view needs an id")
	case view.Placement != "inspector_tab" && view.Placement != "page":
		return none, f.errorf("placement", "the placement is %q; use inspector_tab or page", m.Placement)
	case view.SourceTool == "":
		return none, f.errorf("source_tool", "a view needs a source_tool, which gives its content")
	case !slices.Contains([]string{"markdown", "json", "kv", "table"}, view.Render):
		return none, f.errorf("render", "render is %q; use markdown, json, kv or table", m.Render)
	}
	runs := []string{"calls " + view.SourceTool}
	for _, node := range m.Actions {
		button, err := parseButton(f, &node)
		if err != nil {
			return none, err
		}
		view.Actions, runs = append(view.Actions, button), append(runs, button.ID+" "+describeAction(button.Action))
	}
	return f.asset(api.KindView, view.ID, view.Title, strings.Join(runs, "; "), asset.Content{View: &view}), nil
}

func parseButton(view *file, node *yaml.Node) (none api.ViewAction, err error) {
	var m struct {
		ID       string    `yaml:"id"`
		Label    string    `yaml:"label"`
		Shortcut string    `yaml:"shortcut"`
		Action   yaml.Node `yaml:"action"`
	}
	f, err := view.entry(node, &m)
	if err != nil {
		return none, err
	}
	id := strings.TrimSpace(m.ID)
	if id == "" {
		return none, f.errorf("id", "a view's action needs an id")
	}
	action, err := parseAction(f, &m.Action)
	return api.ViewAction{ID: id, Label: cmp.Or(strings.TrimSpace(m.Label), id), Shortcut: shortcut(m.Shortcut), Action: protocol.ImportAction(action)}, err
}
