package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// hostOutside serves a word on the machine's loopback, and returns its address and a command that fetches it through the proxy.
func hostOutside(t *testing.T, word string) (address, fetch string) {
	needs(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, word) }))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://"), `curl -sS --noproxy "" -x "$HTTP_PROXY" ` + server.URL
}

func (p *peer) answerHost(address, decision string, more obj) {
	p.w.t.Helper()
	asked := p.event("approval.requested")
	equal(p.w.t, "the host", asked.Get("data.host").Str, address)
	more["approval_id"] = asked.Get("data.approval_id").Str
	more["decision"] = decision
	p.call("approval/answer", more)
}

func TestAYesToAHostHoldsForOneCommandAndPortUnlessRemembered(t *testing.T) {
	t.Parallel()
	first, fetchFirst := hostOutside(t, "FIRST")
	second, fetchSecond := hostOutside(t, "SECOND")
	w := newWorld(t, calls(bash(fetchFirst+" & "+fetchFirst+"; wait; "+fetchSecond)), calls(bash(fetchFirst)), calls(bash(fetchFirst)), say("done"),
		calls(bash(fetchSecond)), say("done"), calls(bash(fetchFirst)), say("done"))
	w.needSandbox()
	p := w.client("c").open("sandboxed")
	turn := p.start("go")
	p.answerHost(first, "allow", obj{})
	p.answerHost(second, "deny", obj{"reason": "NOT THERE"})
	p.answerHost(first, "allow", obj{"remember": "session"})
	p.wait(turn)
	results := w.texts(4, "tool")
	has(t, results[0], "FIRST\nFIRST", "NOT THERE")
	lacks(t, results[0], "SECOND")
	has(t, results[2], "FIRST")
	equal(t, "questions", len(p.events("approval.requested")), 3)

	has(t, w.luc(4, "-p", "-r", "s", "alone").Stderr, "WebFetch(domain:"+second+")")
	w.configure("sandbox: {allowed_hosts: ['" + first + "']}")
	w.luc(0, "-p", "--permission-mode", "sandboxed", "--disallowed-tools", "WebFetch(domain:127.0.0.1)", "--", "denied")
	has(t, w.texts(8, "tool")[0], "it is denied")
}

func TestAJobAsksForAHostAfterItsTurnAndTheQuestionEndsWithIt(t *testing.T) {
	t.Parallel()
	address, fetch := hostOutside(t, "WORD")
	job := scripted.Tool("Bash", obj{"command": "until test -e go; do sleep 0.01; done; " + fetch, "run_in_background": true})
	w := newWorld(t, calls(job), say("started"), say("noted"))
	w.needSandbox()
	p := w.client("c").open("sandboxed")
	p.wait(p.start("go"))
	for _, changed := range p.events("files.changed") {
		lacks(t, changed.Raw, ".mcp.json")
	}
	w.put("go", "")
	equal(t, "the host", p.event("approval.requested").Get("data.host").Str, address)
	has(t, w.luc(0, "sessions", "list").Stdout, "idle", "s     waiting")
	w.luc(0, "tasks", "stop", "s", w.json("tasks", "list", "s").Get("0.id").Str)
	equal(t, "who answered", p.event("approval.resolved").Get("data.by").Str, "harness")
}

func TestTheQuestionAboutAHostOutlastsTheDaemon(t *testing.T) {
	for name, end := range map[string]func(*world){"kill": (*world).kill, "stop": func(w *world) { w.luc(0, "daemon", "stop") }} {
		t.Run(name, func(t *testing.T) {
			address, fetch := hostOutside(t, "WORD")
			w := castWorld(t, cast{"task": {calls(bash(fetch)), calls(bash(fetch)), say("done")}}).project()
			w.needSandbox()
			w.luc(0, "start", "--permission-mode", "sandboxed", "task")
			eventually(t, "the question", func() bool { return strings.Contains(w.task("task").Get("waiting.what").Str, address) })
			waiting := w.task("task").Get("waiting").Raw
			end(w)
			equal(t, "what waits", w.task("task").Get("waiting").Raw, waiting)
			w.luc(0, "approve", "task")
			w.luc(0, "wait", "task")
			has(t, w.texts(3, "tool")[1], "WORD")
		})
	}
}
