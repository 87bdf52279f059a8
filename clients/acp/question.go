package acp

import (
	"fmt"
	"strconv"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// askQuestions puts the model's questions in a form if the editor has forms. Otherwise
// it asks them one by one, with a button for each option.
func (in *interactions) askQuestions(p api.QuestionAsked) {
	call := api.ToolCall{CallID: p.CallID, Tool: "AskUserQuestion", Input: encode(map[string]any{"questions": p.Questions})}
	it := in.begin(p.QuestionID, call, p.SubagentID)
	if it == nil {
		return
	}
	if !in.editorHasForms() {
		in.askNextQuestion(it, p.Questions, nil)
		return
	}
	message := "The model has questions."
	if len(p.Questions) == 1 {
		message = p.Questions[0].Question
	}
	in.askWithForm(it, message, questionForm(p.Questions), func(values gjson.Result) {
		in.sendAnswers(it, answersIn(values, p.Questions))
	})
}

// sendAnswers answers the questions or, without answers, dismisses them.
func (in *interactions) sendAnswers(it *interaction, answers []string) {
	sendAnswer(in, api.QuestionAnswer, api.QuestionAnswerParams{QuestionID: it.id, Answers: answers})
}

// askNextQuestion asks the first question that has no answer, or sends the answers if they are complete.
func (in *interactions) askNextQuestion(it *interaction, questions []api.Question, answers []string) {
	if len(answers) == len(questions) {
		in.sendAnswers(it, answers)
		return
	}
	question := questions[len(answers)]
	text := question.Question + "\n"
	var buttons []button
	for i, option := range question.Options {
		text += "\n- " + strings.TrimSuffix(option.Label+": "+option.Description, ": ")
		choose := func() { in.askNextQuestion(it, questions, append(answers, option.Label)) }
		buttons = append(buttons, button{strconv.Itoa(i), option.Label, acpsdk.PermissionOptionKindAllowOnce, choose})
	}
	skip := func() { in.sendAnswers(it, nil) }
	buttons = append(buttons, button{"skip", "Skip, and answer in a message", acpsdk.PermissionOptionKindRejectOnce, skip})
	it.call.Title = new(render.Line(question.Question, maxLabelWidth))
	it.call.Content = []toolContent{textContent(text)}
	in.askWithButtons(it, buttons, skip)
}

// choiceField and textField name the two fields of the question with the given index.
func choiceField(index int) string { return fmt.Sprintf("%d_choice", index+1) }
func textField(index int) string   { return fmt.Sprintf("%d_text", index+1) }

// questionForm gives each question a field for text beside its options, since any text is a valid answer.
func questionForm(questions []api.Question) acpsdk.ElicitationSchema {
	fields := map[string]acpsdk.ElicitationPropertySchema{}
	for i, question := range questions {
		textTitle := render.Safe(question.Question)
		if len(question.Options) > 0 {
			fields[choiceField(i)] = optionsField(question)
			textTitle = "Or in your own words"
		}
		fields[textField(i)] = acpsdk.ElicitationPropertySchema{String: &acpsdk.ElicitationPropertySchemaString{Title: &textTitle}}
	}
	return acpsdk.ElicitationSchema{Properties: fields}
}

// optionsField returns the field that offers a question's options. The value of an option is its index.
func optionsField(question api.Question) acpsdk.ElicitationPropertySchema {
	var options []acpsdk.EnumOption
	for i, option := range question.Options {
		options = append(options, acpsdk.EnumOption{
			Const:       strconv.Itoa(i),
			Title:       render.Safe(option.Label),
			Description: new(render.Safe(option.Description)),
		})
	}
	title := render.Safe(question.Question)
	if question.MultiSelect {
		items := acpsdk.MultiSelectItems{Titled: &acpsdk.TitledMultiSelectItems{AnyOf: options}}
		return acpsdk.ElicitationPropertySchema{Array: &acpsdk.ElicitationPropertySchemaArray{Title: &title, Items: items}}
	}
	return acpsdk.ElicitationPropertySchema{String: &acpsdk.ElicitationPropertySchemaString{Title: &title, OneOf: options}}
}

// answersIn reads the values of a questionForm. It returns nil if the form was dismissed or left blank.
func answersIn(values gjson.Result, questions []api.Question) []string {
	var answers []string
	for i, question := range questions {
		var parts []string
		for _, chosen := range values.Get(choiceField(i)).Array() {
			for j, option := range question.Options {
				if chosen.Str == strconv.Itoa(j) {
					parts = append(parts, option.Label)
				}
			}
		}
		if text := strings.TrimSpace(values.Get(textField(i)).Str); text != "" {
			parts = append(parts, text)
		}
		answers = append(answers, strings.Join(parts, ", "))
	}
	if strings.Join(answers, "") == "" {
		return nil
	}
	return answers
}
