package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/cli"
)

// headless holds the flags of the commands that run one turn and print its answer.
type headless struct {
	job      run.Job
	format   string
	verbose  bool
	noDaemon bool
	program  programFlags
	// idle is standard input, if that was an open pipe with nothing in it when the turn began.
	idle *run.IdlePipe
}

func (h *headless) addFlags(cmd *cobra.Command, approvals api.ApprovalPolicy) {
	cli.TurnFlags(cmd, &h.job.Options, approvals)
	formatFlag(cmd, &h.format)
	cmd.Flags().BoolVar(&h.verbose, "verbose", false, "show progress on stderr, even when stderr is not a terminal")
	cmd.Flags().BoolVar(&h.job.Detach, "detach", false, "print the session's id and leave the turn running")
	cmd.Flags().BoolVar(&h.noDaemon, "no-daemon", false, "run the daemon inside this process, as suits a container")
}

// promptCommand returns luc itself: the terminal interface or, with -p, one turn without it.
func promptCommand() *cobra.Command {
	var h headless
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "luc [-p] [flags] [PROMPT]",
		Short: "A coding agent whose sessions live in a daemon",
		Long: `luc is a coding agent. Run it in a project, and tell it what to do.

A session is a conversation with the model, and a turn is the work on one prompt. Sessions run in
a background daemon, so they outlive your terminal. ID stands for a session's name or id.`,
		Example: `  luc demo                            # see luc work, without a key
  luc                                 # open the terminal interface
  luc -c                              # continue your last session here
  git diff | luc -p "review this"     # run one prompt and print the answer
  luc start "update the changelog"    # run a task in the background`,
		Args: cobra.ArbitraryArgs, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkStrayRules(cmd, os.Args[1:], args); err != nil {
				return err
			}
			if h.program.streamsInput() {
				return h.serveProgram(cmd)
			}
			if !printOnly {
				if err := h.program.checkInteractive(cmd); err != nil {
					return err
				}
				if err := checkMistypedCommand(cmd, args); err != nil {
					return err
				}
				if err := checkSessionFlags(cmd, h.job); err != nil {
					return err
				}
				h.job.Prompt = strings.Join(args, " ")
				return runInterface(cmd, h.job)
			}
			return h.run(cmd, func() error {
				if err := checkSessionFlags(cmd, h.job); err != nil {
					return err
				}
				if err := h.program.apply(cmd, &h.job, h.format); err != nil {
					return err
				}
				input, err := run.ReadInput(cmd.Context(), args, os.Stdin, os.Stderr)
				h.job.Prompt = input.Prompt
				h.job.Data = input.Data
				h.idle = input.Idle
				return err
			})
		},
	}
	cmd.Flags().BoolVarP(&printOnly, "print", "p", false, "run one turn and print its answer; piped input is added to the prompt")
	cmd.Flags().BoolVarP(&h.job.Continue, "continue", "c", false, "continue the session that you used last in this project")
	cmd.Flags().StringVarP(&h.job.Session, "resume", "r", "", "continue the session with this name, `id` or id prefix")
	cmd.Flags().StringVarP(&h.job.Name, "name", "n", "", "give the session a `name`")
	const unnamed = "<name>" // No worktree can have this name, and the help shows it.
	cmd.Flags().BoolFunc("worktree", "work in a new git worktree; with a name, create or reuse that worktree", func(name string) error {
		if name == unnamed {
			name = ""
		}
		h.job.Worktree = new(strings.TrimSpace(name))
		return nil
	})
	cmd.Flags().Lookup("worktree").NoOptDefVal = unnamed
	h.addFlags(cmd, api.ApprovalsDeny)
	h.program.add(cmd, &h.job)
	return cmd
}

func checkSessionFlags(cmd *cobra.Command, job run.Job) error {
	switch {
	case job.Continue && job.Session != "":
		return usageError(cmd, "-c and -r each choose a session; give one of them")
	case job.Worktree != nil && (job.Continue || job.Session != ""):
		return usageError(cmd, "--worktree is only for a new session; a continued session keeps its worktree")
	case cmd.Flags().Changed("resume") && job.Session == "":
		return usageError(cmd, "-r needs the id or name of a session")
	}
	return nil
}

// checkMistypedCommand keeps a word that is nearly a command from being sent as a prompt.
func checkMistypedCommand(cmd *cobra.Command, args []string) error {
	word := optionalArg(args, 0)
	if len(word) <= 3 {
		return nil
	}
	if similar := similarCommand(cmd, word); similar != "" {
		return usageError(cmd, "there is no command %q (did you mean %q?); to send a prompt, put it in quotes", word, similar)
	}
	return nil
}

func resumeCommand() *cobra.Command {
	var h headless
	cmd := &cobra.Command{
		Use: "resume ID", Short: "Finish a turn that was interrupted, and print its answer", Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h.job.Session = args[0]
			return h.run(cmd, nil)
		},
	}
	h.addFlags(cmd, "")
	return cmd
}

// run runs the job and prints its outcome. prepare, which may be nil, completes the job
// first. A failure of prepare is printed in the chosen format too.
func (h *headless) run(cmd *cobra.Command, prepare func() error) error {
	out := bufio.NewWriter(stdout)
	format, err := run.NewFormat(h.format, out, isTerminal(os.Stdout))
	if err != nil {
		return err
	}
	if h.job.Detach && h.noDaemon {
		err = usageError(cmd, "--detach needs a daemon that outlives this command; leave out --no-daemon")
	} else if prepare != nil {
		err = prepare()
	}
	if err != nil {
		return printOutcome(format, out, run.Outcome{}, err)
	}

	if records, ok := format.(*run.Records); ok && records.Stream {
		records.RecordOptions = h.program.config.Records
		h.job.ObserveSubagent = records.SubagentEvent
	}
	progress := h.newProgress()
	ctx, stop := h.idle.Watch(cmd.Context())
	defer stop()
	outcome, err := h.runJob(ctx, func(session api.Session, event api.Event) {
		progress.Event(event)
		format.Event(session, event)
		_ = out.Flush() // The last Flush reports a failure.
	})
	progress.Clear()
	if lateInput := h.idle.Check(); lateInput != nil {
		err = lateInput
	}
	if err == nil && h.job.Detach {
		return h.printDetached(outcome)
	}
	return printOutcome(format, out, outcome, err)
}

func (h *headless) runJob(ctx context.Context, observe func(api.Session, api.Event)) (run.Outcome, error) {
	options, stop, err := h.connectOptions("luc -p")
	if err != nil {
		return run.Outcome{}, err
	}
	defer stop()
	return run.Run(ctx, options, h.job, observe)
}

// connectOptions says how to reach the daemon. With --no-daemon it starts one in this process, which stop ends.
func (h *headless) connectOptions(name string) (options sdk.Options, stop func(), err error) {
	options = clientOptions(name)
	if !h.noDaemon {
		return options, func() {}, nil
	}
	options.NoStart = true
	stop, err = embedDaemon()
	return options, stop, err
}

// newProgress chooses how much goes to stderr, and whether a line there is redrawn in place.
func (h *headless) newProgress() *run.Progress {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	onTerminal := err == nil
	streamsToTerminal := h.format != "text" && h.format != "json" && isTerminal(os.Stdout)
	switch {
	case onTerminal && os.Getenv("TERM") != "dumb" && !streamsToTerminal:
		return run.NewProgress(os.Stderr, render.Activity, width, lucCommand())
	case onTerminal || h.verbose:
		return run.NewProgress(os.Stderr, render.Activity, 0, lucCommand())
	}
	return run.NewProgress(os.Stderr, render.Alerts, 0, lucCommand())
}

func (h *headless) printDetached(o run.Outcome) error {
	if h.format == "text" {
		_, err := fmt.Fprintln(stdout, o.SessionID)
		return err
	}
	return printJSON(map[string]string{"type": "detached", "session_id": o.SessionID, "turn_id": o.TurnID})
}

// printOutcome prints how a turn ended and returns its exit code.
func printOutcome(format run.Format, out *bufio.Writer, outcome run.Outcome, err error) error {
	format.End(outcome, err)
	flushErr := out.Flush()
	if err != nil {
		return err
	}
	if flushErr != nil {
		return flushErr
	}
	outcome.Explain(os.Stderr)
	return exitCode(outcome.ExitCode())
}
