package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// echoingWorld's model runs the prompt as a command, and answers with the result.
func echoingWorld(t *testing.T) *world {
	return scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		c, _ := r.Parse()
		last := c.Messages[len(c.Messages)-1]
		if last.Role == "tool" {
			return say("result: " + last.Text)
		}
		return calls(bash(last.Text))
	})
}

// under returns a luc command that the shell text starts, as "$@".
func (w *world) under(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", script, "sh", w.Luc}, args)...)
	cmd.Dir = w.Repo
	cmd.Env = w.Env
	return cmd
}

func (w *world) runUnder(script string, args ...string) rig.Result {
	w.t.Helper()
	return w.exits(0, rig.Start(w.under(script, args...)))
}

func autoPrompt(prompt string) []string { return []string{"-p", "--permission-mode", "auto", prompt} }

func TestCommandsAndHooksInheritFromTheirOwnClient(t *testing.T) {
	t.Parallel()
	const show = `echo $(nice; ulimit -Sn; ulimit -Hn; ulimit -t; nproc; ionice; env | grep -c TRAITS)`
	w := echoingWorld(t)
	w.put(filepath.Join(w.Home, ".claude/settings.json"), `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"nice >hook-nice"}]}]}}`)
	w.luc(0, "daemon", "start")
	for _, client := range []string{
		`ulimit -n 300; ulimit -Sn 200; ulimit -t 5000; exec nice -n 3 ionice -c 3 taskset -c "$(cut -d' ' -f39 /proc/self/stat)" "$@"`,
		`exec "$@"`,
		`ulimit -Sn 500; exec nice -n 1 "$@"`,
	} {
		direct := w.under(client)
		direct.Args = append(direct.Args[:4], "bash", "-c", show)
		want := rig.Start(direct)().Stdout
		equal(t, client, w.runUnder(client, autoPrompt(show)...).Stdout, "result: "+want)
		equal(t, "the hook's priority", strings.TrimSpace(w.file("hook-nice")), strings.Fields(want)[0])
	}
}

func TestAVariableThatIsNotUTF8ReachesCommandsUnchanged(t *testing.T) {
	t.Parallel()
	w := echoingWorld(t)
	has(t, w.with("PLACE=caf\xe9").luc(0, autoPrompt(`printf %s "$PLACE" | od -An -tx1`)...).Stdout, "63 61 66 e9")
}

// asOrdinaryUser returns the shell text that drops root, if the tests have it.
func (w *world) asOrdinaryUser() string {
	if os.Getuid() != 0 {
		return ""
	}
	if _, err := exec.LookPath("setpriv"); err != nil {
		w.t.Skip("dropping root needs setpriv")
	}
	const drop = "setpriv --reuid 65534 --regid 65534 --clear-groups "
	w.Luc = filepath.Join(w.Dir, "luc")
	w.Env = w.With("GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+w.Dir).Env // that user cannot write to the tests' folders
	must(w.t, exec.Command("cp", binary, w.Luc).Run())
	must(w.t, exec.Command("chown", "-R", "65534:65534", w.Dir).Run())
	w.t.Cleanup(func() {
		rig.Start(w.under("exec "+drop+`"$@"`, "daemon", "stop"))()
		_ = exec.Command("chown", "-R", "0:0", w.Dir).Run()
	})
	return drop
}

func TestADaemonThatIsWorseOffThanItsClientIsReplaced(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ first, show, told string }{
		"nice":   {"exec nice -n 5 ", "nice", "a lower priority"},
		"ulimit": {"ulimit -n 100; exec ", "ulimit -n", "a lower limit on open files"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := echoingWorld(t)
			user := w.asOrdinaryUser()
			first := test.first + user + `"$@"`
			plain := "exec " + user + `"$@"`
			want, err := exec.Command("sh", "-c", test.show).Output()
			must(t, err)

			w.runUnder(first, append(autoPrompt("sleep 600"), "--detach", "-n", "busy")...)
			has(t, w.runUnder(plain, "sessions", "list").Stderr, test.told, "it is busy")
			w.runUnder(first, "cancel", "busy")
			eventually(t, "the daemon to be replaced", func() bool { return w.runUnder(plain, "sessions", "list").Stderr == "" })
			equal(t, test.show, w.runUnder(plain, autoPrompt(test.show)...).Stdout, "result: "+string(want))
		})
	}
}

func TestADaemonThatTheUserStartedKeepsItsLimits(t *testing.T) {
	t.Parallel()
	w := echoingWorld(t)
	w.runUnder(`exec nice -n 5 "$@"`, "daemon", "start")
	pid := w.json("daemon", "status").Get("pid").Int()
	has(t, w.luc(0, "sessions", "list").Stderr, "a lower priority", "luc daemon stop")
	equal(t, "pid", w.json("daemon", "status").Get("pid").Int(), pid)
}

func TestAClientThatSeesOtherFilesIsRefused(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "-m", "true").Run() != nil {
		t.Skip("a mount namespace needs root")
	}
	w := echoingWorld(t)
	w.put("sub dir/file", "")
	w.put("../elsewhere/file", "")
	w.auto("true")
	inNamespace := func(code int, setUp string, args ...string) rig.Result {
		t.Helper()
		cmd := w.under(setUp+` && exec "$@"`, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		return w.exits(code, rig.Start(cmd))
	}
	covered := `mount -t tmpfs none "$PWD" && cd "$PWD"`
	for _, setUp := range []string{
		covered,
		`mount -t tmpfs none "sub dir"`,
		`mount --bind -o ro "$PWD" "$PWD" && cd "$PWD"`,
		`mount --bind ../elsewhere "$PWD" && cd "$PWD"`,
	} {
		has(t, inNamespace(1, setUp, autoPrompt("touch made")...).Stderr, "mount namespace", "LUC_HOME", w.Repo)
	}
	has(t, inNamespace(1, covered+" && cd ../elsewhere", "send", "s", "touch made").Stderr, "mount namespace")
	has(t, inNamespace(1, `mkdir ../jail && mount --rbind / ../jail && mount -o remount,bind,ro ../jail && set -- chroot ../jail "$@"`,
		"send", "s", "touch made").Stderr, "chroot")
	equal(t, "made", w.file("made"), "(none)")

	for i, setUp := range []string{"true", `mount -t tmpfs none ../elsewhere`, `mount --bind "$PWD" "$PWD"`} {
		inNamespace(0, setUp, autoPrompt(fmt.Sprint("touch made", i))...)
		equal(t, setUp, w.file(fmt.Sprint("made", i)), "")
	}
	has(t, inNamespace(0, covered, "daemon", "status").Stdout, "running as pid")
	has(t, inNamespace(0, covered, "daemon", "stop").Stdout, "stopped")
}
