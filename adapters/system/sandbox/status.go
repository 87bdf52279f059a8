package sandbox

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/engine/tool"
)

// The levels of the sandbox.
const (
	Namespaces  = "namespaces"
	Landlock    = "landlock"
	SandboxExec = "sandbox-exec"
)

// Status says what the sandbox does on this machine.
type Status struct {
	// Level is empty if there is no sandbox.
	Level                 string
	Enforced, NotEnforced []string
	// Why gives the reason and the fix if there is no sandbox, or only the weaker level.
	Why string
}

// Status reports the level that commands get. The first call tries it out.
func (s *Sandbox) Status(allowLandlock bool) Status {
	var status Status
	status.Level, status.Why = s.level(allowLandlock)
	status.Enforced, status.NotEnforced = guarantees(status.Level, s.landlockABI)
	return status
}

func fullLevel() string {
	if runtime.GOOS == "darwin" {
		return SandboxExec
	}
	return Namespaces
}

// level returns the best level that works and is allowed, or "". why is as in Status.
func (s *Sandbox) level(allowLandlock bool) (level, why string) {
	err := s.tryFull()
	if err == nil {
		return fullLevel(), ""
	}
	if fullLevel() == SandboxExec {
		return "", fmt.Sprintf("sandbox-exec does not work here (%v). It cannot run inside another sandbox, so start luc outside any.", err)
	}
	why = fmt.Sprintf("Namespaces cannot be used here (%v). %s", err, namespaceFix(os.ReadFile))
	err = s.tryLandlock()
	switch {
	case err != nil:
		return "", fmt.Sprintf("%s Nor can Landlock (%v).", why, err)
	case !allowLandlock:
		return "", why + " Landlock, a weaker level, works here if you opt into it with the setting sandbox.allow_landlock."
	}
	return Landlock, why
}

// try runs a command that must fail to write to a folder of the user's, and
// succeed in its temporary folder.
func (s *Sandbox) try(level string) error {
	if level == Landlock && s.landlockABI < confine.ABITruncate {
		return fmt.Errorf("it needs ABI %d, from Linux 6.2, and this kernel offers %d", confine.ABITruncate, s.landlockABI)
	}
	const otherSession = "sandbox trial, outside"
	const limit = 10 * time.Second
	owner := proc.Owner{Session: "sandbox trial"}
	defer s.EndSession(owner.Session)
	defer s.EndSession(otherSession)
	outside, err := s.tempDirs.of(otherSession)
	if err != nil {
		return err
	}
	var output strings.Builder
	trial := starter{sandbox: s, owner: owner, policy: Policy{Readable: []string{outside}}}
	process, err := trial.startAt(level, tool.Command{
		Path: "/bin/sh", Args: []string{"sh", "-c", `true >"$TMPDIR/a" && ! true >"$0/a"`, outside}, Dir: "/", Output: &output,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	exit, err := process.Wait(ctx)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("a trial command ended with code %d and said %q", exit.Code, strings.TrimSpace(output.String()))
	}
	return err
}

// namespaceFix tells the user how to allow namespaces, going by the kernel's settings.
func namespaceFix(readFile func(string) ([]byte, error)) string {
	for _, known := range []struct{ setting, value, fix string }{
		{"kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor restricts them: give luc a profile with the rule `userns,`, " +
			"or set the sysctl kernel.apparmor_restrict_unprivileged_userns to 0."},
		{"kernel/unprivileged_userns_clone", "0", "Set the sysctl kernel.unprivileged_userns_clone to 1."},
		{"user/max_user_namespaces", "0", "Raise the sysctl user.max_user_namespaces."},
	} {
		if value, _ := readFile("/proc/sys/" + known.setting); strings.TrimSpace(string(value)) == known.value {
			return known.fix
		}
	}
	return "They need Linux 5.12 or later and, in a container, leave to make user namespaces and to mount /proc."
}
