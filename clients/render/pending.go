package render

import (
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Approval shows all that is being approved, and how to answer.
func Approval(a api.ApprovalRequested) string {
	detail := a.Preview
	if detail == "" {
		detail = Subject(api.ToolCall{Input: a.Input})
	}
	return fmt.Sprintf("%s needs approval: %s\n%s\n  luc approve %s\n  luc deny %[4]s\n",
		Line(a.Tool, 80), Safe(a.Reason), Indent(detail, "  | "), Line(a.ApprovalID, 80))
}

// Question shows the model's questions, and how to answer.
func Question(q api.QuestionAsked) string {
	var b strings.Builder
	b.WriteString("The model asks:\n")
	for _, question := range q.Questions {
		fmt.Fprintln(&b, Indent(question.Question, "  | "))
		for _, option := range question.Options {
			fmt.Fprintln(&b, Indent(strings.TrimSuffix(option.Label+": "+option.Description, ": "), "  |   - "))
		}
	}
	fmt.Fprintf(&b, "  luc answer %s%s\n", Line(q.QuestionID, 80), strings.Repeat(" ANSWER", len(q.Questions)))
	return b.String()
}
