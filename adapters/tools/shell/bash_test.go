package shell

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/engine/tool"
)

func TestSpecIsShortAndValid(t *testing.T) {
	spec := Bash().Spec
	if size := len(must(json.Marshal(spec))); size >= 1400 {
		t.Errorf("the spec has %d bytes", size)
	}
}

func TestResults(t *testing.T) {
	f := setup(t)
	for _, c := range [][2]string{
		{"true", ""},
		{"echo a; echo b >&2; printf c", "a\nb\nc"},
		{"grep x /dev/null", "Exit code 1"},
		{"echo a; exit 255", "a\nExit code 255"},
		{"ulimit -c 0; echo a; kill -SEGV $$", "a\nKilled by SIGSEGV"},
		{"{ sh -c 'kill -9 $$'; } 2>/dev/null; exit", "Exit code 137 (usually means SIGKILL)"},
		{"sleep 300 & echo hi", "hi\n"},
		{"cat; read x || echo no input; (: </dev/tty) 2>/dev/null || echo no terminal", "no input\nno terminal\n"},
		{`printf '\033[31mred\033[0m\n1%%\r2%%\r\na\0b\377\n'`, "red\n2%\na\uFFFDb\uFFFD\n"},
		{"cat <<'E'\n$x `y` \\\n\t!z\nE", "$x `y` \\\n\t!z\n"},
		{`echo "hi!" '!!' # it's a comment`, "hi! !!\n"},
		{"--version 2>/dev/null", "Exit code 127"},
		{"mkdir sub; cd sub; export A=1", ""},
		{"pwd; echo $A", f.Dir + "\n\n"},
	} {
		f.want(t, c[0], c[1])
	}
}

func TestEffects(t *testing.T) {
	f := setup(t)
	for command, readOnly := range map[string]bool{"ls": true, "touch x": false} {
		if got := must(f.prepare(input{Command: command})).Effects; got.Script.Text != command || got.ReadOnly() != readOnly {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestBadInput(t *testing.T) {
	f := setup(t)
	for in, want := range map[input]string{
		{Command: " \n"}:                 "empty",
		{Command: "echo \x00"}:           "NUL",
		{Command: "ls", TimeoutMS: -1}:   "negative",
		{Command: "ls", Workdir: "none"}: "not a directory",
	} {
		_, err := f.prepare(in)
		wantError(t, err, want)
	}
}

func TestHowLongACallWaits(t *testing.T) {
	for _, c := range []struct {
		commandWait time.Duration
		timeoutMS   float64
		wait        time.Duration
		kills       bool
	}{
		{time.Minute, 0, time.Minute, false}, {0, 0, 2 * time.Minute, true}, {time.Minute, 5000, 5 * time.Second, true},
		{time.Minute, 1e300, 10 * time.Minute, false}, {0, 1e300, 10 * time.Minute, true},
	} {
		wait, kills := launch{env: &tool.Env{CommandWait: c.commandWait}, in: input{TimeoutMS: c.timeoutMS}}.patience()
		if wait != c.wait || kills != c.kills {
			t.Errorf("%+v: it waits %v, and kills: %v", c, wait, kills)
		}
	}
}

func TestLongCommandsArriveUnchanged(t *testing.T) {
	f := setup(t)
	for _, size := range []int{maxArgument - 100, 128 << 10, 3 << 20} {
		body := strings.Repeat("'é' $x \\ \"!\" `y`"+strings.Repeat("-", 62)+"\n", size/80)
		f.want(t, "cat >file <<'E'\n"+body+"E\ncat; echo $0 $#; exit 3 # end", "bash 0\nExit code 3")
		if string(must(os.ReadFile(filepath.Join(f.Dir, "file")))) != body {
			t.Errorf("a command of %d bytes was changed", size)
		}
	}
}

func TestTimeoutKeepsTheOutputAndEndsTheTree(t *testing.T) {
	f := setup(t)
	// A short timeout may strike before the first output.
	for ms, got := 50.0, ""; got != "so far"; ms *= 2 {
		got = ""
		_, err := f.call(t.Context(), input{Command: "trap '' TERM; sleep 300 & printf 'so far'; wait", TimeoutMS: ms},
			writerFunc(func(text string) { got += text }))
		wantError(t, err, "timed out", "milliseconds", "as a job")
		if f.pool.Busy() || ms > 10_000 {
			t.Fatalf("busy: %v; output: %q", f.pool.Busy(), got)
		}
	}
}

func TestCancelOnceOutputIsSeen(t *testing.T) {
	f := setup(t)
	for _, command := range []string{"echo up; sleep 300", "printf 'no line end'; sleep 300", "yes"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := f.call(ctx, input{Command: command}, writerFunc(func(string) { cancel() }))
		if !errors.Is(err, context.Canceled) || f.pool.Busy() {
			t.Errorf("%s: got %v; busy: %v", command, err, f.pool.Busy())
		}
	}
}

func TestCallersDeadlineIsNotTheTimeout(t *testing.T) {
	f := setup(t)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	for _, in := range []input{{Command: "sleep 300"}, {Command: "sleep 300", Background: true}} {
		if _, err := f.call(ctx, in, io.Discard); !errors.Is(err, context.DeadlineExceeded) || f.pool.Busy() {
			t.Errorf("got %v; busy: %v", err, f.pool.Busy())
		}
	}
}

func TestDeletedDirectory(t *testing.T) {
	f := setup(t)
	for _, command := range []string{`rmdir "$PWD"`, `rmdir "$PWD"; touch "$PWD"`} {
		if err := os.MkdirAll(f.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		f.want(t, command, "")
		_, err := f.call(t.Context(), input{Command: "ls"}, io.Discard)
		wantError(t, err, f.Dir, "luc sessions move ID DIR")
	}
}

func TestChoiceOfShell(t *testing.T) {
	f := setup(t, "SHELL=/usr/bin/false", "SSH_CLIENT=a 1 2")
	f.want(t, `echo 'echo rc' >.bashrc; mkdir own only; printf '#!/bin/sh\necho own\n' >own/bash; chmod +x own/bash; ln -s /bin/sh only/sh`, "")
	for path, want := range map[string]string{f.Dir + "/own:/bin": "own\n", "own": "bash\n", f.Dir + "/only": "bash\n", "": "bash\n"} {
		f.Environ[0] = "PATH=" + path
		f.want(t, "[[ -n $BASH_VERSION ]] && echo bash", want)
	}

	f.Environ = nil
	var out strings.Builder
	result := must(must(newLaunch(f.Env, "echo $0; exit 2", f.Dir+"/only")).foreground(t.Context(), &out))
	if out.String() != "sh\n" || !strings.HasPrefix(result.Text, "Exit code 2\nbash was not found") {
		t.Errorf("without bash: %q, %q", out.String(), result.Text)
	}
	_, err := newLaunch(f.Env, "true", "")
	wantError(t, err, "install bash")
}
