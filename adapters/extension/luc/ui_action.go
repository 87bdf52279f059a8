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
func parseAction(f *file, node *yaml.Node) (action api.ClientAction, err error) {
	object, err := f.object("action", node)
	if err != nil {
		return action, err
	}
	text, _ := api.Encode(object) // object has tried it
	if err := json.Unmarshal(text, &action); err != nil {
		return action, f.errorf("action", "the action is malformed: %v", protocol.Explain(err))
	}
	action.ID, action.Blocking, action.Context = "", true, nil
	action.Kind, action.ViewID, action.CommandID = word(action.Kind), word(action.ViewID), word(action.CommandID)
	action.ToolName = strings.TrimSpace(action.ToolName)
	kinds := []string{api.ActTool, api.ActOpenView, api.ActRefreshView, api.ActCommand, api.ActHandoff, api.ActNote, api.ActModal, api.ActConfirm}
	switch {
	case !slices.Contains(kinds, action.Kind):
		err = f.errorf("action.kind", "the action's kind is %q; use one of: %s", action.Kind, strings.Join(kinds, ", "))
	case action.Kind == api.ActTool && action.ToolName == "":
		err = f.errorf("action", "tool.run needs a tool_name")
	case action.Arguments != nil && json.Unmarshal(action.Arguments, new(map[string]json.RawMessage)) != nil:
		err = f.errorf("action.arguments", "the arguments must be a mapping")
	case action.Kind == api.ActOpenView && action.ViewID == "":
		err = f.errorf("action", "view.open needs a view_id")
	case action.Kind == api.ActCommand && action.CommandID == "":
		err = f.errorf("action", "command.run needs a command_id")
	}
	return action, err
}

// performs starts the description of an action, from which actionOf reads it back.
const performs = "performs "

func describeAction(action api.ClientAction) string {
	action.Blocking = false
	text, _ := api.Encode(action) // it came of JSON
	return performs + string(text)
}

func actionOf(runs string) (action api.ClientAction, ok bool) {
	text, ok := strings.CutPrefix(runs, performs)
	ok = ok && json.Unmarshal([]byte(text), &action) == nil
	return action, ok
}
