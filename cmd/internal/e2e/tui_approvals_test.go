package e2e

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAWiderRuleCanBeEditedAndRemembered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("mkdir one")), calls(bash("mkdir -p two")), calls(bash("mkdir three")), say("OVER"))
	term := w.terminal(80, 24, "-n", "s", "go")
	term.shows("r remember the wider rule Bash(mkdir:*)")
	term.press("r")
	term.shows("» Bash(mkdir:*)")
	term.press("BSpace", "Down", "Enter")
	term.until("the refusal, and the rule as it was typed", func(text string) bool {
		return strings.Count(text, "Bash(mkdir:*") > 1 && strings.Contains(text, "enter allows")
	})
	equal(t, "answers", len(w.stored("s", "approval.resolved")), 0)
	term.press("BSpace", "BSpace")
	term.say(" -p:*)")
	term.shows("Bash mkdir -p two", "mkdir three", "y allow")
	resolved := w.stored("s", "approval.resolved")
	same(t, "rules", field(resolved, "data.rules"), `["Bash(mkdir -p:*)"]`)
	same(t, "scopes", field(resolved, "data.remember"), "session")
	equal(t, "the folder that the rule allows", exists(w.path("two")), true)
	equal(t, "the folder that it does not", exists(w.path("three")), false)
}

func TestEditsThatWaitAreJudgedAgain(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"e", "BTab"} {
		t.Run(key, func(t *testing.T) {
			w := newWorld(t, calls(write("a", "A"), write("b", "B"), write("c", "C")), calls(write("d", "D")), calls(bash("rm a")))
			term := w.terminal(80, 24, "go")
			term.shows("2 others waiting", "e allow all edits in this session")
			term.press(key)
			term.shows("Bash needs approval", "y allow", "· accept-edits ·")
			lacks(t, term.visible(), "waiting)", "allow all edits", "wider rule")
			equal(t, "files", w.file("a")+w.file("b")+w.file("c")+w.file("d"), "ABCD")
		})
	}
}

func TestApprovingAPlanChoosesTheNextMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("ExitPlanMode", obj{"plan": "# THE PLAN"})), calls(write("a", "A")), say("OVER"))
	term := w.terminal(80, 24, "--permission-mode", "plan", "go")
	before, _, _ := strings.Cut(term.shows("THE PLAN", "go on in accept-edits"), " allow, and go on in accept-edits")
	term.press(before[len(before)-1:])
	term.shows("OVER", "· accept-edits ·")
	equal(t, "file", w.file("a"), "A")
}

func TestAnApprovalSaysWhereAndHowACommandRuns(t *testing.T) {
	t.Parallel()
	job := scripted.Tool("Bash", obj{"command": "sh", "cwd": "sub", "pty": true, "keep_running": true})
	w := newWorld(t, calls(job), calls(scripted.Tool("TaskInput", obj{"task_id": "job-1", "text": "rm one\nrm two"})))
	w.put("sub/one", "")
	term := w.terminal(80, 24, "go")
	term.shows("Runs in the folder sub", "Runs in a terminal", "Keeps running after the turn", "y allow")
	term.press("y")
	lacks(t, term.shows("TaskInput needs approval", "Types into job-1:", "rm one ↵", "rm two"), "rm two ↵")
}
