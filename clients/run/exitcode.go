package run

import (
	"context"
	"errors"

	"github.com/luc-harness/luc/api"
)

// These are the exit codes of luc.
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
	if _, timedOut := errors.AsType[*timeoutError](err); timedOut {
		return ExitLimit
	}
	switch api.CodeOf(err) {
	case 0:
		return ExitCompleted
	case api.CodeInvalidParams, api.CodeNotFound, api.CodeOverLimit, api.CodeUntrusted,
		api.CodeNoProvider, api.CodeIncompatible, api.CodeBadConfig:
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
