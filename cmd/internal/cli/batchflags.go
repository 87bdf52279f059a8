package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/batch"
)

// MaxParallel is the most tasks of one batch that may run at once.
const MaxParallel = 1000

// BatchFlags are the flags of `luc batch` and `luc-fleet run`.
type BatchFlags struct {
	batch.Settings
	out    string
	asJSON bool
}

// Add adds the flags to a command. parallel is the default of --parallel.
func (b *BatchFlags) Add(cmd *cobra.Command, parallel int) {
	TurnFlags(cmd, &b.Options, api.ApprovalsDeny)
	b.Parallel = parallel
	ParallelFlag(cmd, &b.Parallel)
	flags := cmd.Flags()
	flags.StringVar(&b.out, "out", "", "write the results to this `folder`; a later run continues from them")
	flags.Func("max-total-cost", "stop when the batch has cost this many `dollars`, earlier runs included", dollars(&b.MaxTotalCostUSD))
	flags.BoolVar(&b.Retry, "retry", false, "also restart the tasks that ended without completing")
	flags.BoolVar(&b.asJSON, "json", false, "print JSON instead of the table")
	flags.Func("output-format", "the `format` of stdout: text, json", func(name string) error {
		if name != "text" && name != "json" {
			return errors.New("use text or json; each task's events are in its session.jsonl")
		}
		b.asJSON = name == "json"
		return nil
	})
}

// ParallelFlag adds --parallel, whose default is the present value of target.
func ParallelFlag(cmd *cobra.Command, target *int) {
	cmd.Flags().Func("parallel", fmt.Sprintf("run at most this `number` of tasks at once (default %d)", *target), func(text string) error {
		tasks, err := strconv.Atoi(text)
		if err != nil || tasks < 1 || tasks > MaxParallel {
			return fmt.Errorf("use a whole number from 1 to %d", MaxParallel)
		}
		*target = tasks
		return nil
	})
}

// Run checks a batch file, claims the folder of --out, has do run the tasks, and prints its report.
// It returns the exit code.
func (b *BatchFlags) Run(cmd *cobra.Command, file string, stdout io.Writer,
	do func(*batch.Folder, []batch.Task, *batch.Progress) (batch.Report, error),
) (int, error) {
	if b.out == "" {
		return 0, UsageError(cmd, "--out must name the folder for the results")
	}
	tasks, err := batch.ReadFile(file)
	if err != nil {
		return 0, err
	}
	if err := batch.CheckDirs(cmd.Context(), tasks); err != nil {
		return 0, err
	}
	folder, lock, err := batch.Claim(b.out)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	progress := batch.NewProgress(cmd.Root().Name())
	report, err := do(folder, tasks, progress)
	progress.End()
	if err != nil {
		return 0, err
	}
	if err := report.Print(stdout, b.asJSON); err != nil {
		return 0, err
	}
	if advice := report.Advice(); advice != "" {
		progress.Notice(advice)
	}
	return report.ExitCode(), nil
}
