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
		Use: "approvals [ID]", Short: "List the approvals and questions that wait, in every session or in one", Args: argsBetween(0, 1),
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
	cmd := decisionCommand("approve APPROVAL", "Let a waiting tool call run; a session's name will do if just one waits there", &params)
	cli.EnumFlag(cmd, "mode", &params.Mode, "go on in this `mode`, if the approval offers it")
	return cmd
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
			return answerPending(ctx, c, args[0], api.WaitApproval, func(id string) error {
				params.ApprovalID = id
				_, err := sdk.Call(ctx, c, api.ApprovalAnswer, *params)
				return err
			})
		}),
	}
	cli.EnumFlag(cmd, "remember", &params.Remember, "decide the same call alike from now on, in this `scope`")
	cmd.Flags().StringArrayVar(&params.Rules, "rule", nil, "with --remember, save this `rule` in place of the suggested ones")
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
		return api.Errorf(api.CodeNotFound, "no %s waits in the session %s; `luc approvals %[2]s` shows what does", kind, name)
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
		Short: "Answer the model's questions, one argument each; with none, dismiss them",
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
		Use: "choose DIALOG [OPTION [TEXT]]", Short: "Answer an extension's dialog; with no option, dismiss it", Args: argsBetween(1, 3),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, args []string) error {
			return answerPending(ctx, c, args[0], api.WaitDialog, func(id string) error {
				params := api.ActionAnswerParams{ActionID: id, ChoiceID: optionalArg(args, 1), Input: optionalArg(args, 2)}
				_, err := sdk.Call(ctx, c, api.ActionAnswer, params)
				return err
			})
		}),
	}
}
