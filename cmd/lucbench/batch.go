package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	batchTasks    = 200
	batchParallel = 4
	// batchWork prints a text that is not in the command, so a request that holds the text follows the call.
	batchWork   = "echo one  more line >>file000.txt; echo line  4711 added"
	batchOutput = "line 4711 added"
	batchChange = "+one more line\n"
)

// xargsScript does with a peer what luc batch does: each task gets a checkout, and leaves its answer and its patch.
// It clones, since two `git worktree add` at once can fail. Its arguments are the peer's command line.
const xargsScript = `seq "$TASKS" | xargs -P "$PARALLEL" -I @ID sh -ec '
	mkdir -p "$OUT/@ID"
	git clone --quiet . "$TMPDIR/checkout-@ID"
	cd "$TMPDIR/checkout-@ID"
	"$@" >"$OUT/@ID/result.json" 2>/dev/null </dev/null
	git add --all
	git diff --cached --binary >"$OUT/@ID/changes.patch"
	cd /
	rm -rf "$TMPDIR/checkout-@ID"' sh "$@"`

func batchRow() comparedRow {
	label := fmt.Sprintf("%d small tasks, %d at a time, each in a checkout", batchTasks, batchParallel)
	return comparedRow{"batch", []metric{{label, "s", 5}}, func(f *fixture) (trial, error) {
		commit := exec.Command("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "--quiet", "-m", "files")
		commit.Dir = f.Repo
		commit.Env = f.Env
		return f.timeBatch, commit.Run()
	}}
}

// timeBatch runs the tasks from an empty home. In each, the model has one command change one file.
func (f *fixture) timeBatch() ([]float64, error) {
	out := filepath.Join(f.Dir, "out")
	if err := errors.Join(f.emptyHome(), os.RemoveAll(out)); err != nil {
		return nil, err
	}
	cmd, err := f.batchCommand(out)
	if err != nil {
		return nil, err
	}
	f.setScript(func(r *scripted.Request) scripted.Reply {
		if bytes.Contains(r.Body, []byte(batchOutput)) {
			return scripted.Reply{Text: answer}
		}
		return replyWithCall(f.shell(batchWork))
	})
	began := time.Now()
	p := startProcess(f.ctx, cmd)
	if err := p.expect(""); err != nil {
		return nil, err
	}
	return []float64{p.ended.Sub(began).Seconds()}, errors.Join(f.checkRequests(2*batchTasks), checkBatch(out))
}

func (f *fixture) batchCommand(out string) (*exec.Cmd, error) {
	if f.pkg != "" {
		cmd := exec.Command("sh", append(append([]string{"-c", xargsScript, "sh", f.program}, f.oneShot...), prompt)...)
		cmd.Dir = f.Repo
		cmd.Env = f.With("OUT="+out, fmt.Sprint("TASKS=", batchTasks), fmt.Sprint("PARALLEL=", batchParallel)).Env
		return cmd, nil
	}
	var lines strings.Builder
	for id := 1; id <= batchTasks; id++ {
		fmt.Fprintf(&lines, `{"id": "%d", "prompt": %q, "dir": "repo"}`+"\n", id, prompt)
	}
	file := filepath.Join(f.Dir, "tasks.jsonl")
	cmd := f.command("batch", file, "--out", out, "--permission-mode", "auto", "--parallel", strconv.Itoa(batchParallel))
	return cmd, os.WriteFile(file, []byte(lines.String()), 0o644)
}

// checkBatch requires of each task the answer, and a patch with its own change alone.
func checkBatch(out string) error {
	for id := 1; id <= batchTasks; id++ {
		dir := filepath.Join(out, strconv.Itoa(id))
		result, resultErr := os.ReadFile(filepath.Join(dir, "result.json"))
		patch, patchErr := os.ReadFile(filepath.Join(dir, "changes.patch"))
		if err := errors.Join(resultErr, patchErr); err != nil {
			return err
		}
		if !strings.Contains(string(result), answer) || strings.Count(string(patch), batchChange) != 1 {
			return fmt.Errorf("task %d left the answer %.200q and the patch %.400q", id, result, patch)
		}
	}
	return nil
}
