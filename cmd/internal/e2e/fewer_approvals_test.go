package e2e

import (
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func TestAnApprovalOffersARuleForItsLike(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("make one"), bash("make two"), bash("python3 x.py")), say("done"))
	p := w.client("c").open("default")
	turn := p.start("go")
	first := p.event("approval.requested").Get("data")
	same(t, "offered", field(first.Get("broader_rules").Array(), "@this"), "Bash(make:*)")
	answer := obj{"approval_id": first.Get("approval_id").Str, "decision": "allow", "remember": "session", "rules": []string{"Bash(make"}}
	has(t, p.fails(-32602, "approval/answer", answer), "closing bracket")
	answer["rules"] = []string{"Bash(make:*)"}
	p.call("approval/answer", answer)

	next := p.event("approval.requested").Get("data")
	same(t, "the next", []string{next.Get("input.command").Str, next.Get("broader_rules").Raw}, "python3 x.py", "")
	p.call("approval/answer", obj{"approval_id": next.Get("approval_id").Str, "decision": "deny"})
	p.wait(turn)
}

func TestAllowingAllEditsAnswersThoseThatWait(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("a", "a"), write("b", "b")), calls(write("c", "c")), say("done"))
	p := w.client("c").open("default")
	turn := p.start("go")
	first := p.event("approval.requested").Get("data")
	p.event("approval.requested")
	answer := obj{"approval_id": first.Get("approval_id").Str, "decision": "allow", "mode": "auto"}
	has(t, p.fails(-32602, "approval/answer", answer), "cannot switch")
	answer["mode"] = first.Get("modes.0").Str
	p.call("approval/answer", answer)
	p.wait(turn)
	same(t, "files", []string{w.file("a"), w.file("b"), w.file("c")}, "a", "b", "c")
	same(t, "who approved", field(w.stored("s", "approval.resolved"), "data.by"), "c", "the mode accept-edits")
}

func TestThePlansApprovalChoosesTheMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("ExitPlanMode", obj{"plan": "Touch it."})), calls(bash("touch it")), say("done"))
	p := w.client("c").open("plan")
	turn := p.start("go")
	request := p.event("approval.requested").Get("data")
	has(t, request.Get("modes").Raw, `"default","accept-edits"`, `"auto"`)
	p.call("approval/answer", obj{"approval_id": request.Get("approval_id").Str, "decision": "allow", "mode": "auto"})
	p.wait(turn)
	same(t, "file and mode", []string{w.file("it"), p.call("session/get", on(nil)).Get("permission_mode").Str}, "", "auto")
}
