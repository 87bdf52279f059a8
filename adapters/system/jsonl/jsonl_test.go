package jsonl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newProcesses(t *testing.T) tool.Processes {
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	return pool.For(proc.Owner{})
}

func sh(script string) tool.Command {
	return must(Command("sh", []string{"-c", script}, "/", []string{"PATH=" + os.Getenv("PATH")}))
}

func start(t *testing.T, script string) *Child {
	t.Parallel()
	child := must(Start(newProcesses(t), sh(script)))
	t.Cleanup(child.End)
	return child
}

func TestConversation(t *testing.T) {
	child := start(t, `cat; echo bye >&2; printf last; exit 3`)
	long := bytes.Repeat([]byte("x"), MaxLine)
	sent := [][]byte{[]byte("{}"), long, long, []byte("[]")} // more than the pipes hold
	for _, line := range sent {
		if err := child.Send(line); err != nil {
			t.Fatal(err)
		}
	}
	child.CloseInput()
	for _, want := range append(sent, []byte("last")) {
		if got := must(child.Receive(t.Context())); !bytes.Equal(got, want) {
			t.Fatalf("got %.20q, want %.20q", got, want)
		}
	}
	if _, err := child.Receive(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	if exit := must(child.Wait(t.Context())); exit.Code != 3 || child.Stderr() != "bye" || !errors.Is(child.Send(nil), ErrClosed) {
		t.Errorf("got %v and %q", exit, child.Stderr())
	}
}

func TestChildThatDoesNotRead(t *testing.T) {
	child := start(t, `sleep 300`)
	if err := child.Send(make([]byte, maxBacklog+1<<20)); err != nil {
		t.Fatal(err)
	}
	if err := child.Send(nil); !errors.Is(err, ErrNotReading) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := child.Receive(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWaitDropsOutput(t *testing.T) {
	if exit := must(start(t, `seq 30000; exit 4`).Wait(t.Context())); exit.Code != 4 {
		t.Errorf("got %v", exit)
	}
}

func TestEndLeavesNothing(t *testing.T) {
	processes := newProcesses(t)
	must(Start(processes, sh("true"))).End() // its supervisor stays
	goroutines := runtime.NumGoroutine()
	for _, script := range []string{`echo $$; exec yes`, `echo $$; exec cat /dev/zero`, `echo $$; exec cat`, `sleep 300 & echo $!`} {
		child := must(Start(processes, sh(script)))
		pid := must(strconv.Atoi(string(must(child.Receive(t.Context())))))
		if strings.Contains(script, "&") {
			must(child.Wait(t.Context()))
		}
		child.End()
		if err := syscall.Kill(pid, 0); err != syscall.ESRCH {
			t.Errorf("%s: still there", script)
		}
	}
	if _, err := Start(processes, tool.Command{Path: "/no/such"}); err == nil {
		t.Error("it started")
	}
	for deadline := time.Now().Add(20 * time.Second); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines, from %d", runtime.NumGoroutine(), goroutines)
		}
	}
}

func readAll(r io.Reader) (lines []string, err error) {
	for reader := newReader(r); ; {
		line, err := reader.next()
		if err != nil {
			return lines, err
		}
		lines = append(lines, string(line))
	}
}

func TestReader(t *testing.T) {
	full := strings.Repeat("x", MaxLine)
	for _, c := range []struct {
		text string
		want []string
		err  error
	}{
		{bom + "1\r\n\r\n \t\n\n 2 \n3", []string{"1", "2", "3"}, io.EOF},
		{bom + full + "\r\n1", []string{full, "1"}, io.EOF},
		{"1\n" + full + "x\n2\n", []string{"1"}, ErrTooLong},
		{full + full, nil, ErrTooLong},
	} {
		if got, err := readAll(strings.NewReader(c.text)); !slices.Equal(got, c.want) || !errors.Is(err, c.err) {
			t.Errorf("%.20q: got %.20q, %v", c.text, got, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(bom + "{}\r\n\n[1]\r \xff")
	f.Fuzz(func(t *testing.T, text string) {
		var want []string
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(strings.TrimPrefix(line, bom)); line != "" {
				want = append(want, line)
			}
		}
		if got, err := readAll(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestCommand(t *testing.T) {
	dir, bin := t.TempDir(), t.TempDir()
	for path, mode := range map[string]os.FileMode{dir + "/own": 0o755, dir + "/plain": 0o644, bin + "/found": 0o755} {
		if err := os.WriteFile(path, nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	environ := []string{"PATH=/no/such", "A=1", "PATH=" + bin}
	for name, want := range map[string]string{"./own": filepath.Join(dir, "own"), "found": bin + "/found", bin + "/found": bin + "/found"} {
		cmd, err := Command(name, []string{"a"}, dir, environ)
		if err != nil || cmd.Path != want || cmd.Dir != dir || !slices.Equal(cmd.Args, []string{want, "a"}) || !slices.Equal(cmd.Env, []string{"PATH=" + bin, "A=1"}) {
			t.Errorf("%s: got %+v, %v", name, cmd, err)
		}
	}
	for name, want := range map[string]string{"own": "write ./own", "./plain": "chmod +x", "./gone": dir + "/gone: no such file"} {
		if _, err := Command(name, nil, dir, environ); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
