package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func openCommand() *cobra.Command {
	var job run.Job
	cmd := &cobra.Command{
		Use: "open ID", Short: "Open a session in the terminal interface", Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Session = args[0]
			return runInterface(cmd, job)
		},
	}
	cli.TurnFlags(cmd, &job.Options, "")
	return cmd
}

// runInterface shows a job in the terminal interface.
func runInterface(cmd *cobra.Command, job run.Job) error {
	for _, name := range []string{"output-format", "verbose", "detach", "no-daemon"} {
		if cmd.Flags().Changed(name) {
			return usageError(cmd, "--%s does not work in the terminal interface; add -p", name)
		}
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return api.Errorf(api.CodeInvalidParams,
			`the interface needs a terminal; in a script, use luc -p "PROMPT" to run a prompt, or luc tail ID to follow a session`)
	}
	if !cmd.Flags().Changed("approvals") {
		job.Options.Approvals = ""
	}
	return tui.Run(cmd.Context(), clientOptions("terminal"), job)
}
