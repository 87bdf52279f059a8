package analysis

import (
	"os/exec"
	"testing"
)

// A guarded file is left out of a search only if the shell gives the program its exact name.
func TestSingleQuoteKeepsEveryNameInTheCLocale(t *testing.T) {
	for _, shell := range []string{"sh", "bash"} {
		if _, err := exec.LookPath(shell); err != nil {
			t.Skip(shell + " is not installed")
		}
		for _, name := range []string{"", "it's $HOME", "no\u00a0break", "two\nlines", "caf\xe9"} {
			cmd := exec.CommandContext(t.Context(), shell, "-c", "printf %s "+SingleQuote(name))
			cmd.Env = []string{"LC_ALL=C"}
			got, err := cmd.Output()
			if err != nil || string(got) != name {
				t.Errorf("%s read %q as %q (%v)", shell, name, got, err)
			}
		}
	}
}
