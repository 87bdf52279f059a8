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
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func approvalsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "approvals [ID]", Short: "List the tool calls and questions that wait for you", Args: argsBetween(0, 1),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			pending, err := sdk.Call(ctx, c, api.ApprovalList, api.ApprovalFilter{SessionID: optionalArg(args, 0)})
			if err != nil {
				return err
			}
			label := func(id string) string {
				s, _ := sdk.Call(ctx, c, api.SessionGet, ref(id)) // without it, the id is enough
				if s.Name == "" {
					return id
				}
				return id + " (" + render.Name(s) + ")"
			}
			var entries []string
			for _, approval := range pending.Approvals {
				entries = append(entries, fmt.Sprintf("session %s: %s", label(approval.SessionID), render.Approval(approval.ApprovalRequested)))
			}
			for _, question := range pending.Questions {
				entries = append(entries, fmt.Sprintf("session %s: %s", label(question.SessionID), render.Question(question.QuestionAsked)))
			}
			for _, action := range pending.Actions {
				entries = append(entries, fmt.Sprintf("session %s: %s", label(action.SessionID), render.Dialog(action.ActionRequested)))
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
	params := api.ApprovalAnswerParams{Decision: api.Allow}
	cmd := decisionCommand("approve APPROVAL", "Allow a waiting tool call", &params)
	cli.EnumFlag(cmd, "mode", &params.Mode, "continue in this `mode`, if the approval offers it")
	return cmd
}

func denyCommand() *cobra.Command {
	params := api.ApprovalAnswerParams{Decision: api.Deny}
	cmd := decisionCommand("deny APPROVAL", "Deny a waiting tool call; the model carries on without it", &params)
	cmd.Flags().StringVar(&params.Reason, "reason", "", "give the model this `text` as the reason")
	return cmd
}

func decisionCommand(use, short string, params *api.ApprovalAnswerParams) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: argsBetween(1, 1),
		Long: short + ".\nAPPROVAL is an id from `luc approvals`, or the name of a session in which only one call waits.",
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return answerPending(ctx, c, args[0], api.WaitApproval, func(id string) error {
				params.ApprovalID = id
				_, err := sdk.Call(ctx, c, api.ApprovalAnswer, *params)
				return err
			})
		}),
	}
	cli.EnumFlag(cmd, "remember", &params.Remember, "give the same answer to this call from now on, in this `scope`")
	cmd.Flags().StringArrayVar(&params.Rules, "rule", nil, "with --remember, save this `rule` instead of the suggested rules")
	return cmd
}

// answerPending answers what an argument names: an id or its prefix, or else a session in which
// just one of that kind waits. The session is looked up here, and not by the daemon, so that a
// request which is repeated after a crash cannot answer something else.
func answerPending(ctx context.Context, c *sdk.Client, name string, kind api.WaitKind, answer func(id string) error) error {
	err := answer(name)
	if api.CodeOf(err) != api.CodeNotFound {
		return err
	}
	pending, listErr := sdk.Call(ctx, c, api.ApprovalList, api.ApprovalFilter{SessionID: name})
	if listErr != nil || name == "" {
		return err
	}
	ids := map[api.WaitKind][]string{}
	for _, approval := range pending.Approvals {
		ids[api.WaitApproval] = append(ids[api.WaitApproval], approval.ApprovalID)
	}
	for _, question := range pending.Questions {
		ids[api.WaitQuestion] = append(ids[api.WaitQuestion], question.QuestionID)
	}
	for _, dialog := range pending.Actions {
		ids[api.WaitDialog] = append(ids[api.WaitDialog], dialog.ActionID)
	}
	switch waiting := ids[kind]; len(waiting) {
	case 0:
		return api.Errorf(api.CodeNotFound, "no %s waits in the session %s; `luc approvals %[2]s` shows what is waiting", kind, name)
	case 1:
		return answer(waiting[0])
	default:
		return api.Errorf(api.CodeInvalidParams,
			"%d %ss wait in the session %s; `luc approvals %[3]s` shows them, with their ids", len(waiting), kind, name)
	}
}

func answerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "answer QUESTION [ANSWER...]",
		Short: "Answer the model's questions",
		Long:  "Answer the model's questions. Give one ANSWER for each question, or no ANSWER to dismiss them.",
		Args:  argsBetween(1, unlimited),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return answerPending(ctx, c, args[0], api.WaitQuestion, func(id string) error {
				_, err := sdk.Call(ctx, c, api.QuestionAnswer, api.QuestionAnswerParams{QuestionID: id, Answers: args[1:]})
				return err
			})
		}),
	}
}

func chooseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "choose DIALOG [OPTION [TEXT]]", Short: "Answer an extension's dialog, or dismiss it by giving no option", Args: argsBetween(1, 3),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return answerPending(ctx, c, args[0], api.WaitDialog, func(id string) error {
				params := api.ActionAnswerParams{ActionID: id, ChoiceID: optionalArg(args, 1), Input: optionalArg(args, 2)}
				_, err := sdk.Call(ctx, c, api.ActionAnswer, params)
				return err
			})
		}),
	}
}
