package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func patchOf(lines ...string) scripted.Call {
	return scripted.Tool("apply_patch", obj{"input": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"})
}

func TestAPatchIsAppliedShownAndRewound(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(read("old")),
		calls(patchOf("*** Update File: a", "-one", "+1", "*** Add File: d/new", "+n", "*** Delete File: old",
			"*** Update File: from", "*** Move to: to")),
		calls(patchOf("*** Update File: a", "-1", "+uno", "*** Update File: to", "-moves")),
		say("done"))
	w.put("a", "one\n")
	w.put("old", "gone\n")
	w.put("from", "moved\n")
	files := func() []string {
		return []string{w.file("a"), w.file("d/new"), w.file("old"), w.file("from"), w.file("to")}
	}

	w.auto("go")
	same(t, "patched", files(), "1\n", "n\n", "(none)", "(none)", "moved\n")
	has(t, w.texts(4, "tool")[2], "no file was changed", w.path("to")+", hunk 1 (line 6 of the patch)", "1→moved")
	has(t, w.stored("s", "tool.finished")[1].Get("data.diff").Str, "-one\n+1\n", "--- "+w.path("from")+"\n+++ "+w.path("to"))
	has(t, w.luc(0, "trace", "s").Stdout, "apply_patch a, d/new, old, from, to")

	w.luc(0, "sessions", "rewind", "s", "1", "--files")
	same(t, "rewound", files(), "one\n", "(none)", "gone\n", "moved\n", "(none)")
}

func TestRulesCoverEveryPathOfAPatch(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(patchOf("*** Add File: free", "+x", "*** Add File: locked/a", "+x")),
		calls(patchOf("*** Update File: a", "*** Move to: locked/a")),
		calls(patchOf("*** Update File: private", "*** Move to: public")),
		calls(patchOf("*** Update File: .env", "-KEY=guess", "+KEY=other")),
		say("done"))
	w.configure("permission:\n  deny: ['Edit(locked/**)', 'Read(private)']\n  allow: ['Edit(.env)']\n")
	w.put("a", "a\n")
	w.put("private", "p\n")
	w.put(".env", "KEY=sesame\n")
	w.luc(0, "-p", "-n", "s", "--permission-mode", "accept-edits", "--approvals", "deny", "go")
	same(t, "statuses", field(w.stored("s", "tool.finished"), "data.status"), "denied", "denied", "denied", "error")
	same(t, "files", []string{w.file("free"), w.file("locked/a"), w.file("public"), w.file("a")}, "(none)", "(none)", "(none)", "a\n")
	lacks(t, string(w.rawRequest(5).Body), "sesame")
}

func TestHooksForEditAndWriteGuardAndFollowAPatch(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		calls(patchOf("*** Add File: free", "+x", "*** Update File: protected", "-p", "+q")),
		calls(patchOf("*** Add File: new", "+x", "*** Update File: a", "-a", "+b")),
		say("done"))
	w.put("protected", "p\n")
	w.put("a", "a\n")
	w.own("hook.py", `import json, os, sys
event: dict = json.load(sys.stdin)
path: str = event["tool_input"]["file_path"]
if event["hook_event_name"] == "PostToolUse":
    with open("formatted", "a") as log:
        log.write(f"{event['tool_name']} {os.path.basename(path)} {open(path).read()}")
elif path.endswith("/protected"):
    sys.stderr.write("that file is protected")
    sys.exit(2)
`)
	command := obj{"type": "command", "command": "python3 " + filepath.Join(w.Home, "hook.py"), "timeout": 50}
	group := []obj{{"matcher": "Edit|Write", "hooks": []obj{command}}}
	settings, err := json.Marshal(obj{"hooks": obj{"PreToolUse": group, "PostToolUse": group}})
	must(t, err)
	w.own("settings.json", string(settings))

	w.auto("go")
	has(t, w.texts(2, "tool")[0], "blocked", "that file is protected")
	same(t, "the blocked patch", []string{w.file("free"), w.file("protected")}, "(none)", "p\n")
	equal(t, "after the other", w.file("formatted"), "Write new x\nEdit a b\n")
}

func TestAKilledPatchIsWholeOrUndone(t *testing.T) {
	t.Parallel()
	const count = 200
	var sections []string
	for i := range count {
		sections = append(sections, fmt.Sprintf("*** Update File: f%d\n-old\n+new", i))
	}
	w := newWorld(t, say("ready"), calls(patchOf(sections...)), forever("never"), forever("never"))
	for i := range count {
		w.put(fmt.Sprint("f", i), "old\n")
	}
	w.luc(0, "-p", "-n", "s", "--permission-mode", "auto", "hello")
	w.luc(0, "send", "s", "--permission-mode", "auto", "go")
	eventually(t, "the first write", func() bool { return w.file("f0") == "new\n" })
	w.kill()
	t.Logf("at the kill, the last file held %q", w.file(fmt.Sprint("f", count-1)))
	w.luc(0, "sessions", "list")
	eventually(t, "all files to be alike", func() bool {
		for i := range count {
			if w.file(fmt.Sprint("f", i)) != w.file("f0") {
				return false
			}
		}
		return true
	})
}

func TestGoplsFindsWhatAPatchBroke(t *testing.T) {
	w := goplsWorld(t,
		lspOn("symbols", "price/price.go"),
		patchOf("*** Update File: price/price.go", "-func Total(net int) int { return net * 2 }",
			"+func Sum(net int) int { return net * 2 }",
			"*** Add File: fresh/fresh.go", "+package fresh", "+", "+var _ = unknown"))
	got := w.lspResults("auto")[1]
	equal(t, "in another file", strings.Count(got, "undefined: price.Total"), 1)
	equal(t, "in the new file", strings.Count(got, "fresh/fresh.go:3:9: undefined: unknown"), 1)
	lacks(t, got, `"old" (untyped`)
}
