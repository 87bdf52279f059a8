package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestASuspendedDaemonIsNamedByEveryCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"))
	w.luc(0, "daemon", "start")
	pid := int(w.json("daemon", "status").Get("pid").Int())
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	var waits []func() rig.Result
	for _, args := range [][]string{{"daemon", "status"}, {"daemon", "stop"}, {"daemon", "start"}, {"sessions", "list"}, {"-p", "hello"}} {
		waits = append(waits, rig.Start(w.Command(args...)))
	}
	for _, wait := range waits {
		has(t, w.exits(1, wait).Stderr, "is suspended", fmt.Sprintf("`kill -CONT %d`", pid))
	}
	must(t, syscall.Kill(pid, syscall.SIGCONT))
	w.auto("hello")
}

// Which of the exit and the deadline the daemon notices first is chance, so a
// fault shows in some runs only. A test of adapters/system/proc forces the order.
func TestWhatFinishedWhileTheDaemonWasSuspendedHasItsOwnResult(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"bash", "hook", "plain", "structured"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			suspendPastATimeout(t, kind)
		})
	}
}

func suspendPastATimeout(t *testing.T, kind string) {
	const limit = 3 * time.Second
	// The program says that it runs, and finishes when the test lets it.
	const program = `touch up; until [ -e go ]; do sleep 0.02; done; `
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		switch last := c.Messages[len(c.Messages)-1]; {
		case last.Role == "tool":
			return say(last.Text)
		case last.Text == "hook":
			return calls(read("hook.sh"))
		case last.Text == "bash":
			return calls(scripted.Tool("Bash", obj{"command": program + "echo its own result", "timeout": limit.Milliseconds()}))
		default:
			return calls(scripted.Tool(last.Text, nil))
		}
	})
	w.put("hook.sh", program+"echo its own result >&2; exit 2")
	w.put("structured.sh", program+`echo '{"type":"result","result":{"content":"its own result"}}'; echo '{"type":"done"}'`)
	w.put(filepath.Join(w.Home, ".claude/settings.json"), `{"hooks":{"PreToolUse":[{"matcher":"Read","hooks":[{"type":"command","command":"sh hook.sh","timeout":3}]}]}}`)
	w.put(filepath.Join(w.Home, "tools/plain.yaml"), "name: plain\ndescription: d\ntimeout_seconds: 3\ninput_schema: {type: object}\ncommand: '"+program+"echo its own result'\n")
	w.put(filepath.Join(w.Home, "tools/structured.yaml"),
		"schema: luc.tool/v1\nname: structured\ndescription: d\ntimeout_seconds: 3\ninput_schema: {type: object}\ncommand: sh structured.sh\nruntime: {capabilities: [structured_io]}\n")
	w.luc(0, "daemon", "start")
	pid := int(w.json("daemon", "status").Get("pid").Int())

	wait := rig.Start(w.Command("-p", "--permission-mode", "auto", kind))
	eventually(t, "the program to run", func() bool { return w.file("up") == "" })
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	must(t, os.WriteFile(w.path("go"), nil, 0o600))
	time.Sleep(limit + 200*time.Millisecond) // the suspension itself
	must(t, syscall.Kill(pid, syscall.SIGCONT))
	has(t, w.exits(0, wait).Stdout, "its own result")
}
