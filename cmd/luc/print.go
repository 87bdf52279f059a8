package main

import (
	"bufio"
	"cmp"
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
)

// headless holds the flags of the commands that run one turn and print its answer.
type headless struct {
	job      run.Job
	format   string
	verbose  bool
	noDaemon bool
	// idle is the standard input that the turn goes without, if it is still open.
	idle *run.IdlePipe
}

func (h *headless) addFlags(cmd *cobra.Command, approvals api.ApprovalPolicy) {
	turnFlags(cmd, &h.job.Options, approvals)
	formatFlag(cmd, &h.format)
	cmd.Flags().BoolVar(&h.verbose, "verbose", false, "show progress on stderr even if that is no terminal")
	cmd.Flags().BoolVar(&h.job.Detach, "detach", false, "print the session's id and leave the turn running")
	cmd.Flags().BoolVar(&h.noDaemon, "no-daemon", false, "run the daemon inside this process, and stop it at the end")
}

func printCommand() *cobra.Command {
	var h headless
	var headlessAsked bool
	cmd := &cobra.Command{
		Use:   "luc [-p] [flags] [PROMPT]",
		Short: "A coding agent whose sessions live in a daemon",
		Example: `  luc
  luc demo
  luc -p --permission-mode auto "make the failing test pass"
  git diff | luc -p "review this"
  luc -p -c "now add a test for it"`,
		Args: cobra.ArbitraryArgs, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !headlessAsked {
				if err := cmp.Or(mistypedCommand(cmd, args), checkSession(cmd, h.job)); err != nil {
					return err
				}
				h.job.Prompt = strings.Join(args, " ")
				return interact(cmd, h.job)
			}
			return h.run(cmd, func() error {
				if err := checkSession(cmd, h.job); err != nil {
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
	cmd.Flags().BoolVarP(&headlessAsked, "print", "p", false, "run one turn and print its answer; piped input is added to the prompt")
	cmd.Flags().BoolVarP(&h.job.Continue, "continue", "c", false, "use this workspace's most recently used session")
	cmd.Flags().StringVarP(&h.job.Session, "resume", "r", "", "use the session with this `id`, id prefix or name")
	cmd.Flags().StringVarP(&h.job.Name, "name", "n", "", "give the session a `name`")
	const unnamed = "<name>" // no worktree can have it, and the help shows it
	cmd.Flags().BoolFunc("worktree", "work in a new git worktree; --worktree=NAME names it, or enters it again", func(name string) error {
		if name == unnamed {
			name = ""
		}
		h.job.Worktree = new(strings.TrimSpace(name))
		return nil
	})
	cmd.Flags().Lookup("worktree").NoOptDefVal = unnamed
	h.addFlags(cmd, api.ApprovalsDeny)
	return cmd
}

func checkSession(cmd *cobra.Command, job run.Job) error {
	switch {
	case job.Continue && job.Session != "":
		return usageError(cmd, "-c and -r both name a session; give one")
	case job.Worktree != nil && (job.Continue || job.Session != ""):
		return usageError(cmd, "--worktree is for a new session; one that has a worktree goes on in it by itself")
	case cmd.Flags().Changed("resume") && job.Session == "":
		return usageError(cmd, "-r needs the id or name of a session")
	}
	return nil
}

// mistypedCommand keeps such a word from being sent as a prompt.
func mistypedCommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && len(args[0]) > 3 {
		cmd.SuggestionsMinimumDistance = 2
		if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
			return usageError(cmd, "there is no command %q; did you mean %q? A prompt goes in quotes", args[0], similar[0])
		}
	}
	return nil
}

func resumeCommand() *cobra.Command {
	var h headless
	cmd := &cobra.Command{
		Use: "resume ID", Short: "Go on with a session's unfinished turn, and print its answer", Args: argsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h.job.Session = args[0]
			return h.run(cmd, func() error { return nil })
		},
	}
	h.addFlags(cmd, "")
	return cmd
}

// run prints a result in the chosen format even if prepare fails.
func (h *headless) run(cmd *cobra.Command, prepare func() error) error {
	out := bufio.NewWriter(stdout)
	format, err := run.NewFormat(h.format, out, isTerminal(os.Stdout))
	if err != nil {
		return err
	}
	if h.job.Detach && h.noDaemon {
		err = usageError(cmd, "--detach needs a daemon that outlives this command; leave out --no-daemon")
	} else {
		err = prepare()
	}
	var outcome run.Outcome
	if err == nil {
		progress := h.progress()
		ctx, stop := h.idle.Watch(cmd.Context())
		defer stop()
		outcome, err = h.runJob(ctx, clientOptions("luc -p"), func(s api.Session, e api.Event) {
			progress.Event(e)
			format.Event(s, e)
			_ = out.Flush() // the last Flush reports it
		})
		progress.Clear()
		err = cmp.Or(h.idle.Check(), err)
	}
	if err == nil && h.job.Detach {
		return h.printDetached(outcome)
	}
	return conclude(format, out, outcome, err)
}

func (h *headless) runJob(ctx context.Context, o sdk.Options, observe func(api.Session, api.Event)) (run.Outcome, error) {
	if h.noDaemon {
		stop, err := embedDaemon()
		if err != nil {
			return run.Outcome{}, err
		}
		defer stop()
		o.NoStart = true
	}
	return run.Run(ctx, o, h.job, observe)
}

func (h *headless) progress() *run.Progress {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	switch {
	case err == nil && os.Getenv("TERM") != "dumb" && (h.format == "text" || h.format == "json" || !isTerminal(os.Stdout)):
		return run.NewProgress(os.Stderr, render.Activity, width, lucCommand())
	case err == nil || h.verbose:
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

// conclude prints how a turn ended and returns its exit code.
func conclude(format run.Format, out *bufio.Writer, outcome run.Outcome, err error) error {
	format.End(outcome, err)
	if err = cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	outcome.Explain(os.Stderr)
	return exitCode(outcome.ExitCode())
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
