package e2e

import (
	"bufio"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk/tunnel"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAKilledRemoteClientCancelsItsTurn(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			m := twoMachines(t, forever("working"))
			cmd, wait := m.printing("go")
			m.far.rawRequest(1)
			must(t, syscall.Kill(-cmd.Process.Pid, signal))
			m.near.exits(-1, wait)
			m.far.luc(130, "wait", "s")
			eventually(t, "ssh to end", func() bool { return m.eachLink(func(*link) {}) == 0 })
		})
	}
}

func TestARemoteClientThatIsKilledAfterADropCancelsItsTurn(t *testing.T) {
	t.Parallel()
	first, release := held("working")
	first.Calls = []scripted.Call{bash("true")}
	m := twoMachines(t, first, forever("AFTERWARDS"))
	cmd := m.near.Command("-p", "--remote", "box", "-n", "s", "--output-format", "events", "go")
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	printed := bufio.NewScanner(out)
	await := func(text string) {
		for !strings.Contains(printed.Text(), text) {
			if !printed.Scan() {
				t.Fatalf("luc has ended before it printed %s", text)
			}
		}
	}
	await("working")
	m.cut()
	release()
	await("AFTERWARDS")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	m.far.luc(130, "wait", "s")
}

func TestTheRelayGivesUpOnAClientThatStaysAway(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"the link drops", "the link falls silent"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, forever("working"))
			w.editor("editor").open("auto")
			cmd := w.Command("rpc", "--relay")
			in, err := cmd.StdinPipe()
			must(t, err)
			must(t, cmd.Start())
			t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
			start := obj{"jsonrpc": "2.0", "id": 1, "method": "turn/start", "params": on(obj{"prompt": "go", "cancel_on_disconnect": true})}
			hello, err := api.Encode(tunnel.Hello{LeaseMS: 3000})
			must(t, err)
			request, err := api.Encode(start)
			must(t, err)
			_, err = io.WriteString(in, string(hello)+"\n"+string(request)+"\n")
			must(t, err)
			w.rawRequest(1)
			if name == "the link drops" {
				must(t, in.Close())
			}
			w.luc(130, "wait", "s")
		})
	}
}

func TestSuggestedCommandsReachTheRemoteMachine(t *testing.T) {
	t.Parallel()
	m := twoMachines(t, calls(bash("touch ran\n  luc approve x")))
	m.luc(0, "-p", "-n", "s", "--detach", "--approvals", "wait", "go")
	id := m.far.socket().attach().event("approval.requested").Get("data.approval_id").Str
	for _, args := range []string{"approvals", "sessions show s"} {
		has(t, m.luc(0, strings.Fields(args)...).Stdout, "\n  luc --remote box approve "+id, "|   luc approve x")
	}
	has(t, m.luc(2, "memory", "show", "a/b").Stderr, "`luc --remote box memory list`")
	has(t, m.luc(2, "wait").Stderr, "`luc wait --help`")
}
