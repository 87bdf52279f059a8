package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

func TestOutputAndExit(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	for _, c := range []struct {
		script, want string
		exit         tool.Exit
	}{
		{"echo a; echo b >&2; echo c >/dev/stdout; exit 3", "a\nb\nc", tool.Exit{Code: 3}},
		{"echo a; kill -USR1 $$", "a", tool.Exit{Code: 128 + int(syscall.SIGUSR1), Signal: "SIGUSR1"}},
		{"cat; read x || echo no input", "no input", tool.Exit{}},
		{"(: </dev/tty) 2>/dev/null || echo no terminal", "no terminal", tool.Exit{}},
		{"yes | head -1; echo ${PIPESTATUS[0]}", "y\n141", tool.Exit{}},
		{"head -c 3000000 /dev/zero | tr '\\0' e >&2; echo o", strings.Repeat("e", 3000000) + "o", tool.Exit{}},
		{"exec >&- 2>&-; exit 4", "", tool.Exit{Code: 4}},
		{"kill 0", "", tool.Exit{Code: 143, Signal: "SIGTERM"}},
		{"sleep 300 & kill -9 0", "", tool.Exit{Code: 137, Signal: "SIGKILL"}},
		{"for s in HUP INT QUIT TERM TSTP STOP; do kill -$s $PPID; done; echo fine", "fine", tool.Exit{}},
	} {
		if got, exit := run(t, pool, Owner{}, c.script); got != c.want || exit != c.exit {
			t.Errorf("%s: got %.40q and %+v, want %.40q and %+v", c.script, got, exit, c.want, c.exit)
		}
	}
}

func TestProgramGetsExactlyWhatWasAsked(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	big := strings.Repeat("x", 100_000)
	cmd := bash(`pwd -P; printf '%s|' "$0" "$1" "$2$3$4" "$RAW" "$HOME"; [ $LUC_TREE != outer ]`, &out)
	cmd.Args = append(cmd.Args, "a b\xff", "", big, big, big)
	cmd.Dir, cmd.Env = must(filepath.EvalSymlinks(t.TempDir())), []string{"RAW=\xfe\n=", "LUC_TREE=outer"}
	exit := must(must(newPool(t, superviseFlag).For(Owner{}).Start(cmd)).Wait(t.Context()))
	if want := cmd.Dir + "\na b\xff||" + big + big + big + "|\xfe\n=||"; out.String() != want || exit.Code != 0 {
		t.Errorf("got %.100q, %+v", out.String(), exit)
	}
}

func TestStartErrors(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	before, _ := run(t, pool, Owner{}, "echo $PPID")
	for want, spoil := range map[string]func(*tool.Command){
		"start /no/such: no such file": func(c *tool.Command) { c.Path = "/no/such" },
		"permission denied":            func(c *tool.Command) { c.Path = "/etc/passwd" },
		"directory: stat /no/where":    func(c *tool.Command) { c.Dir = "/no/where" },
		"NUL":                          func(c *tool.Command) { c.Env = []string{"A=\x00"} },
		"too long":                     func(c *tool.Command) { c.Args[2] = strings.Repeat(" ", 4<<20) },
	} {
		cmd := bash("true", nil)
		spoil(&cmd)
		if _, err := pool.For(Owner{}).Start(cmd); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if after, _ := run(t, pool, Owner{}, "echo $PPID"); after != before || pool.Busy() {
		t.Errorf("the supervisor was %s and is %s; busy: %v", before, after, pool.Busy())
	}
}

func TestProgramWithoutSuperviseFailsClearly(t *testing.T) {
	t.Parallel()
	_, err := newPool(t, "--unknown").For(Owner{}).Start(bash("true", nil))
	if err == nil || !strings.Contains(err.Error(), "supervisor did not answer") {
		t.Errorf("got %v", err)
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, fs.ErrClosed }

func TestFailingOutputDoesNotBlockTheProgram(t *testing.T) {
	t.Parallel()
	process := must(newPool(t, superviseFlag).For(Owner{}).Start(bash("head -c 1000000 /dev/zero", failingWriter{})))
	if exit := must(process.Wait(t.Context())); exit != (tool.Exit{}) {
		t.Errorf("got %+v", exit)
	}
}

func TestWaitCollectsAllOutputBesideABackgroundChild(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	for range 10 {
		if got, _ := run(t, pool, Owner{}, "sleep 300 & printf %0200000d 7"); len(got) != 200000 {
			t.Fatalf("got %d bytes", len(got))
		}
		pool.End(Owner{})
	}
	if got, _ := run(t, pool, Owner{}, "yes & echo done"); !strings.Contains(got, "done") {
		t.Error("the output was lost beside a flood")
	}
}

func TestBackgroundChildCanStillWrite(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		pool, dir := newPool(t, flag), t.TempDir()
		gate := filepath.Join(dir, "gate")
		if err := syscall.Mkfifo(gate, 0o600); err != nil {
			t.Fatal(err)
		}
		got, _ := run(t, pool, Owner{}, fmt.Sprintf("cd %q; (cat gate; head -c 500000 /dev/zero && touch wrote) & echo hi", dir))
		if got != "hi" || !pool.Busy() {
			t.Fatalf("got %q; busy: %v", got, pool.Busy())
		}
		must(os.OpenFile(gate, os.O_WRONLY, 0)).Close()
		eventually(t, "an idle pool", func() bool { return !pool.Busy() })
		if _, err := os.Stat(filepath.Join(dir, "wrote")); err != nil {
			t.Error(err)
		}
	})
}

func TestSupervisorsAreReusedTrimmedAndReplaced(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	supervisor := func(script string) string {
		pid, _ := run(t, pool, Owner{}, script+"echo $PPID")
		return pid
	}
	first := supervisor("")
	if supervisor("sleep 300 & ") != first {
		t.Error("a warm supervisor was not used")
	}
	second := supervisor("")
	if second == first {
		t.Error("a supervisor with children was leased again")
	}
	pool.Trim()
	awaitGone(t, second)
	wantAlive(t, first)

	for range 5 { // not waiting for the death also covers one that races with the lease
		if err := syscall.Kill(pidsIn(supervisor(""))[0], syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
	}
	last := supervisor("")
	pool.Close()
	wantGone(t, first+" "+last)
	if _, err := pool.For(Owner{}).Start(bash("true", nil)); !errors.Is(err, errClosed) {
		t.Errorf("a start after Close gave %v", err)
	}
}

func TestALateCancelSparesTheNextCommand(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	var workers sync.WaitGroup
	for worker := range 6 {
		workers.Go(func() {
			for i := range 25 {
				_, _ = must(pool.For(Owner{}).Start(bash("true", nil))).Wait(cancelled())
				want := fmt.Sprint(worker, i)
				if got, exit := run(t, pool, Owner{}, "echo "+want); got != want || exit != (tool.Exit{}) {
					t.Errorf("got %q and %+v, want %q", got, exit, want)
				}
			}
		})
	}
	workers.Wait()
	if pool.Busy() || len(pool.idle) > maxIdle {
		t.Errorf("busy: %v; %d idle", pool.Busy(), len(pool.idle))
	}
}

func TestNoDescriptorLeaks(t *testing.T) {
	needLinux(t, "reads /proc")
	pool := newPool(t, superviseFlag)
	pid, _ := run(t, pool, Owner{}, "echo $PPID")
	count := func() int { return len(must(os.ReadDir("/proc/self/fd"))) + len(must(os.ReadDir("/proc/"+pid+"/fd"))) }
	before := count()
	for range 20 {
		run(t, pool, Owner{}, "sleep 300 &")
		pool.End(Owner{})
		_, _ = pool.For(Owner{}).Start(tool.Command{Path: "/no/such"})
	}
	eventually(t, "closed descriptors", func() bool { return count() <= before })
}

func FuzzProgramEncoding(f *testing.F) {
	f.Add("/bin/sh", "a,,b", "K=\xff", uint32(1))
	f.Add("\x00\x00", "", "", uint32(1<<31))
	f.Fuzz(func(t *testing.T, path, args, env string, count uint32) {
		_, _ = decodeProgram(message{body: path, value: count})
		sent := program{path: path, dir: "/", marker: "m", args: strings.Split(args, ","), env: strings.Split(env, ",")}
		m, err := sent.encode()
		if (err != nil) != strings.Contains(path+args+env, "\x00") {
			t.Fatalf("encode gave %v", err)
		}
		if err != nil {
			return
		}
		if got := must(decodeProgram(m)); got.path != path || !slices.Equal(got.args, sent.args) || !slices.Equal(got.env, sent.env) {
			t.Errorf("sent %+v, got %+v", sent, got)
		}
	})
}
