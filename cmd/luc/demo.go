package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	demoSource = `# total prints the sum of its arguments.
total() {
	sum=1
	for n in "$@"; do
		sum=$((sum + n))
	done
	echo "$sum"
}
`
	demoTest = `. ./total.sh
got=$(total 2 3 4)
if [ "$got" != 9 ]; then
	echo "FAIL: total 2 3 4 gave $got, want 9"
	exit 1
fi
echo PASS
`
)

func demoScript() func(*scripted.Request) scripted.Reply {
	step := func(text, tool string, input map[string]string) scripted.Reply {
		return scripted.Reply{Text: text, Calls: []scripted.Call{scripted.Tool(tool, input)}}
	}
	return scripted.Sequence(
		step("First, the failure.", "Bash", map[string]string{"command": "sh test.sh"}),
		step("It is off by one. Where is total defined?", "Grep", map[string]string{"pattern": `^total\(\)`}),
		step("", "Read", map[string]string{"file_path": "total.sh"}),
		step("The sum starts at 1.", "Edit", map[string]string{"file_path": "total.sh", "old_string": "sum=1", "new_string": "sum=0"}),
		step("", "Bash", map[string]string{"command": "sh test.sh"}),
		scripted.Reply{Text: "total started its sum at 1. It now starts at 0, and the test passes."},
	)
}

func demoCommand() *cobra.Command {
	return onlyLocal(&cobra.Command{
		Use: "demo", Short: "Watch luc fix a failing test; needs no key and no network", Args: argsBetween(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return demo(cmd.Context()) },
	})
}

func demo(ctx context.Context) error {
	dir, err := demoRepository(ctx)
	if err != nil {
		return fmt.Errorf("cannot make the demo's repository: %w", err)
	}
	model, err := scripted.Start(demoScript())
	if err != nil {
		return fmt.Errorf("the scripted model needs a port on 127.0.0.1: %w", err)
	}
	defer model.Close()
	fmt.Fprintln(stdout, "The model in this demo is scripted: its replies are fixed.")
	fmt.Fprintln(stdout, "The daemon, the tools and the session store are the real ones.")
	fmt.Fprintf(stdout, "\nScratch repository: %s\n", dir)

	options := clientOptions("luc demo")
	options.Dir = dir
	options.Environ = append(slices.DeleteFunc(os.Environ(), isProviderVariable), model.Env(scripted.Chat)...)
	transcript := render.Transcript{Out: stdout}
	job := run.Job{
		Prompt: "make the failing test pass",
		Options: api.TurnOptions{
			Model:       "openai/" + scripted.Model,
			Permissions: api.Permissions{PermissionMode: api.ModeAuto},
			Approvals:   api.ApprovalsDeny,
		},
	}
	outcome, err := run.Run(ctx, options, job, func(_ api.Session, event api.Event) {
		transcript.Print(event)
		payload, _ := event.Payload()
		if result, ok := payload.(api.ToolFinished); ok {
			fmt.Fprintln(stdout, render.Indent(cmp.Or(result.Diff, result.Content), "    "))
		}
	})
	if err != nil {
		return err
	}
	if outcome.Status != api.TurnCompleted {
		return errors.New(outcome.Error)
	}
	if out, err := demoExec(ctx, dir, "sh", "test.sh"); err != nil {
		return fmt.Errorf("the demo's test still fails: %s", out)
	}
	fmt.Fprintf(stdout, "\nThe test also passes when run outside luc. The session is stored:\n")
	fmt.Fprintf(stdout, "  luc sessions show %s\n  luc trace %[1]s\n", outcome.SessionID)
	return nil
}

func isProviderVariable(entry string) bool {
	return strings.HasPrefix(entry, "ANTHROPIC_") || strings.HasPrefix(entry, "OPENAI_")
}

func demoRepository(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return "", errors.New("git is not on PATH; install it")
	}
	dir, err := os.MkdirTemp("", "luc-demo-")
	if err != nil {
		return "", err
	}
	out, err := demoExec(ctx, dir, "git", "init", "--quiet")
	if err != nil {
		return "", fmt.Errorf("git init: %w %s", err, out)
	}
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, "total.sh"), []byte(demoSource), 0o644),
		os.WriteFile(filepath.Join(dir, "test.sh"), []byte(demoTest), 0o644),
	)
}

func demoExec(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	return cmd.CombinedOutput()
}
