package protocol

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// Perform carries out the action of a program's client_action, and returns the
// client_result line. A failure is answered too, with data.error. by names the program
// to the user. The clock, which may be nil, is paused while the action may wait for a person.
func Perform(ctx context.Context, s hook.Session, by string, action json.RawMessage, clock *Clock) []byte {
	id := gjson.GetBytes(action, "id").String()
	if id == "" {
		id = "action_" + strings.ToLower(rand.Text())
	}
	result, err := perform(ctx, s, by, id, action, clock)
	if err != nil {
		result = api.ActionResult{Data: map[string]any{"error": err.Error()}}
	}
	result.ActionID = id
	line, _ := api.Encode(clientResult{Type: "client_result", Result: result}) // A result holds only JSON values.
	return line
}

type clientResult struct {
	Type   string           `json:"type"`
	Result api.ActionResult `json:"result"`
}

// MayWaitForPerson reports whether the program waits for an action that may in turn wait
// for a person: a dialog, or a tool call, which may need an approval.
func MayWaitForPerson(action api.ClientAction) bool {
	return action.Blocking && (action.IsDialog() || action.Kind == api.ActTool)
}

func perform(ctx context.Context, s hook.Session, by, id string, text json.RawMessage, clock *Clock) (api.ActionResult, error) {
	var action api.ClientAction
	if err := json.Unmarshal(text, &action); err != nil && len(text) > 0 {
		return api.ActionResult{}, fmt.Errorf("the action is malformed: %w", Explain(err))
	}
	action.ID = id
	if action.Kind == "" {
		return api.ActionResult{}, errors.New("the action needs a kind, such as timeline.note")
	}
	if clock != nil && MayWaitForPerson(action) {
		resume := clock.Pause()
		defer resume()
	}
	result, err := s.Act(ctx, by, ImportAction(action))
	if name, ok := result.Data["tool_name"].(string); ok && action.Kind == api.ActTool {
		result.Data = maps.Clone(result.Data)
		result.Data["tool_name"] = toolnames.Dialect{}.ExportName(name)
	}
	return result, err
}

// Explain rewords an error of json.Unmarshal so that it has none of Go's names for types.
func Explain(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err
	case wrong.Field == "":
		return fmt.Errorf("it must be a JSON object, not a JSON %s", wrong.Value)
	}
	return fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
}

// ImportAction translates the tool's name and arguments in a tool.run action. Any other
// action is returned as it is.
func ImportAction(action api.ClientAction) api.ClientAction {
	if action.Kind != api.ActTool {
		return action
	}
	if len(action.Arguments) == 0 || string(action.Arguments) == "null" {
		action.Arguments = json.RawMessage("{}")
	}
	action.ToolName, action.Arguments = toolnames.Dialect{}.Import(action.ToolName, action.Arguments)
	return action
}
