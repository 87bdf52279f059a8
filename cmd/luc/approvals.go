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
	cmd := &cobra.Command{
		Use: "approvals [ID]", Short: "List the approvals and questions that wait, in every session or in one", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			pending, err := sdk.Call(ctx, c, api.ApprovalList, api.ApprovalFilter{SessionID: optionalArg(args, 0)})
			if err != nil {
				return err
			}
			var entries []string
			for _, approval := range pending.Approvals {
				entries = append(entries, fmt.Sprintf("session %s: %s", approval.SessionID, render.Approval(approval.ApprovalRequested)))
			}
			for _, question := range pending.Questions {
				entries = append(entries, fmt.Sprintf("session %s: %s", question.SessionID, render.Question(question.QuestionAsked)))
			}
			for _, action := range pending.Actions {
				entries = append(entries, fmt.Sprintf("session %s: %s", action.SessionID, render.Dialog(action.ActionRequested)))
			}
			if len(entries) == 0 {
				entries = []string{"nothing waits for an answer"}
			}
			text := run.RetargetAnswers(strings.Join(entries, "\n"), lucCommand())
			return printResult(pending, strings.TrimSpace(text), asJSON)
		}),
	}
	return jsonFlag(cmd, &asJSON)
}

func approveCommand() *cobra.Command {
	return decisionCommand("approve APPROVAL", "Let a waiting tool call run", &api.ApprovalAnswerParams{Decision: api.Allow})
}

func denyCommand() *cobra.Command {
	params := api.ApprovalAnswerParams{Decision: api.Deny}
	cmd := decisionCommand("deny APPROVAL", "Refuse a waiting tool call; its turn goes on", &params)
	cmd.Flags().StringVar(&params.Reason, "reason", "", "tell the model why, in this `text`")
	return cmd
}

func decisionCommand(use, short string, params *api.ApprovalAnswerParams) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: argsBetween(1, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			params.ApprovalID = args[0]
			_, err := sdk.Call(ctx, c, api.ApprovalAnswer, *params)
			return err
		}),
	}
	enumFlag(cmd, "remember", &params.Remember, "decide the same call alike from now on, in this `scope`")
	return cmd
}

func answerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "answer QUESTION [ANSWER...]",
		Short: "Answer the model's questions, one argument each; with none, dismiss them",
		Args:  argsBetween(1, unlimited),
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
			params := api.ActionAnswerParams{ActionID: args[0], ChoiceID: optionalArg(args, 1), Input: optionalArg(args, 2)}
			_, err := sdk.Call(ctx, c, api.ActionAnswer, params)
			return err
		}),
	}
}
