package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	if len(os.Args) == 4 && os.Args[1] == "--daemon" { // runs one script, until it is killed
		f := assemble(os.Args[2])
		_, _ = must(f.processes().Start(f.bash(os.Args[3], os.Stdout))).Wait(context.Background())
		return
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// fixture is a home with a secret, luc's state and a workspace.
type fixture struct {
	t                 testing.TB
	home, work, state string
	pool              *proc.Pool
	sandbox           *Sandbox
	owner             proc.Owner
	policy            Policy
}

func assemble(home string) *fixture {
	f := &fixture{home: home, work: home + "/work", state: home + "/state", owner: proc.Owner{Session: "s", Turn: "t"}}
	f.pool = proc.NewPool(f.state)
	f.sandbox = New(f.pool, f.state)
	f.policy = Policy{
		Writable: []string{f.work}, Caches: f.state + "/caches/project",
		Hidden: []string{f.state, home + "/.ssh", home + "/.netrc", home + "/.absent", f.work + "/conf/key"},
	}
	for _, name := range []string{".git/hooks", ".git/config", ".git/commondir", ".git/config.worktree", ".luc", ".claude", ".agents", ".mcp.json"} {
		f.policy.ReadOnly = append(f.policy.ReadOnly, f.work+"/"+name)
	}
	return f
}

// newFixture puts the home outside /tmp, where the private /tmp would hide all of it.
func newFixture(t testing.TB) *fixture {
	cache, err := os.UserCacheDir()
	if err != nil || os.MkdirAll(cache, 0o700) != nil {
		t.Skip("needs a cache folder of the user's")
	}
	needVisible(t, cache)
	return newFixtureIn(t, cache)
}

func needVisible(t testing.TB, dir string) {
	for _, private := range []string{"/tmp/", "/var/tmp/", "/dev/shm/"} {
		if strings.HasPrefix(follow(dir).end, private) {
			t.Skipf("needs %s to be outside %s, which the sandbox replaces", dir, private)
		}
	}
}

func newFixtureIn(t testing.TB, parent string) *fixture {
	f := assemble(follow(must(os.MkdirTemp(parent, "luc-"))).end)
	f.t = t
	t.Cleanup(func() {
		f.pool.Close()
		f.sandbox.Close()
		removeTree(f.home)
	})
	for _, path := range []string{".ssh/id", ".netrc", "state/luc.db"} {
		f.write(path, "hunter2")
	}
	f.write("notes", "plain")
	f.write("work/README", "hello")
	return f
}

func confined(t testing.TB) *fixture { return newFixture(t).needNamespaces() }

func (f *fixture) needNamespaces() *fixture {
	if status := f.sandbox.Status(false); status.Level != Namespaces {
		f.t.Skip("needs namespaces: " + status.Why)
	}
	return f
}

func need(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
}

func (f *fixture) write(path, text string) {
	path = filepath.Join(f.home, path)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

func (f *fixture) processes() tool.Processes { return f.sandbox.For(f.owner, f.policy) }

func (f *fixture) bash(script string, output io.Writer) tool.Command {
	return tool.Command{Path: "/bin/bash", Args: []string{"bash", "-c", script}, Dir: f.work, Output: output, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + f.home, "LC_ALL=C",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}}
}

func (f *fixture) runWith(processes tool.Processes, script string) (string, tool.Exit) {
	f.t.Helper()
	var output strings.Builder
	process, err := processes.Start(f.bash(script, &output))
	if err != nil {
		f.t.Fatal(err)
	}
	exit := must(process.Wait(f.t.Context()))
	return strings.TrimSpace(output.String()), exit
}

// outside runs a script that must succeed, unconfined.
func (f *fixture) outside(script string) string {
	f.t.Helper()
	output, exit := f.runWith(f.pool.For(proc.Owner{Session: "outside"}), script)
	if exit.Code != 0 {
		f.t.Fatalf("outside, %s: %+v\n%s", script, exit, output)
	}
	return output
}

func (f *fixture) works(script string) string {
	f.t.Helper()
	output, exit := f.runWith(f.processes(), script)
	if exit.Code != 0 {
		f.t.Errorf("%s: %+v\n%s", script, exit, output)
	}
	return output
}

func (f *fixture) prints(script, want string) {
	f.t.Helper()
	if got := f.works(script); got != want {
		f.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// fails wants each script to be stopped by something other than a typing mistake.
func (f *fixture) fails(scripts ...string) {
	f.t.Helper()
	const notFound = 127
	for _, script := range scripts {
		output, exit := f.runWith(f.processes(), script)
		if exit.Code == 0 || exit.Code == notFound || strings.Contains(output, "hunter2") || strings.Contains(output, "syntax error") {
			f.t.Errorf("%s was not stopped: %+v\n%s", script, exit, output)
		}
	}
}

type transcript chan string

func (c transcript) Write(p []byte) (int, error) {
	c <- string(p)
	return len(p), nil
}

// begin starts a script and returns once it has printed something.
func (f *fixture) begin(script string) (tool.Process, string) {
	output := make(transcript, 100)
	process := must(f.processes().Start(f.bash(script, output)))
	return process, strings.TrimSpace(<-output)
}

func stop(process tool.Process) (tool.Exit, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return process.Wait(ctx)
}

// listen starts a server and returns a script that succeeds if it can call it.
func (f *fixture) listen(network, address string) (script string) {
	listener := must(net.Listen(network, address))
	f.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok {
		return fmt.Sprintf("true </dev/tcp/127.0.0.1/%d", tcp.Port)
	}
	return dial(address)
}

func dial(socket string) string {
	return `perl -MIO::Socket::UNIX -e '$ARGV[0] =~ s/^@/\0/; IO::Socket::UNIX->new(Peer => $ARGV[0]) or exit 1' ` + socket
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
