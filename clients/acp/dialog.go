package acp

import (
	"cmp"
	"strconv"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// askDialog shows an extension's dialog. It uses a form if the dialog has a text
// field and the editor has forms, and otherwise buttons.
func (in *interactions) askDialog(p api.ActionRequested) {
	dialog := p.Action
	it := in.begin(p.ActionID, api.ToolCall{Tool: p.By + " asks: " + dialog.Title}, "")
	if it == nil {
		return
	}
	answer := func(choiceID, input string) {
		sendAnswer(in, api.ActionAnswer, api.ActionAnswerParams{ActionID: p.ActionID, ChoiceID: choiceID, Input: input})
	}
	dismiss := func() { answer("", "") }
	text := strings.TrimSpace(dialog.Title + "\n\n" + dialog.Body)

	if dialog.Input.Enabled && in.editorHasForms() {
		in.askWithForm(it, p.By+" asks: "+text, dialogForm(dialog), func(values gjson.Result) {
			for i, option := range dialog.Options {
				if values.Get("choice").Str == strconv.Itoa(i) {
					answer(option.ID, values.Get("text").Str)
					return
				}
			}
			dismiss()
		})
		return
	}

	var buttons []button
	for i, option := range dialog.Options {
		kind := acpsdk.PermissionOptionKindAllowOnce
		if option.ID == "cancel" {
			kind = acpsdk.PermissionOptionKindRejectOnce
		}
		choose := func() { answer(option.ID, dialog.Input.Value) }
		buttons = append(buttons, button{strconv.Itoa(i), cmp.Or(option.Label, option.ID), kind, choose})
	}
	buttons = append(buttons, button{"dismiss", "Dismiss", acpsdk.PermissionOptionKindRejectOnce, dismiss})
	it.call.Content = []toolContent{textContent(text)}
	in.askWithButtons(it, buttons, dismiss)
}

// dialogForm returns a form with the fields "choice", whose value is the index of an option, and "text".
func dialogForm(dialog api.ClientAction) acpsdk.ElicitationSchema {
	choice := acpsdk.ElicitationPropertySchemaString{Title: new("Answer")}
	for i, option := range dialog.Options {
		choice.OneOf = append(choice.OneOf, acpsdk.EnumOption{Const: strconv.Itoa(i), Title: render.Safe(cmp.Or(option.Label, option.ID))})
	}
	text := acpsdk.ElicitationPropertySchemaString{
		Title:   new(render.Safe(cmp.Or(dialog.Input.Placeholder, "Text"))),
		Default: &dialog.Input.Value,
	}
	return acpsdk.ElicitationSchema{
		Required:   []string{"choice"},
		Properties: map[string]acpsdk.ElicitationPropertySchema{"choice": {String: &choice}, "text": {String: &text}},
	}
}
