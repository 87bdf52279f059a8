package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// farOff returns an expression that is not due while a test runs.
func farOff() string { return "30 9 1 " + time.Now().AddDate(0, 6, 0).Format("Jan") + " *" }

func (w *world) schedulesFile() string { return filepath.Join(w.Home, "state/schedules.json") }

func TestAScheduleRunsWithItsOptionsAndOnlyStoredCredentials(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch allowed"), bash("mkdir denied"), bash("env")), say("all done")).with("TZ=Asia/Tokyo", "ONLY_IN_THE_SHELL=1")
	add := []string{"cron", "add", "job", farOff(), "tidy \x1b[2Jup", "--allowedTools", "Bash(touch:*),Bash(env)", "--max-turns", "5"}
	has(t, w.luc(2, add...).Stderr, "luc auth set")
	w.storeKey("anthropic")
	has(t, w.luc(0, add...).Stdout, "added job", "-01 09:30 (Asia/Tokyo)")
	has(t, w.luc(2, add...).Stderr, "already")

	id := strings.TrimSpace(w.luc(0, "cron", "run", "job").Stdout)
	has(t, w.luc(4, "wait", id).Stdout, "all done")
	equal(t, "key", w.rawRequest(1).Header.Get("X-Api-Key"), storedKey)
	has(t, string(w.rawRequest(2).Body), "PATH=")
	lacks(t, string(w.rawRequest(2).Body), "ONLY_IN_THE_SHELL")
	equal(t, "allowed", w.file("allowed"), "")
	if _, err := os.Stat(w.path("denied")); err == nil {
		t.Error("a call that needs an approval ran")
	}
	equal(t, "origin", w.json("sessions", "show", id).Get("origin").String(), "schedule")
	same(t, "listed with --all", field(w.json("sessions", "list", "--all").Array(), "id"), id)
	same(t, "listed", field(w.json("sessions", "list").Array(), "id"))

	w.kill()
	list := w.luc(0, "cron", "list").Stdout
	has(t, list, "job  "+farOff(), "-01 09:30\n", w.Repo, id)
	lacks(t, list, "\x1b")
	equal(t, "max_turns", w.json("cron", "list").Get("0.max_turns").Int(), 5)
	has(t, w.luc(0, "cron", "rm", "job").Stdout, "removed job")
	equal(t, "left", w.luc(0, "cron", "list", "--json").Stdout, "[]\n")
}

func TestMissedRunsStartOnceAndDoNotOverlap(t *testing.T) {
	t.Parallel()
	answer, release := held("caught up")
	w := scriptedWorld(t, scripted.Chat, scripted.Sequence(answer))
	w.storeKey("openai")
	add := w.Command("cron", "add", "job", farOff(), "-m", "openai/gpt-4.1")
	add.Stdin = strings.NewReader("\ufeffa piped prompt")
	w.exits(0, rig.Start(add))
	w.luc(0, "daemon", "stop")
	w.put(w.schedulesFile(), regexp.MustCompile(`"since": "[^"]*"`).ReplaceAllString(w.file(w.schedulesFile()), `"since": "2020-01-01T00:00:00Z"`))

	w.keyless().luc(0, "daemon", "start")
	has(t, strings.Join(w.texts(1, "user"), "\n"), "a piped prompt")
	var id string
	eventually(t, "the run's record", func() bool {
		id = w.json("cron", "list").Get("0.runs.0.session_id").String()
		return id != ""
	})
	has(t, w.luc(1, "cron", "run", "job").Stderr, id+", was not over")
	release()
	has(t, w.luc(0, "wait", id).Stdout, "caught up")
	has(t, w.luc(0, "cron", "list").Stdout, "skipped")
	w.kill()
	same(t, "runs", field(w.json("cron", "list").Get("0.runs").Array(), "session_id"), "", id)
}

func TestCronRefusesBadInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.storeKey("anthropic")
	for want, args := range map[string][]string{
		"never fires":     {"add", "a", "0 0 31 4 *", "go"},
		"usage":           {"add", "a", "0", "9", "*", "*", "*", "go"},
		"no time zone":    {"add", "a", "@daily", "go", "--time-zone", "Berlin"},
		"prompt is empty": {"add", "a", "@daily"},
		"unknown flag":    {"add", "a", "@daily", "go", "--trust"},
		`no schedule "a"`: {"run", "a"},
		`no schedule "b"`: {"rm", "b"},
	} {
		has(t, w.luc(2, append([]string{"cron"}, args...)...).Stderr, want)
	}
	w.put(w.schedulesFile(), "{")
	has(t, w.luc(2, "cron", "add", "a", "@daily", "go").Stderr, "schedules.json cannot be read")
	equal(t, "the damaged file", w.file(w.schedulesFile()), "{")
}

func TestTheModelNeedsApprovalToChangeSchedules(t *testing.T) {
	t.Parallel()
	tries := calls(
		scripted.Tool("CronCreate", obj{"name": "new", "cron": farOff(), "prompt": "go"}),
		scripted.Tool("RemoteTrigger", obj{"name": "old"}), scripted.Tool("CronDelete", obj{"name": "old"}), scripted.Tool("CronList", obj{}))
	w := newWorld(t, tries, say("ok"), tries, say("ok"), tries, say("ok"))
	w.storeKey("anthropic")
	w.luc(0, "cron", "add", "old", farOff(), "the old prompt")
	unasked := w.luc(4, "-p", "go", "--permission-mode", "accept-edits").Stderr
	has(t, unasked, "CronCreate", "RemoteTrigger", "CronDelete")
	lacks(t, unasked, "CronList")
	w.luc(0, "-p", "go", "--permission-mode", "plan", "--allowed-tools", "CronCreate,CronDelete,RemoteTrigger")
	has(t, string(w.rawRequest(4).Body), "the old prompt")
	same(t, "schedules with their runs", field(w.json("cron", "list").Array(), "[name,runs]"), `["old",[]]`)

	w.luc(4, "-p", "go", "--allowed-tools", "CronCreate,CronDelete")
	all := w.json("cron", "list").Array()
	same(t, "schedules and their directories", append(field(all, "name"), field(all, "cwd")...), "new", w.Repo)
	lacks(t, all[0].Get("permission_mode").String(), "auto")
}
