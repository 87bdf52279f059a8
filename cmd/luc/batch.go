package main

import (
	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/clients/batch"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

func batchCommand() *cobra.Command {
	var flags cli.BatchFlags
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Run a file of tasks unattended, and save a patch for each",
		Long: `Run the tasks in a file, each in a worktree or clone of its own, and keep their results in a folder.
Run the same command again to finish a stopped batch. Each line of the file is one task:

  {"id": "typos", "prompt": "Fix the typos", "dir": "."}
  {"id": "api", "prompt": "Upgrade Go", "repo": "git@example.com:api.git", "ref": "main", "verify": "go test ./..."}`,
		Example: `  luc batch tasks.jsonl --out results --permission-mode sandboxed --parallel 8 --max-total-cost 20`,
		Args:    argsBetween(1, 1),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		code, err := flags.Run(cmd, args[0], stdout, func(out *batch.Folder, tasks []batch.Task, progress *batch.Progress) (batch.Report, error) {
			options := clientOptions(cmd.CommandPath())
			options.Notice = progress.Notice
			client, err := sdk.Dial(cmd.Context(), options)
			if err != nil {
				return batch.Report{}, err
			}
			defer client.Close()
			return batch.Run(cmd.Context(), client, out, tasks, flags.Settings, progress)
		})
		if err != nil {
			return err
		}
		return exitCode(code)
	}
	flags.Add(cmd, 4)
	return onlyLocal(cmd)
}
