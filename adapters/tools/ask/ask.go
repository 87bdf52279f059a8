// Package ask is the tool with which the model puts questions to the user.
package ask

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const maxQuestions = 4

type input struct {
	Questions []struct {
		Question    string       `json:"question"`
		Header      string       `json:"header,omitempty"`
		MultiSelect bool         `json:"multiSelect,omitempty"`
		Options     []api.Option `json:"options,omitempty"`
	} `json:"questions"`
}

// Tool returns AskUserQuestion.
func Tool() tool.Tool {
	ask := tool.New(api.ToolSpec{
		Name:        "AskUserQuestion",
		Description: "Asks the user 1 to 4 questions and waits for the answers. Use it only for choices that the repository cannot settle.",
	}, prepare)
	ask.NeedsPerson = true
	return ask
}

func prepare(env *tool.Env, in input) (tool.Call, error) {
	if len(in.Questions) == 0 || len(in.Questions) > maxQuestions {
		return tool.Call{}, fmt.Errorf("ask between 1 and %d questions, not %d", maxQuestions, len(in.Questions))
	}
	var questions []api.Question
	for _, q := range in.Questions {
		if strings.TrimSpace(q.Question) == "" {
			return tool.Call{}, errors.New("each question needs its text in the field question")
		}
		questions = append(questions, api.Question(q))
	}
	return tool.Call{Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		answers, err := env.Session.Ask(ctx, questions)
		var text strings.Builder
		for i, answer := range answers {
			fmt.Fprintf(&text, "Q: %s\nA: %s\n", questions[i].Question, answer)
		}
		return tool.Result{Text: text.String()}, err
	}}, nil
}
