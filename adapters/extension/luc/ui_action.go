package luc

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
)

// parseAction reads the action of a command or of a view's button.
func parseAction(f *manifestFile, node *yaml.Node) (api.ClientAction, error) {
	object, err := f.decodeObject("action", node)
	if err != nil {
		return api.ClientAction{}, err
	}
	text, _ := api.Encode(object) // decodeObject has checked that it can be encoded.
	var action api.ClientAction
	if err := json.Unmarshal(text, &action); err != nil {
		return api.ClientAction{}, f.errorf("action", "the action is malformed: %v", protocol.Explain(err))
	}
	action.ID = ""
	action.Blocking = true
	action.Context = nil
	action.Kind = keyword(action.Kind)
	action.ViewID = keyword(action.ViewID)
	action.CommandID = keyword(action.CommandID)
	action.ToolName = strings.TrimSpace(action.ToolName)
	return action, checkAction(f, action)
}

func checkAction(f *manifestFile, action api.ClientAction) error {
	kinds := []string{
		api.ActTool, api.ActOpenView, api.ActRefreshView, api.ActCommand,
		api.ActHandoff, api.ActNote, api.ActModal, api.ActConfirm,
	}
	switch {
	case !slices.Contains(kinds, action.Kind):
		return f.errorf("action.kind", "the action's kind is %q; use one of: %s", action.Kind, strings.Join(kinds, ", "))
	case action.Kind == api.ActTool && action.ToolName == "":
		return f.errorf("action", "tool.run needs a tool_name")
	case action.Arguments != nil && json.Unmarshal(action.Arguments, new(map[string]json.RawMessage)) != nil:
		return f.errorf("action.arguments", "the arguments must be a mapping")
	case action.Kind == api.ActOpenView && action.ViewID == "":
		return f.errorf("action", "view.open needs a view_id")
	case action.Kind == api.ActCommand && action.CommandID == "":
		return f.errorf("action", "command.run needs a command_id")
	}
	return nil
}

const actionPrefix = "performs "

// describeAction tells the user what an action does.
func describeAction(action api.ClientAction) string {
	action.Blocking = false
	text, _ := api.Encode(action) // The action was decoded from JSON.
	return actionPrefix + string(text)
}

// actionOf reads an action back from what describeAction returned.
func actionOf(runs string) (api.ClientAction, bool) {
	text, isAction := strings.CutPrefix(runs, actionPrefix)
	var action api.ClientAction
	if !isAction || json.Unmarshal([]byte(text), &action) != nil {
		return api.ClientAction{}, false
	}
	return action, true
}
