package proc

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/engine/tool"
)

// searchFlag starts a supervisor that does not adopt orphans, as on macOS.
const searchFlag = "--supervise-by-search"

func TestMain(m *testing.M) {
	Supervise()
	switch {
	case len(os.Args) == 2 && os.Args[1] == searchFlag:
		supervise(false)
	case len(os.Args) == 3 && os.Args[1] == "--daemon":
		actAsDaemon(os.Args[2])
	}
	os.Exit(m.Run())
}

// actAsDaemon holds a pool and runs each line of its input as a command.
func actAsDaemon(flag string) {
	signal.Ignore(syscall.SIGPIPE, syscall.SIGTTOU, syscall.SIGUSR1)
	pool := NewPool(os.Getenv("STATE"))
	pool.flag = flag
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		process, err := pool.For(Owner{}).Start(bash(lines.Text(), os.Stdout))
		if err == nil {
			_, err = process.Wait(context.Background())
		}
		if err != nil {
			fmt.Println(err)
		}
	}
	pool.Close()
	syscall.Exit(0)
}

type daemon struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// startDaemon runs a command line that ends in the test binary.
func startDaemon(t *testing.T, flag string, argv ...string) daemon {
	t.Helper()
	cmd := exec.Command(argv[0], append(argv[1:], "--daemon", flag)...)
	cmd.Env = append(os.Environ(), "STATE="+t.TempDir(), "DAEMON_SECRET=hunter2")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in := must(cmd.StdinPipe())
	d := daemon{cmd, in, bufio.NewReader(must(cmd.StdoutPipe()))}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	if line := must(d.out.ReadString('\n')); line != "ready\n" {
		t.Fatalf("the daemon said %q", line)
	}
	return d
}

// ask runs a command and returns the first line that it prints.
func (d daemon) ask(script string) string {
	fmt.Fprintln(d.in, strings.ReplaceAll(script, "\n", " "))
	return strings.TrimSpace(must(d.out.ReadString('\n')))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bash(script string, output io.Writer) tool.Command {
	return tool.Command{Path: "/bin/bash", Args: []string{"bash", "-c", script}, Dir: "/", Env: []string{"PATH=" + os.Getenv("PATH")}, Output: output}
}

func newPool(t testing.TB, flag string) *Pool {
	pool := NewPool(t.TempDir())
	pool.flag = flag
	t.Cleanup(pool.Close)
	return pool
}

// eachWay runs a test with both ways of knowing a tree.
func eachWay(t *testing.T, test func(t *testing.T, flag string)) {
	t.Parallel()
	for name, flag := range map[string]string{"native": superviseFlag, "search": searchFlag} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, flag)
		})
	}
}

func needLinux(t *testing.T, why string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux: " + why)
	}
}

func run(t testing.TB, pool *Pool, o Owner, script string) (string, tool.Exit) {
	t.Helper()
	var out strings.Builder
	process, err := pool.For(o).Start(bash(script, &out))
	if err != nil {
		t.Fatal(err)
	}
	exit, err := process.Wait(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String()), exit
}

// transcript hands over output as it arrives.
type transcript chan string

func (c transcript) Write(p []byte) (int, error) {
	c <- string(p)
	return len(p), nil
}

// begin starts a script and returns once it has printed a line.
func begin(t testing.TB, pool *Pool, script string) (process tool.Process, line string, rest transcript) {
	t.Helper()
	rest = make(transcript, 100)
	process, err := pool.For(Owner{}).Start(bash(script, rest))
	if err != nil {
		t.Fatal(err)
	}
	for !strings.HasSuffix(line, "\n") {
		line += <-rest
	}
	return process, strings.TrimSpace(line), rest
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// strays is shell text that leaves processes of every kind that a supervisor
// started with flag can find, and puts their pids in $pids once they are set up.
func strays(flag string) string {
	const sleeper = `sh -c 'echo $$; exec sleep 300 >/dev/null'`
	script := `sleep 300 & pids=$!;
		pids="$pids $(` + sleeper + ` &) $(set -m; ` + sleeper + ` &) $(env -i PATH="$PATH" ` + sleeper + ` &)";`
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		script += `pids="$pids $(setsid ` + sleeper + ` &)";`
		if flag == superviseFlag {
			script += `pids="$pids $(setsid env -i PATH="$PATH" ` + sleeper + ` &)";`
		}
	}
	return script
}

func pidsIn(text string) (pids []int) {
	for word := range strings.FieldsSeq(text) {
		pids = append(pids, must(strconv.Atoi(word)))
	}
	if len(pids) == 0 {
		panic("no pids")
	}
	return pids
}

func living(text string) (alive []int) {
	table := processTable()
	for _, pid := range pidsIn(text) {
		if slices.ContainsFunc(table, func(p process) bool { return p.pid == pid }) {
			alive = append(alive, pid)
		}
	}
	return alive
}

func wantAlive(t *testing.T, pids string) {
	t.Helper()
	if alive := living(pids); len(alive) != len(pidsIn(pids)) {
		t.Fatalf("of %s only %v are alive", pids, alive)
	}
}

func wantGone(t *testing.T, pids string) {
	t.Helper()
	if alive := living(pids); len(alive) > 0 {
		t.Fatalf("of %s, %v are still alive", pids, alive)
	}
}

// eventually polls for what gives no event, such as the death of a non-child.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func awaitGone(t *testing.T, pids string) {
	t.Helper()
	eventually(t, "the end of "+pids, func() bool { return len(living(pids)) == 0 })
}
