package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestInputAndErrors(t *testing.T) {
	t.Parallel()
	pool, big := newPool(t, superviseFlag), strings.Repeat("x", 1<<20)
	for _, c := range []struct {
		script, input, out, errs string
		apart                    bool
	}{
		{script: "cat; echo b >&2", input: "a", out: "ab\n"},
		{script: "cat; echo a; echo b >&2", apart: true, out: "a\n", errs: "b\n"},
		{script: "cat; echo b >&2", input: big, apart: true, out: big, errs: "b\n"},
		{script: "echo deaf", input: big, out: "deaf\n"},
		{script: "sleep 300 <&0 & echo held", input: big, out: "held\n"},
	} {
		var out, errs strings.Builder
		cmd := bash(c.script, &out)
		if c.input != "" {
			cmd.Input = strings.NewReader(c.input)
		}
		if c.apart {
			cmd.Errors = &errs
		}
		exit := must(must(pool.For(Owner{}).Start(cmd)).Wait(t.Context()))
		if exit.Code != 0 || out.String() != c.out || errs.String() != c.errs {
			t.Errorf("%s: %v, %.20q, %q", c.script, exit, &out, &errs)
		}
	}
}

func TestConversationLeavesNothing(t *testing.T) {
	pool := newPool(t, superviseFlag)
	run(t, pool, Owner{}, "true")
	descriptors := func() int { return len(must(os.ReadDir("/dev/fd"))) }
	files, goroutines := descriptors(), runtime.NumGoroutine()
	for range 10 {
		stdin, ask := io.Pipe()
		answers, stdout := io.Pipe()
		cmd := bash(`while read -r line; do echo "got $line"; done`, stdout)
		cmd.Input, cmd.Errors = stdin, io.Discard
		process, lines := must(pool.For(Owner{}).Start(cmd)), bufio.NewReader(answers)
		for _, word := range []string{"a", "b"} {
			fmt.Fprintln(ask, word)
			if line := must(lines.ReadString('\n')); line != "got "+word+"\n" {
				t.Fatalf("got %q", line)
			}
		}
		if _, err := process.Wait(cancelled()); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if _, err := fmt.Fprintln(ask, "late"); !errors.Is(err, io.ErrClosedPipe) {
			t.Fatalf("writing to an ended program: %v", err)
		}

		cmd.Path = "/no/such"
		cmd.Input, _ = io.Pipe()
		if _, err := pool.For(Owner{}).Start(cmd); err == nil {
			t.Fatal("it started")
		}
	}
	eventually(t, "the release of all", func() bool { return descriptors() <= files && runtime.NumGoroutine() <= goroutines })
}

func TestEndAfterWait(t *testing.T) {
	t.Parallel()
	process, pid, _ := begin(t, newPool(t, superviseFlag), "sleep 300 & echo $!")
	must(process.Wait(t.Context()))
	wantAlive(t, pid)
	End(process)
	wantGone(t, pid)
}

func TestCapture(t *testing.T) {
	t.Parallel()
	processes := newPool(t, superviseFlag).For(Owner{})
	out, tail, exit, err := Capture(t.Context(), processes, bash("printf four; seq 10000 >&2; exit 3", nil), 4)
	if string(out) != "four" || exit.Code != 3 || err != nil {
		t.Errorf("got %q, %v, %v", out, exit, err)
	}
	if !strings.HasPrefix(tail, "...\n9") || !strings.HasSuffix(tail, "\n10000") || len(tail) > tailSize+3 {
		t.Errorf("the tail is %q", tail)
	}
	for _, script := range []string{"echo $$ >&2; printf fives", "echo $$ >&2; exec yes"} {
		out, pid, _, err := Capture(t.Context(), processes, bash(script, nil), 4)
		if out != nil || err == nil || !strings.Contains(err.Error(), "limit of 4 bytes") {
			t.Errorf("%s: got %q, %v", script, out, err)
		}
		wantGone(t, pid)
	}
	if _, _, _, err := Capture(cancelled(), processes, bash("true", nil), 4); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
