package tunnel

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// Advice is pasted into an interactive shell, which expands more than a script does.
func TestAQuotedWordSurvivesAnInteractiveShell(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	script := "true\n" // This gives "!!" a command to repeat.
	want := ""
	for _, word := range []string{"", "plain", "a b", "a!!", "it's !!", `back\\slash\`, "$HOME `pwd` ~ *"} {
		script += `printf '<%s>' ` + Quote(word) + "\n"
		want += "<" + word + ">"
	}
	shell := exec.Command(bash, "--norc", "--noediting", "-i")
	shell.Env = []string{"HOME=" + t.TempDir()}
	shell.Stdin = strings.NewReader(script)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // The shell must leave the developer's terminal alone.
	got, err := shell.Output()
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
