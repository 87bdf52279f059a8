package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

// elicit puts a server's form to the user, in one dialog for each field. The request
// does not say which call it is for, so it is declined while several sessions call.
func (s *server) elicit(ctx context.Context, req *sdk.ElicitRequest) (_ *sdk.ElicitResult, failure error) {
	defer rescue.To(func(err error) { failure = err })
	callers := s.callers.ofOneSession()
	if len(callers) == 0 || callers[0].session.Act == nil || req.Params == nil || req.Params.Mode == "url" {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	var form jsonschema.Schema
	if data, err := json.Marshal(req.Params.RequestedSchema); err != nil || req.Params.RequestedSchema != nil && json.Unmarshal(data, &form) != nil {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(callers[len(callers)-1].ctx, cancel)()
	for _, c := range callers { // the user's time does not count
		c.timer.Stop()
		defer c.timer.Reset(c.limit)
	}
	ask := func(dialog api.ClientAction) (api.ActionResult, bool) {
		dialog.Kind, dialog.Blocking, dialog.Title = api.ActModal, true, "The MCP server "+s.Name+" asks"
		dialog.Body = strings.TrimSpace(req.Params.Message + "\n\n" + dialog.Body)
		dialog.Options = []api.ActionOption{{ID: "ok", Label: "Send", Primary: true}, {ID: "cancel", Label: "Decline"}}
		answer, err := callers[0].session.Act(ctx, s.title(), dialog)
		return answer, err == nil && answer.Accepted
	}
	return fill(&form, ask), nil
}

func fill(form *jsonschema.Schema, ask func(api.ClientAction) (api.ActionResult, bool)) *sdk.ElicitResult {
	refusal := func(answer api.ActionResult) *sdk.ElicitResult {
		if answer.ChoiceID == "" {
			return &sdk.ElicitResult{Action: "cancel"}
		}
		return &sdk.ElicitResult{Action: "decline"}
	}
	if len(form.Properties) == 0 {
		if answer, ok := ask(api.ClientAction{}); !ok {
			return refusal(answer)
		}
	}
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		field := cmp.Or(form.Properties[name], &jsonschema.Schema{})
		var err error
		for attempt := range 4 {
			if attempt == 3 {
				return &sdk.ElicitResult{Action: "cancel"}
			}
			answer, ok := ask(api.ClientAction{Body: question(name, field, err), Input: api.ActionInput{Enabled: true, Placeholder: string(field.Default)}})
			if !ok {
				return refusal(answer)
			}
			typed, _ := answer.Data["input"].(string)
			if content[name], err = valueOf(field, strings.TrimSpace(typed), slices.Contains(form.Required, name)); err == nil {
				break
			}
		}
	}
	maps.DeleteFunc(content, func(_ string, value any) bool { return value == nil })
	return &sdk.ElicitResult{Action: "accept", Content: content}
}

func question(name string, field *jsonschema.Schema, mistake error) string {
	lines := []string{strings.TrimSuffix(cmp.Or(field.Title, name)+": "+field.Description, ": ")}
	choices, lead := cmp.Or(field.Items, field), "One of: "
	if field.Items != nil {
		lead = "Any of, with commas between: "
	}
	var values []string
	for _, value := range choices.Enum {
		values = append(values, fmt.Sprint(value))
	}
	for _, choice := range slices.Concat(choices.OneOf, choices.AnyOf) {
		if choice != nil && choice.Const != nil {
			values = append(values, fmt.Sprintf("%v (%s)", *choice.Const, choice.Title))
		}
	}
	if field.Type == "boolean" {
		values = []string{"true", "false"}
	}
	if len(values) > 0 {
		lines = append(lines, lead+strings.Join(values, ", "))
	}
	if mistake != nil {
		lines = append(lines, "That did not fit: "+mistake.Error())
	}
	return strings.Join(lines, "\n")
}

// valueOf returns what was typed as the field's type. Nothing typed is its default.
func valueOf(field *jsonschema.Schema, typed string, required bool) (value any, err error) {
	switch {
	case typed == "" && field.Default != nil:
		err = json.Unmarshal(field.Default, &value)
		if number, isNumber := value.(float64); isNumber && math.Abs(number) >= 1<<53 {
			return nil, errors.New("its default has more digits than luc could read; type the number")
		}
		return value, err
	case typed == "" && !required:
		return nil, nil
	case field.Type == "string":
		value = typed
	case field.Type == "array":
		var items []any
		for item := range strings.SplitSeq(typed, ",") {
			items = append(items, strings.TrimSpace(item))
		}
		value = items
	case gjson.Valid(typed) && gjson.Parse(typed).Type == gjson.Number:
		if value, err = exactNumber(typed); err != nil {
			return nil, err
		}
	case json.Unmarshal([]byte(typed), &value) != nil:
		return nil, fmt.Errorf("it must be of type %s", field.Type)
	}
	rules, err := field.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return value, rules.Validate(value)
}

// exactNumber returns a number in a type that the SDK can check against a schema, which
// a json.Number is not. It refuses one whose value that would change.
func exactNumber(digits string) (any, error) {
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return whole, nil
	}
	if whole, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return whole, nil
	}
	value, err := strconv.ParseFloat(digits, 64)
	significant := func(number string) string {
		mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
		return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
	}
	if err != nil || significant(digits) != significant(strconv.FormatFloat(value, 'e', -1, 64)) {
		return nil, errors.New("it has more digits than luc can send")
	}
	return value, nil
}
