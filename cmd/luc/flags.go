package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func formatFlag(cmd *cobra.Command, target *string) {
	cmd.Flags().StringVar(target, "output-format", "text", "the `format` of stdout: "+strings.Join(run.Formats(), ", "))
	cli.CompleteValues(cmd, "output-format", run.Formats()...)
}

// scopeFlag adds --scope to a command, and returns the command. A value equal to
// defaultWord is like giving no flag.
func scopeFlag(cmd *cobra.Command, scope *api.InstallScope, usage, defaultWord string) *cobra.Command {
	cmd.Flags().StringVar((*string)(scope), "scope", "", usage)
	cli.CompleteValues(cmd, "scope", scope.Values()...)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if string(*scope) == defaultWord {
			*scope = ""
		}
		if *scope != "" && !slices.Contains(scope.Values(), string(*scope)) {
			return usageError(cmd, "--scope is user or project, not %q", *scope)
		}
		return nil
	}
	return cmd
}
