package run

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// The exit codes of luc.
const (
	ExitCompleted     = 0
	ExitFailed        = 1
	ExitUsage         = 2
	ExitLimit         = 3
	ExitNeedsApproval = 4
	ExitCancelled     = 130
)

// ExitCodeOf returns the exit code for an error.
func ExitCodeOf(err error) int {
	if _, late := errors.AsType[*timeoutError](err); late {
		return ExitLimit
	}
	switch api.CodeOf(err) {
	case 0:
		return ExitCompleted
	case api.CodeInvalidParams, api.CodeNotFound, api.CodeOverLimit, api.CodeUntrusted, api.CodeNoProvider, api.CodeIncompatible, api.CodeBadConfig:
		return ExitUsage
	}
	if errors.Is(err, context.Canceled) {
		return ExitCancelled
	}
	return ExitFailed
}

// ExitCode returns the exit code for a turn that has ended.
func (o Outcome) ExitCode() int {
	switch {
	case o.Status == api.TurnCancelled:
		return ExitCancelled
	case o.Status == api.TurnLimit:
		return ExitLimit
	case o.Status != api.TurnCompleted:
		return ExitFailed
	case len(o.Denials) > 0:
		return ExitNeedsApproval
	}
	return ExitCompleted
}

// commandOutput returns what a slash command printed before it failed, or "".
func (o Outcome) commandOutput() string {
	if o.Reason != api.ReasonCommand {
		return ""
	}
	return o.Text
}

// Explain says what kept the turn from a clean end, and how to go on.
func (o Outcome) Explain(w io.Writer) {
	if tree := o.Worktree; tree != nil {
		fmt.Fprintf(w, "luc: the work is in %s, on the branch %s\n", render.Safe(tree.Path), render.Safe(tree.Branch))
	}
	if o.Error != "" {
		fmt.Fprintf(w, "luc: %s\n", render.Safe(RetargetAdvice(o.Error, o.command)))
	}
	if len(o.Denials) > 0 {
		fmt.Fprintln(w, "luc: these calls needed a person, and nobody was there:")
		for _, denial := range o.Denials {
			fmt.Fprintln(w, render.Indent(denial.Tool+" "+render.Subject(denial.ToolCall), "  "))
		}
		fmt.Fprintln(w, o.advice())
	} else if o.Status != api.TurnCompleted && o.Status != api.TurnCancelled && o.Reason != api.ReasonCommand {
		fmt.Fprintf(w, "To go on: %s resume %s\n", o.luc(), o.SessionID)
	}
}
