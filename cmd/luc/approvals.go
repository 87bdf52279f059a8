package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

func approvalsCommand() *cobra.Command {
	var asJSON bool
	return jsonFlag(&cobra.Command{
		Use: "approvals [ID]", Short: "List the approvals and questions that wait, in every session or in one", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			pending, err := sdk.Call(ctx, c, api.ApprovalList, api.ApprovalFilter{SessionID: append(args, "")[0]})
			var entries []string
			for _, a := range pending.Approvals {
				entries = append(entries, fmt.Sprintf("session %s: %s", a.SessionID, render.Approval(a.ApprovalRequested)))
			}
			for _, q := range pending.Questions {
				entries = append(entries, fmt.Sprintf("session %s: %s", q.SessionID, render.Question(q.QuestionAsked)))
			}
			for _, a := range pending.Actions {
				entries = append(entries, fmt.Sprintf("session %s: %s", a.SessionID, render.Dialog(a.ActionRequested)))
			}
			if len(entries) == 0 {
				entries = []string{"nothing waits for an answer"}
			}
			text := run.RetargetAnswers(strings.Join(entries, "\n"), lucCommand())
			return printResult(pending, strings.TrimSpace(text), asJSON, err)
		}),
	}, &asJSON)
}

func decideCommand(name string, decision api.Decision) *cobra.Command {
	p := api.ApprovalAnswerParams{Decision: decision}
	cmd := &cobra.Command{
		Use: name + " APPROVAL", Short: "Let a waiting tool call run", Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			p.ApprovalID = args[0]
			_, err := sdk.Call(ctx, c, api.ApprovalAnswer, p)
			return err
		}),
	}
	enumFlag(cmd, "remember", &p.Remember, "decide the same call alike from now on, in this `scope`")
	if decision == api.Deny {
		cmd.Short = "Refuse a waiting tool call; its turn goes on"
		cmd.Flags().StringVar(&p.Reason, "reason", "", "tell the model why, in this `text`")
	}
	return cmd
}

func answerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "answer QUESTION [ANSWER...]", Short: "Answer the model's questions, one argument each; with none, dismiss them", Args: argsBetween(1, -1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			_, err := sdk.Call(ctx, c, api.QuestionAnswer, api.QuestionAnswerParams{QuestionID: args[0], Answers: args[1:]})
			return err
		}),
	}
}

func chooseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "choose DIALOG [OPTION [TEXT]]", Short: "Answer an extension's dialog; with no option, dismiss it", Args: argsBetween(1, 3),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			args = append(args, "", "")
			_, err := sdk.Call(ctx, c, api.ActionAnswer, api.ActionAnswerParams{ActionID: args[0], ChoiceID: args[1], Input: args[2]})
			return err
		}),
	}
}
