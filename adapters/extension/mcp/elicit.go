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

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
)

// maxFieldAttempts is how many answers that do not fit a field cancel the form.
const maxFieldAttempts = 3

// elicit puts a server's form to the user, in one dialog for each field. The request does
// not say which call it belongs to, so it is declined while several sessions have calls open.
func (s *server) elicit(ctx context.Context, req *sdk.ElicitRequest) (_ *sdk.ElicitResult, failure error) {
	defer rescue.To(func(err error) { failure = err })
	calls := s.calls.ofOneSession()
	if len(calls) == 0 || calls[0].session.Act == nil || req.Params == nil || req.Params.Mode == "url" {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	form, ok := parseForm(req.Params.RequestedSchema)
	if !ok {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	unwatch := context.AfterFunc(calls[len(calls)-1].ctx, cancel)
	defer unwatch()
	for _, c := range calls { // The user's time does not count against a call's timeout.
		c.timer.Stop()
		defer c.timer.Reset(c.limit)
	}
	ask := func(dialog api.ClientAction) (api.ActionResult, bool) {
		dialog.Kind = api.ActModal
		dialog.Blocking = true
		dialog.Title = "The MCP server " + s.Name + " asks"
		dialog.Body = strings.TrimSpace(req.Params.Message + "\n\n" + dialog.Body)
		dialog.Options = []api.ActionOption{{ID: "ok", Label: "Send", Primary: true}, {ID: "cancel", Label: "Decline"}}
		answer, err := calls[0].session.Act(ctx, s.title(), dialog)
		return answer, err == nil && answer.Accepted
	}
	return fillForm(form, ask), nil
}

func parseForm(requested any) (form *jsonschema.Schema, ok bool) {
	form = &jsonschema.Schema{}
	if requested == nil {
		return form, true
	}
	data, err := json.Marshal(requested)
	if err != nil {
		return nil, false
	}
	return form, json.Unmarshal(data, form) == nil
}

// askFunc shows a dialog, and reports whether the user accepted it.
type askFunc func(api.ClientAction) (answer api.ActionResult, accepted bool)

// fillForm asks for each field of a form. For a form without fields it asks only for a confirmation.
func fillForm(form *jsonschema.Schema, ask askFunc) *sdk.ElicitResult {
	if len(form.Properties) == 0 {
		if answer, accepted := ask(api.ClientAction{}); !accepted {
			return refusalOf(answer)
		}
	}
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		field := cmp.Or(form.Properties[name], &jsonschema.Schema{})
		value, refusal := askForField(name, field, slices.Contains(form.Required, name), ask)
		if refusal != nil {
			return refusal
		}
		if value != nil {
			content[name] = value
		}
	}
	return &sdk.ElicitResult{Action: "accept", Content: content}
}

// askForField asks until the answer fits the field. If it gets no such answer, it returns
// the result that ends the whole form.
func askForField(name string, field *jsonschema.Schema, required bool, ask askFunc) (value any, refusal *sdk.ElicitResult) {
	input := api.ActionInput{Enabled: true, Placeholder: string(field.Default)}
	var mistake error
	for range maxFieldAttempts {
		answer, accepted := ask(api.ClientAction{Body: question(name, field, mistake), Input: input})
		if !accepted {
			return nil, refusalOf(answer)
		}
		typed, _ := answer.Data["input"].(string)
		value, mistake = valueOf(field, strings.TrimSpace(typed), required)
		if mistake == nil {
			return value, nil
		}
	}
	return nil, &sdk.ElicitResult{Action: "cancel"}
}

// refusalOf tells a dialog that was dismissed from a dialog that was declined.
func refusalOf(answer api.ActionResult) *sdk.ElicitResult {
	if answer.ChoiceID == "" {
		return &sdk.ElicitResult{Action: "cancel"}
	}
	return &sdk.ElicitResult{Action: "decline"}
}

// question returns the text of a field's dialog. mistake is what was wrong with the last answer, or nil.
func question(name string, field *jsonschema.Schema, mistake error) string {
	lines := []string{strings.TrimSuffix(cmp.Or(field.Title, name)+": "+field.Description, ": ")}
	choices := field
	lead := "One of: "
	if field.Items != nil {
		choices = field.Items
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

// valueOf returns what was typed as a value of the field's type. An empty answer means the field's default.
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
	case isJSONNumber(typed):
		value, err = exactNumber(typed)
		if err != nil {
			return nil, err
		}
	default:
		if json.Unmarshal([]byte(typed), &value) != nil {
			return nil, fmt.Errorf("it must be of type %s", field.Type)
		}
	}
	rules, err := field.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return value, rules.Validate(value)
}

// exactNumber returns a number in a type that the SDK can check against a schema, which
// a json.Number is not. It refuses a number that no such type holds exactly.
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
