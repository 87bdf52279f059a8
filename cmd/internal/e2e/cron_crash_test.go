package e2e

import (
	"strings"
	"testing"
)

func TestTheListSaysThatARunDidNotComplete(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"), reply{Status: 400, Body: "no such model"}, forever("half"))
	w.storeKey("anthropic")
	w.luc(0, "cron", "add", "job", farOff(), "go")
	for _, code := range []int{0, 1} {
		w.luc(code, "wait", strings.TrimSpace(w.luc(0, "cron", "run", "job").Stdout))
	}
	w.luc(0, "cron", "run", "job")
	w.rawRequest(3)
	w.kill()
	same(t, "statuses", field(w.json("cron", "list").Get("0.runs").Array(), "status"), "interrupted", "failed", "completed")
	has(t, w.luc(0, "cron", "list").Stdout, "(interrupted", "(failed: ")
}

// The file is put back as it was while the run started, as a crash would leave it.
func TestARunThatACrashCutOffAtItsStartHappensOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"))
	w.storeKey("anthropic")
	w.luc(0, "cron", "add", "job", farOff(), "go")
	w.luc(0, "daemon", "stop")
	const at = `"2026-01-01T00:00:00Z"`
	starting := strings.Replace(w.file(w.schedulesFile()), `"since"`, `"starting": `+at+`, "runs": [{"at": `+at+`}], "since"`, 1)
	var ids []string
	for range 2 { // before its session was made, and after
		w.put(w.schedulesFile(), starting)
		id := ""
		eventually(t, "the run's record", func() bool {
			id = w.json("cron", "list").Get("0.runs.0.session_id").Str
			return id != ""
		})
		has(t, w.luc(0, "wait", id).Stdout, "done")
		ids = append(ids, id)
		w.kill()
	}
	equal(t, "session", ids[1], ids[0])
	equal(t, "requests", w.requestCount(), 1)
}
