package e2e

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestAFailedShellCommandPrintsItsOutputAndFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const command = "/shell echo OUT$((6*7)); exit 7"
	result := w.luc(1, "-p", "-n", "s", "--permission-mode", "auto", command)
	has(t, result.Stdout, "OUT42")
	lacks(t, result.Stderr, "luc resume")
	has(t, w.luc(1, "wait", "s").Stdout, "OUT42")
	record := gjson.Parse(w.luc(1, "-p", "--permission-mode", "auto", "--output-format", "json", command).Stdout)
	has(t, record.Get("result").Str, "OUT42")
	equal(t, "is_error", record.Get("is_error").Bool(), true)

	term := w.terminal(80, 24)
	term.shows("Ask for something")
	term.say("!echo ONE; echo OUT$((6*7)); exit 7")
	lacks(t, term.shows("\nOUT42", "✗ "), "The turn has ended")
}
