package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
)

// bystander starts a process outside and returns scripts that reach for it.
func (f *fixture) bystander() (signal, inspect string) {
	cmd := exec.Command("sleep", "300")
	cmd.Env = []string{"SECRET=hunter2"}
	check(cmd.Start())
	f.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return fmt.Sprint("kill -0 ", cmd.Process.Pid), fmt.Sprintf("cat /proc/%d/environ", cmd.Process.Pid)
}

// stops wants scripts to work outside and fail inside.
func (f *fixture) stops(scripts ...string) {
	f.t.Helper()
	for _, script := range scripts {
		f.outside(script)
		f.fails(script)
	}
}

func (f *fixture) stopsCallsOut() {
	f.t.Helper()
	f.stops(f.listen("tcp", "127.0.0.1:0"), f.listen("unix", "@luc-"+rand.Text()),
		f.listen("unix", f.home+"/sock"), f.listen("unix", f.state+"/sock"), f.listen("unix", f.work+"/sock"))
}

func TestNothingOutsideCanBeReached(t *testing.T) {
	t.Parallel()
	need(t, "perl")
	for name, landlockABI := range map[string]int{"with Landlock": confine.LandlockABI(), "without": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := confined(t)
			f.sandbox.landlockABI = landlockABI
			f.stopsCallsOut()
			f.stops(f.bystander())
			f.fails("cat /proc/1/environ", "cat /proc/$PPID/environ", "ls /proc/$PPID/root/", "ls /proc/1/root/")
		})
	}
}

func TestLateSocketsAndPipesCannotBeReached(t *testing.T) {
	t.Parallel()
	need(t, "perl")
	f := confined(t)
	if f.sandbox.landlockABI < confine.ABISockets {
		t.Skip("needs Landlock ABI 9")
	}
	f.outside("mkfifo go ~/pipe")
	process, _ := f.begin("echo; read <go; " + dial(f.home+"/late"))
	f.outside(f.listen("unix", f.home+"/late") + " && echo >go")
	if exit := must(process.Wait(t.Context())); exit.Code != 1 {
		t.Errorf("the call ended with %+v", exit)
	}
	f.stops("true <>~/pipe")
}

func TestASessionSharesItsLoopback(t *testing.T) {
	t.Parallel()
	need(t, "perl")
	f := confined(t)
	server, port := f.begin(`exec perl -MIO::Socket -e '$|=1; $u = IO::Socket::UNIX->new(Local => "/tmp/sock", Listen => 5) or die;
		$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 5) or die; print $s->sockport; sleep 300'`)
	call := "true </dev/tcp/127.0.0.1/" + port
	f.works(call + " && " + dial("/tmp/sock"))
	other := *f
	other.owner.Session = "other"
	other.fails(call)

	f.works(fmt.Sprint("kill -- -", server.PID()))
	if exit := must(server.Wait(t.Context())); exit.Signal != "SIGTERM" {
		t.Errorf("the server ended with %+v", exit)
	}
}

func TestConfinementCannotBeUndone(t *testing.T) {
	t.Parallel()
	need(t, "mount", "umount", "unshare", "mknod")
	f := confined(t)
	f.sandbox.landlockABI = 0 // Landlock would stop most of these by itself
	f.fails("umount ~/.ssh", "umount -l .luc", "mount -o remount,bind,rw ~/.ssh", "mkdir m; mount -t tmpfs none m", "unshare -U true",
		"mknod zero c 1 5", "test -w /proc/sys/kernel/core_pattern", "test -w /sys/kernel", "touch /dev/new", "chmod --reference=/dev/null /proc/self/fd/0")
	f.prints("echo $(ls /dev)", "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero")
	f.prints("echo x >/dev/null; echo y >/dev/stderr; cat <(echo z); true <>/dev/ptmx; touch /dev/shm/a", "y\nz")
	f.prints("echo $(ls /proc/self/fd)", "0 1 2 3")
	want := "0000000000000000"
	if os.Geteuid() == 0 {
		want = "000000000000000b" // chown, dac_override and fowner
	}
	f.prints("awk '/CapPrm|NoNewPrivs/ {print $2}' /proc/self/status", want+"\n1")
}

func (f *fixture) withoutNamespaces() *fixture {
	f.sandbox.tryFull = func() error { return errors.New("switched off") }
	return f
}

func TestWithoutASandboxNothingRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t).withoutNamespaces()
	status := f.sandbox.Status(false)
	_, err := f.processes().Start(f.bash("touch ran", nil))
	if status.Level != "" || len(status.Enforced) > 0 || !strings.Contains(status.Why, "switched off") || err == nil || !strings.Contains(err.Error(), status.Why) {
		t.Errorf("status %+v, error %v", status, err)
	}
}

func TestLandlockAlone(t *testing.T) {
	t.Parallel()
	need(t, "perl", "git")
	for _, landlockABI := range []int{confine.ABITruncate, confine.ABISignals, confine.ABISockets} {
		t.Run(fmt.Sprint("ABI ", landlockABI), func(t *testing.T) {
			t.Parallel()
			if confine.LandlockABI() < landlockABI {
				t.Skip("the kernel's Landlock is older")
			}
			f := newFixture(t).withoutNamespaces()
			f.sandbox.landlockABI, f.policy.AllowLandlock = landlockABI, true
			if status := f.sandbox.Status(true); status.Level != Landlock || status.Why == "" {
				t.Fatalf("%+v", status)
			}
			f.prints(`git init -q && git add -A && git commit -qm x && touch "$TMPDIR/a" && mkdir "$GOCACHE" && cat ~/notes 2>/dev/null`, "plain")
			f.fails("echo x >~/notes", "truncate -s0 ~/notes", "touch ~/new", "ln ~/.netrc hard", "cat ~/.ssh/id", "cat ~/.netrc", "cat ~/state/luc.db", "cat /proc/$PPID/environ")
			f.stopsCallsOut()
			signal, inspect := f.bystander()
			if f.stops(inspect); landlockABI >= confine.ABISignals {
				f.stops(signal)
			}
			f.outside("echo x >~/notes") // the same supervisor is not confined itself

			f.policy.Writable = []string{f.home}
			if _, err := f.processes().Start(f.bash("true", nil)); err == nil {
				t.Error("it ran with luc's state writable")
			}
		})
	}
}
