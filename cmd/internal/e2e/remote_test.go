package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// machines are two worlds, of which near reaches far as the ssh host "box". The
// network between them is a listener that gives each connection an sshd.
type machines struct {
	near, far *world
	dir       string
	down      atomic.Bool
	turnedOff atomic.Int64 // connections that came while it was down
	links     sync.Map     // of *link, while the client's end is open
}

type link struct {
	net.Conn
	silent atomic.Bool
}

// mutable passes bytes on until its link falls silent.
type mutable struct {
	link *link
	to   io.Writer
}

func (m mutable) Write(p []byte) (int, error) {
	if m.link.silent.Load() {
		return len(p), nil
	}
	return m.to.Write(p)
}

func twoMachines(t *testing.T, replies ...reply) *machines {
	t.Helper()
	ssh, err := exec.LookPath("ssh")
	if _, missing := os.Stat("/usr/sbin/sshd"); err != nil || missing != nil {
		t.Skip("this needs ssh and /usr/sbin/sshd, from OpenSSH")
	}
	m := &machines{dir: t.TempDir(), far: newWorld(t, replies...)}
	m.near = newWorld(t).with("PATH=" + m.dir + ":" + os.Getenv("PATH"))
	put := func(name, content string) {
		m.far.put(filepath.Join(m.dir, name), strings.ReplaceAll(content, "DIR", m.dir))
	}
	for _, key := range []string{"host", "user", "stranger"} {
		must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(m.dir, key)).Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	put("known", "box "+m.far.file(m.dir+"/host.pub"))
	put("ssh_config", fmt.Sprintf(`Host locked
  IdentityFile DIR/stranger
Host unknown
  HostKeyAlias unknown
Host * !locked
  IdentityFile DIR/user
Host *
  HostName 127.0.0.1
  Port %d
  HostKeyAlias box
  IdentitiesOnly yes
  IdentityAgent none
  KexAlgorithms curve25519-sha256
  UserKnownHostsFile DIR/known
  GlobalKnownHostsFile /dev/null
`, listener.Addr().(*net.TCPAddr).Port))
	// It shortens the keep-alives that luc asks for, and adds none.
	put("ssh", `#!/bin/sh
echo $$ >>DIR/pids
for arg; do shift; case $arg in ServerAliveInterval=*) arg=${QUICK:-$arg};; esac; set -- "$@" "$arg"; done
exec `+ssh+` -F DIR/ssh_config "$@"
`)
	put("sshd_config", `HostKey DIR/host
AuthorizedKeysFile DIR/user.pub
StrictModes no
UsePAM no
PermitUserRC no
PasswordAuthentication yes
SetEnv HOME=`+m.far.Home+`
ForceCommand /bin/sh DIR/login
`)
	login := "printf 'a chatty login'; umask 027; cd " + m.far.Repo + "\n"
	for _, entry := range m.far.with("PATH="+filepath.Dir(binary)+":/usr/bin:/bin", "WHERE=far").Env {
		login += "export " + tunnel.Quote(entry) + "\n"
	}
	m.far.put(m.dir+"/login", login+`exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"`)
	if os.Getuid() == 0 {
		_ = os.Mkdir("/run/sshd", 0o755) // the empty jail that root's sshd wants on Linux
	}
	if out, err := exec.Command("/usr/sbin/sshd", "-t", "-f", m.dir+"/sshd_config").CombinedOutput(); err != nil {
		t.Fatalf("sshd: %v: %s", err, out)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { m.serve(&link{Conn: conn}) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		m.cut()
		serving.Wait()
		equal(t, "the near machine's state folder exists", exists(m.near.Home+"/state"), false)
	})
	return m
}

func (m *machines) serve(l *link) {
	defer l.Close()
	m.links.Store(l, true)
	defer m.links.Delete(l)
	if m.down.Load() {
		m.turnedOff.Add(1)
		return
	}
	sshd := exec.Command("/usr/sbin/sshd", "-i", "-e", "-f", m.dir+"/sshd_config")
	in, _ := sshd.StdinPipe()
	out, _ := sshd.StdoutPipe()
	if sshd.Start() != nil {
		return
	}
	go func() { _, _ = io.Copy(mutable{l, l}, out) }()
	_, _ = io.Copy(mutable{l, in}, l)
	_, _ = in.Close(), sshd.Wait()
}

func (m *machines) eachLink(do func(*link)) (count int) {
	for l := range m.links.Range {
		do(l.(*link))
		count++
	}
	return count
}

func (m *machines) cut() { m.eachLink(func(l *link) { _ = l.Close() }) }

// running returns the ssh processes that luc has started and not reaped.
func (m *machines) running() (pids []int) {
	for word := range strings.FieldsSeq(m.far.file(m.dir + "/pids")) {
		if pid, err := strconv.Atoi(word); err == nil && syscall.Kill(pid, 0) == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// luc runs a command with --remote box, which must leave no ssh behind.
func (m *machines) luc(code int, args ...string) rig.Result {
	m.near.t.Helper()
	before := len(m.running())
	result := m.near.luc(code, append([]string{"--remote", "box"}, args...)...)
	equal(m.near.t, "ssh processes", len(m.running()), before)
	return result
}

// printing starts `luc -p` in the session "s", as a shell's foreground job.
func (m *machines) printing(args ...string) (*exec.Cmd, func() rig.Result) {
	cmd := m.near.Command(append([]string{"-p", "--remote", "box", "-n", "s"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	wait := rig.Start(cmd)
	m.near.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd, wait
}

func (m *machines) editor(address string) *peer {
	t, cmd := m.near.t, m.near.Command("rpc", "--remote", address)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return &peer{w: m.near, out: stdin, in: bufio.NewReader(stdout), source: stdout}
}

const probe = `echo "$WHERE,$LOCAL_ONLY,$(umask),$PWD"`

func TestARemoteTurnRunsInTheRemoteEnvironment(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, calls(bash(probe)), say("one"), calls(bash(probe)), say("two"), calls(bash(probe)), say("three"))
	m.near = m.near.with("WHERE=near", "LOCAL_ONLY=leaked")
	equal(t, "answer", m.luc(0, "-p", "--permission-mode", "auto", "cancel").Stdout, "one\n")
	has(t, m.far.texts(2, "tool")[0], "far,,0027,"+m.far.Repo+"\n")

	const odd = `it's $(touch ran); \ x`
	dir := filepath.Join(m.far.Home, odd)
	must(t, os.Mkdir(dir, 0o755))
	must(t, os.Symlink(binary, dir+"/luc"))
	m.near.luc(0, "-p", "--permission-mode", "auto", "go", "--remote=box:~/"+odd, "--remote-luc", "~/"+odd+"/luc")
	has(t, m.far.texts(4, "tool")[0], "far,,0027,"+dir+"\n")
	equal(t, "a file made by the remote shell", m.far.file("ran"), "(none)")

	m.far.put("sub/f", "")
	p := m.editor("box:sub")
	p.call("initialize", obj{"cwd": m.near.Repo, "umask": 0, "env": obj{"LOCAL_ONLY": "leaked"}})
	p.wait(p.open("auto").start("go"))
	has(t, m.far.texts(6, "tool")[0], "far,,0027,"+m.far.Repo+"/sub\n")
}

func TestRemoteFailuresNameTheirFix(t *testing.T) {
	t.Parallel()
	m := twoMachines(t)
	list := func(w *world, code int, flags ...string) string {
		return w.luc(code, append([]string{"sessions", "list"}, flags...)...).Stderr
	}
	for _, host := range []string{"", "-V", "me@-V", "box;true", "$(true)", "box true", "box\n", "[::1", ":dir"} {
		has(t, list(m.near, 2, "--remote", host), "is not a host")
	}
	has(t, list(m.near, 2, "--remote", "ssh://box"), "not a URL")
	has(t, list(m.near, 2, "--remote-luc", "luc"), "needs --remote")
	equal(t, "ssh has run", m.far.file(m.dir+"/pids"), "(none)")

	has(t, list(m.near.with("PATH="+t.TempDir()), 1, "--remote", "box"), "install the OpenSSH client")
	has(t, list(m.near, 1, "--remote", "locked"), "refused the login", "Permission denied", "ssh-add")
	has(t, list(m.near, 1, "--remote", "unknown"), "host key", "run `ssh unknown`")
	has(t, list(m.near, 1, "--remote", "box", "--remote-luc", "/no/luc"), "cannot run /no/luc on box", "--remote-luc")
	has(t, list(m.near, 1, "--remote", "box", "--remote-luc", "false"), "ended with code 1")
	has(t, list(m.near, 2, "--remote", "box:missing"), "on box: cannot work in "+m.far.Repo+"/missing: no such file")
	m.down.Store(true)
	has(t, list(m.near, 1, "--remote", "box"), "ssh cannot reach box")
	equal(t, "ssh processes", len(m.running()), 0)
}

func TestARemoteTurnOutlivesItsLink(t *testing.T) {
	t.Parallel()
	for name, drop := range map[string]func(*machines){
		"ssh is killed": func(m *machines) {
			for _, pid := range m.running() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		},
		"the link falls silent": func(m *machines) { m.eachLink(func(l *link) { l.silent.Store(true) }) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, release := held("working")
			first.Calls = []scripted.Call{bash("echo once >>count")}
			m := twoMachines(t, first, say("done"))
			m.near = m.near.with("QUICK=ServerAliveInterval=1")
			_, wait := m.printing("--permission-mode", "auto", "--output-format", "events", "go")
			m.far.rawRequest(1)
			m.down.Store(true)
			drop(m)
			release()
			equal(t, "the answer meanwhile", m.far.luc(0, "wait", "s").Stdout, "done\n")
			eventually(t, "further attempts", func() bool { return m.turnedOff.Load() >= 2 })
			m.down.Store(false)

			result := m.near.exits(0, wait)
			const notices = "luc: lost the connection to box; connecting again\nluc: connected to box again\n"
			equal(t, "notices", strings.Replace(result.Stderr, notices+notices, notices, 1), notices) // twice if turn/start was still unanswered
			var printed []string
			for _, event := range lines(result.Stdout) {
				if event.Get("seq").Int() > 0 {
					printed = append(printed, event.Get("seq").Raw)
				}
			}
			same(t, "events", printed, field(m.far.json("sessions", "show", "s").Get("events").Array(), "seq")...)
			equal(t, "runs of the command", m.far.file("count"), "once\n")
			equal(t, "ssh processes", len(m.running()), 0)
		})
	}
}

func TestCtrlCCancelsARemoteTurn(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, forever("one"), forever("two"), forever("three"))
	interrupt := func(cmd *exec.Cmd) { must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)) }
	cmd, wait := m.printing("go")
	m.far.rawRequest(1)
	interrupt(cmd)
	equal(t, "stderr mentions the link", strings.Contains(m.near.exits(130, wait).Stderr, "connection"), false)

	cmd, wait = m.printing("-c", "while the link is down")
	m.far.rawRequest(2)
	m.down.Store(true)
	m.cut()
	eventually(t, "an attempt", func() bool { return m.turnedOff.Load() > 0 })
	interrupt(cmd)
	m.down.Store(false)
	m.near.exits(130, wait)
	same(t, "ends", field(m.far.stored("s", "turn.ended"), "data.status"), "cancelled", "cancelled")
	equal(t, "ssh processes", len(m.running()), 0)

	cmd, wait = m.printing("-c", "killed")
	m.far.rawRequest(3)
	must(t, cmd.Process.Kill())
	m.near.exits(-1, wait)
	eventually(t, "ssh to end by itself", func() bool { return m.eachLink(func(*link) {}) == 0 })
}

func TestARemoteTurnOutlivesItsDaemon(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, forever("so far"), calls(write("f", "x")), say("done"))
	_, wait := m.printing("go")
	m.far.rawRequest(1)
	m.far.kill()
	result := m.near.exits(4, wait)
	equal(t, "answer", result.Stdout, "done\n")
	has(t, result.Stderr, "  luc --remote box -p -r ")
}

func TestARemoteEditorSeesOneConnection(t *testing.T) {
	t.Parallel()
	answer, release := held("so far")
	m := twoMachines(t, answer)
	p := m.editor("box").open("auto")
	waiting := p.send("turn/wait", on(obj{"turn_id": p.start("go")}))
	p.event("message.delta")
	m.cut()
	p.event("message.discarded")
	equal(t, "the text again", p.event("message.delta").Get("data.text").Str, "so far")
	p.sendRaw(tunnel.End + "\n")
	p.call("session/get", on(nil))
	must(t, p.out.Close())
	release()
	equal(t, "answer after the end of the input", p.response(waiting).Get("result.text").Str, "so far")
	p.wantNoGap(0)
}

func TestAStreamSaysWhenItIsLostAndBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, forever("so far"))
	w.luc(0, "-p", "-n", "s", "--detach", "go")
	c, err := sdk.Dial(t.Context(), w.Options())
	must(t, err)
	defer c.Close()
	stream, err := c.Attach(t.Context(), "s", 0)
	must(t, err)
	defer stream.Close()
	var news []string
	stream.Lost = func() { news = append(news, "lost") }
	stream.Reconnected = func(context.Context) error { news = append(news, "back"); return nil }
	kill := sync.OnceFunc(w.kill)
	for event, err := range stream.Events(t.Context()) {
		must(t, err)
		if event.Type == (api.MessageDelta{}).EventType() {
			kill()
		}
		if event.Type == (api.TurnEnded{}).EventType() {
			break
		}
	}
	same(t, "news", news, "lost", "back")
}

func TestRemoteCommandsActOnTheRightMachine(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, calls(bash("touch ran")), say("done"))
	equal(t, "status", m.luc(0, "daemon", "status").Stdout, "not running\n")
	has(t, m.luc(0, "daemon", "start").Stdout, "pid "+m.far.json("daemon", "status").Get("pid").Raw)

	m.luc(0, "-p", "-n", "s", "--detach", "--approvals", "wait", "go")
	m.luc(0, "approve", m.far.socket().attach().event("approval.requested").Get("data.approval_id").Str)
	has(t, m.luc(0, "tail", "s", "--until-idle").Stdout, "done")
	equal(t, "the command's file", m.far.file("ran"), "")

	export := m.luc(0, "sessions", "export", "s").Stdout
	m.near.put("s.jsonl", export)
	m.near.put("cut.jsonl", export[:len(export)/2])
	has(t, m.far.luc(0, "sessions", "show", strings.TrimSpace(m.luc(0, "sessions", "import", "s.jsonl").Stdout)).Stdout, "done")
	has(t, m.luc(2, "sessions", "import", "cut.jsonl").Stderr, "nothing was imported")
	has(t, m.luc(2, "sessions", "export", "nobody").Stderr, "nobody")
	has(t, m.luc(0, "sessions", "export", "s", "--format", "markdown").Stdout, "# ")

	m.far.put(m.far.json("memory", "list").Get("dir").Str+"/MEMORY.md", "noted far away")
	equal(t, "memory", m.luc(0, "memory", "show").Stdout, "noted far away\n")
	equal(t, "log", m.luc(0, "daemon", "logs", "-n", "1").Stdout, m.far.luc(0, "daemon", "logs", "-n", "1").Stdout)
	m.luc(0, "mcp", "add", "files", "--", "serve", "-p", "80")
	has(t, m.far.luc(0, "mcp", "list").Stdout, "serve -p 80")

	m.near.put("planner/f", "")
	for _, args := range []string{
		"-p --add-dir planner go", "-p --settings s.json go", "inspect --plugin-dir ./planner", "mcp list --mcp-config m.json", "pkg install planner",
		"pkg validate planner", "plugin install ./lint", "plugin marketplace add ../m", "sessions move s .",
	} {
		has(t, m.luc(2, strings.Fields(args)...).Stderr, "absolute path on that machine")
	}
	has(t, m.luc(0, "config", "explain", "--add-dir", m.near.Repo, "Read(x)").Stderr, "taken from box, not from this machine")
	for _, flag := range []string{"--add-dir", "--settings", "--plugin-dir", "--mcp-config"} {
		has(t, m.luc(2, "-p", flag, "/no/such", "go").Stderr, "/no/such")
	}
	for _, args := range []string{"demo", "daemon run", "memory edit", "pkg pack planner"} {
		has(t, m.luc(2, strings.Fields(args)...).Stderr, "works only on the machine where it is typed")
	}
	has(t, m.luc(2, "-p", "--no-daemon", "go").Stderr, "give one")

	equal(t, "stop", m.luc(0, "daemon", "stop").Stdout, "stopped\n")
	equal(t, "running", m.far.json("daemon", "status").Get("running").Bool(), false)
}

func TestARemoteFollowerDoesNotStartAStoppedDaemon(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, say("one"), say("two"))
	m.far.auto("first")
	cmd := m.near.Command("tail", "s", "--remote", "box")
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	printed := bufio.NewScanner(out)
	await := func(text string) {
		found := make(chan bool, 1)
		go func() {
			for printed.Scan() && !strings.Contains(printed.Text(), text) { //nolint:revive // reading is all
			}
			found <- strings.Contains(printed.Text(), text)
		}()
		equal(t, text, receive(t, found, text), true)
	}
	await("one")
	m.far.luc(0, "daemon", "stop")
	await("the daemon was stopped")
	equal(t, "running", m.far.json("daemon", "status").Get("running").Bool(), false)
	m.far.luc(0, "-p", "-c", "second")
	await("two")
}
