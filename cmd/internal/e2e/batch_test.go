package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// tenCentsAReply is the setting under which each scripted reply costs that much.
const tenCentsAReply = "models: {scripted-model: {price: {input: 1000, output: 0, cache_read: 0, cache_write: 0}}}\n"

// inRepo returns tasks in the world's repository, whose ids are their prompts.
func inRepo(ids ...string) (tasks []obj) {
	for _, id := range ids {
		tasks = append(tasks, obj{"id": id, "prompt": id, "dir": "repo"})
	}
	return tasks
}

// batchFile writes the batch file beside the repository.
func (w *world) batchFile(tasks ...obj) {
	w.t.Helper()
	var text strings.Builder
	for _, task := range tasks {
		must(w.t, json.NewEncoder(&text).Encode(task))
	}
	w.put("../tasks.jsonl", text.String())
}

func batchArgs(command string, flags ...string) []string {
	return append([]string{command, "../tasks.jsonl", "--out", "../out", "--permission-mode", "auto"}, flags...)
}

func (w *world) batch(code int, flags ...string) rig.Result {
	w.t.Helper()
	return w.luc(code, batchArgs("batch", flags...)...)
}

// startBatch returns the running batch, and what waits for it.
func (w *world) startBatch(flags ...string) (*os.Process, func() rig.Result) {
	cmd := w.Command(batchArgs("batch", flags...)...)
	wait := rig.Start(cmd)
	w.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process, wait
}

func (w *world) resultOf(id string) gjson.Result {
	return gjson.Parse(w.file("../out/" + id + "/result.json"))
}
func (w *world) patchOf(id string) string { return w.file("../out/" + id + "/changes.patch") }

// afterPatch runs a script in a fresh clone at a task's base, to which its patch has been applied.
func (w *world) afterPatch(id, script string) string {
	w.t.Helper()
	return w.sh(fmt.Sprintf("git clone -q . ../check-%s; cd ../check-%[1]s; git checkout -q %s; git apply ../out/%[1]s/changes.patch; %[3]s",
		id, w.resultOf(id).Get("patch.base").Str, script))
}

func statesIn(report string) string {
	return strings.Join(field(gjson.Get(report, "tasks").Array(), "state"), " ")
}

// wantNowhere fails if a file below one of some folders holds a text.
func wantNowhere(t *testing.T, text string, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path)
				equal(t, path+" holds the secret", strings.Contains(string(content), text), false)
			}
			return err
		}))
	}
}

func TestABatchLeavesEachTasksWholeWork(t *testing.T) {
	const everything = `printf 'caf\xe9\n' >latin1; printf '\0\1' >src/b.txt; mv NOTES.txt notes.md; chmod 644 run; ln -sf src link; rm edited
		git -c user.name=t -c user.email=t@example.com commit -qam work; touch empty; mkdir build; echo o >build/out`
	w := castWorld(t, cast{
		"all":   {calls(bash(everything)), say("Did it all.")},
		"below": {calls(bash("ls; echo more >>b.txt"))},
		"side":  {calls(bash("cat side >copy"))},
		"clone": {calls(bash("cat side >copy"))},
		"fails": {calls(write("half", "done\n")), {Status: 400, Body: "no"}},
	}).project()
	w.sh("git worktree add -q -b side ../side; cd ../side; echo aside >side; git add side; git commit -qm side; cd ../repo; " +
		"git worktree remove ../side")
	before := w.treeState() + w.leftovers()
	w.batchFile(
		obj{"id": "all", "prompt": "all", "dir": "repo", "verify": "test -e empty"},
		obj{"id": "below", "prompt": "below", "dir": "repo/src"},
		obj{"id": "side", "prompt": "side", "dir": w.Repo, "ref": "side"},
		obj{"id": "clone", "prompt": "clone", "repo": "repo", "ref": "side"},
		obj{"id": "fails", "prompt": "fails", "dir": "repo"},
		obj{"id": "nowhere", "prompt": "nowhere", "repo": "missing"},
	)
	ran := w.batch(1)
	has(t, ran.Stdout, "Did it all.", "4 completed, 2 failed")
	has(t, ran.Stderr, "[6/6]", "uncommitted changes", "--retry")

	equal(t, "the result", w.resultOf("all").Get("[type,subtype,result,num_turns,task.id,patch.ignored,patch.missing]").Raw,
		`["result","success","Did it all.",2,"all",["build/out"]]`)
	equal(t, "the work", w.afterPatch("all", "cat latin1 src/b.txt notes.md empty; readlink link; test ! -x run; ls"),
		"caf\xe9\n\x00\x01notes\nsrc\nempty\nlatin1\nlink\nnotes.md\nrun\nsrc\n")
	equal(t, "in a subfolder", w.afterPatch("below", "cat src/b.txt edited"), "b\nmore\nold\n")
	equal(t, "at a ref", w.afterPatch("side", "cat copy"), "aside\n")
	equal(t, "in a clone", w.afterPatch("clone", "cat copy"), "aside\n")
	equal(t, "of a failure", w.afterPatch("fails", "cat half"), "done\n")
	has(t, w.resultOf("nowhere").Get("errors.0").Str, "git clone", "does not exist")

	equal(t, "the checkout", w.treeState()+w.leftovers(), before)
	equal(t, "clones", w.sh("ls ../out/.batch/clones"), "")
	cloned := w.task(w.resultOf("clone").Get("session_id").Str)
	has(t, w.luc(0, "diff", cloned.Get("id").Str).Stdout, "+aside")
	equal(t, "the group", w.json("compare", cloned.Get("group").Str).Get("#").Int(), 5)
	imported := strings.TrimSpace(w.luc(0, "sessions", "import", "../out/all/session.jsonl").Stdout)
	equal(t, "the session", w.stored(imported, "message.user")[0].Get("data.text").Str, "all")
}

func TestABatchSaysWhatAPatchLacks(t *testing.T) {
	w := castWorld(t, cast{
		"guarded": {calls(bash("echo ok >fine; ../../../../generate"))},
		"huge":    {calls(bash("echo ok >fine; head -c 3000 /dev/zero >huge"))},
	}).project()
	w.put("../generate", "#!/bin/sh\necho x >id_rsa.pem; echo "+scripted.Key+" >leak")
	w.configure("checkpoints: {max_file_bytes: 2000}\npermission: {deny: ['Read(*.pem)']}")
	w.batchFile(inRepo("guarded", "huge")...)
	equal(t, "states", statesIn(w.batch(1, "--json").Stdout), "partial partial")
	for id, missing := range map[string]string{"guarded": `["id_rsa.pem","leak"]`, "huge": `["huge"]`} {
		equal(t, id, w.resultOf(id).Get("patch.missing.#.path").Raw, missing)
		equal(t, id, w.afterPatch(id, "git status --short"), "?? fine\n")
	}
	equal(t, "the file is kept", len(w.file(w.resultOf("huge").Get("patch.worktree").Str+"/huge")), 3000)
	wantNowhere(t, scripted.Key, w.path("../out"))
}

func TestAPatchHoldsWhatNoCallIsChargedWith(t *testing.T) {
	w := castWorld(t, cast{"task": {
		calls(read("src/a.txt"), edit("src/a.txt", "15", "y")),
		calls(bash("sed -i.bak s/^2$/two/ src/a.txt; rm src/a.txt.bak; echo '[redacted]' >>made; mv NOTES.txt moved")),
		calls(read("src/a.txt"), edit("src/a.txt", "29", "x")),
	}}).project()
	w.batchFile(obj{"id": "dir", "prompt": "task", "dir": "repo"}, obj{"id": "repo", "prompt": "task", "repo": "repo"})
	w.configure("checkpoints: {enabled: false}\nworktree: {setup: echo first >made; touch untouched}")
	w.batch(0)
	for _, id := range []string{"dir", "repo"} {
		equal(t, "the work", w.afterPatch(id, "grep '[a-z]' src/a.txt; cat made moved; test ! -e untouched"),
			"two\ny\nx\nfirst\n[redacted]\nnotes\n")
	}
}

func TestAKeptWorktreesPatchHoldsAllThatCanBeSaved(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("mv NOTES.txt moved; head -c 3000 /dev/zero >huge"))}}).project()
	w.configure("checkpoints: {enabled: false, max_file_bytes: 2000}")
	w.batchFile(obj{"id": "task", "prompt": "task", "repo": "repo"})
	has(t, w.batch(1).Stdout, "not in the patch: huge")
	equal(t, "the work", w.afterPatch("task", "git status --short"), " D NOTES.txt\n?? moved\n")
	equal(t, "its clone is kept", w.sh("git -C "+w.resultOf("task").Get("patch.worktree").Str+" log --format=%s"), "first\n")
}

func TestAPatchHoldsWhatWasAppliedWhileTheBatchWasAway(t *testing.T) {
	last, release := held("done")
	w := castWorld(t, cast{"task": {calls(bash("echo more >>NOTES.txt")), last}}).project()
	w.batchFile(inRepo("task")...)
	process, wait := w.startBatch()
	w.rawRequest(2)
	must(t, process.Kill())
	w.exits(-1, wait)
	release()
	id := w.json("sessions", "list").Get("0.id").Str
	w.luc(0, "wait", id)
	w.luc(0, "apply", id)
	w.batch(0)
	equal(t, "the work", w.afterPatch("task", "cat NOTES.txt"), "notes\nmore\n")
	equal(t, "requests", w.requestCount(), 2)
}

func TestABatchRefusesBeforeAnythingStarts(t *testing.T) {
	w := castWorld(t, cast{}).project()
	w.sh("mkdir ../plain uncommitted; git init -q ../empty")
	w.batchFile(inRepo("ok", "../up", "OK")...)
	has(t, w.batch(2).Stderr, "line 2: id must", "line 3: line 1 has")
	w.batchFile(
		obj{"id": "a", "prompt": "p", "dir": "plain"}, obj{"id": "b", "prompt": "p", "dir": "gone"},
		obj{"id": "c", "prompt": "p", "dir": "empty"}, obj{"id": "d", "prompt": "p", "dir": "repo", "ref": "nope"},
		obj{"id": "e", "prompt": "p", "dir": "repo/uncommitted"},
	)
	has(t, w.batch(2).Stderr, "line 1: ", "git init", "line 2: there is no folder", "has no commit", `commit "nope"`, "commit that folder")
	equal(t, "it made the folder", exists(w.path("../out")), false)
	w.batchFile(inRepo("ok", "mine")...)
	w.put("../out/mine/thesis", "text")
	has(t, w.batch(2).Stderr, "line 2", "is in the way")
	has(t, w.batch(2, "--parallel", "0").Stderr, "from 1")
	has(t, w.luc(2, "batch", "../tasks.jsonl").Stderr, "--out")
	equal(t, "sessions", w.json("sessions", "list").Get("#").Int(), 0)
}

func TestABatchRunsAgainOnlyWhatIsUnfinished(t *testing.T) {
	w := castWorld(t, cast{"asks": {calls(bash("touch made"))}}).project()
	w.batchFile(inRepo("asks", "same", "changes", "removed")...)
	has(t, w.keyless().batch(1).Stdout, "4 failed")
	has(t, w.batch(4, "--permission-mode", "default").Stdout, "needed a person: Bash touch made")
	w.batch(4)
	equal(t, "requests", w.requestCount(), 5)

	w.batchFile(append(inRepo("asks", "same", "removed"), obj{"id": "changes", "prompt": "another", "dir": "repo"})...)
	w.sh("rm -r ../out/removed")
	has(t, w.batch(4).Stderr, "2 of 4", "whose line has changed (1)")
	has(t, w.file("../out/changes/session.jsonl"), "another")
	has(t, w.batch(0, "--retry").Stderr, "1 of 4")
	has(t, w.patchOf("asks"), "b/made")
	equal(t, "requests", w.requestCount(), 9)
	has(t, w.file("../out/.batch/earlier/asks/2/result.json"), "touch made")
}

func TestABatchGoesOnAfterItOrTheDaemonHasEnded(t *testing.T) {
	for _, end := range []string{"interrupt", "kill", "crash", "kill and crash"} {
		t.Run(end, func(t *testing.T) {
			last, release := held("finished")
			part := []reply{calls(bash(`echo ran >>once`)), last, say("finished")}
			w := castWorld(t, cast{"one": part, "two": part}).project()
			w.batchFile(append(inRepo("done", "one"), obj{"id": "two", "prompt": "two", "repo": "repo"}, inRepo("later")[0])...)
			process, wait := w.startBatch("--parallel", "2")
			w.rawRequest(5)
			has(t, w.batch(2).Stderr, "another batch is using")
			equal(t, "sessions under the cap", w.json("sessions", "list", "--all").Get("#").Int(), 3)

			switch end {
			case "interrupt":
				must(t, process.Signal(os.Interrupt))
				has(t, w.exits(130, wait).Stdout, "1 completed, 3 unfinished")
				equal(t, "running", w.json("sessions", "list", "--all", "--status", "running").Get("#").Int(), 0)
			case "kill", "kill and crash":
				must(t, process.Kill())
				w.exits(-1, wait)
			}
			if strings.Contains(end, "crash") {
				w.kill()
			}
			if end != "crash" {
				_, wait = w.startBatch("--parallel", "3")
				eventually(t, "the last task", func() bool { return w.resultOf("later").Exists() })
			}
			release()
			has(t, w.exits(0, wait).Stdout, "4 completed")
			equal(t, "sessions", w.json("sessions", "list", "--all").Get("#").Int(), 4)
			for _, id := range []string{"one", "two"} {
				equal(t, "runs of the command", w.afterPatch(id, "cat once"), "ran\n")
				equal(t, "the answer", w.resultOf(id).Get("result").Str, "finished")
			}
			equal(t, "leftovers", w.leftovers()+w.sh("ls ../out/.batch/clones"), "")
		})
	}
}

func TestABatchKeepsToItsBudgetAcrossRuns(t *testing.T) {
	last, release := held("finished")
	w := castWorld(t, cast{"long": {calls(bash("echo 1 >>log")), calls(bash("true")), last, say("finished")}}).project()
	w.batchFile(inRepo("short", "long", "later")...)
	w.configure(tenCentsAReply)
	stopped := w.batch(3, "--parallel", "1", "--max-total-cost", "0.25", "--json")
	has(t, stopped.Stderr, "the budget is spent")
	equal(t, "states", statesIn(stopped.Stdout), "completed unfinished unfinished")
	equal(t, "running", w.json("sessions", "list", "--all", "--status", "running").Get("#").Int(), 0)
	release()
	again := w.batch(3, "--max-total-cost", "0.25", "--json")
	equal(t, "the second run", again.Stdout, stopped.Stdout)

	finished := gjson.Parse(w.batch(0, "--max-total-cost", "5", "--json").Stdout)
	sum := 0.0
	for _, session := range w.json("sessions", "list", "--all").Array() {
		sum += session.Get("cost_usd").Num
	}
	equal(t, "the total", fmt.Sprintf("%.3f", finished.Get("total_cost_usd").Num), fmt.Sprintf("%.3f", sum))
	equal(t, "runs of the command", w.afterPatch("long", "cat log"), "1\n")
}

func TestABudgetNeedsAPrice(t *testing.T) {
	w := castWorld(t, cast{"task": {calls(bash("true")), forever("more")}}).project()
	w.batchFile(inRepo("task", "next")...)
	has(t, w.batch(2, "--parallel", "1", "--max-total-cost", "1").Stderr, "price of the model is not known")
	equal(t, "sessions", w.json("sessions", "list", "--all").Get("#").Int(), 1)
}

// gitServer serves the world's repository over HTTP to whoever has the password.
func (w *world) gitServer(password string) (host string) {
	w.t.Helper()
	git, err := exec.LookPath("git")
	must(w.t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + w.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			out.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(out, r)
	}))
	w.t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

func TestALoginInARepoAddressGoesOnlyToItsServer(t *testing.T) {
	look := bash("git remote -v >seen; git config -l >>seen; env | grep LUC_GIT >>seen; git log --format=%s -1")
	w := castWorld(t, cast{"look": {calls(look)}})
	w.project().sh("git config --global credential.helper store; " +
		"git update-ref refs/pull/1/head $(git commit-tree -p HEAD -m proposal HEAD^{tree})")
	host := w.gitServer("planted/right")
	w.batchFile(
		obj{"id": "right", "prompt": "look", "repo": "http://me:planted%2Fright@" + host + "/repo", "ref": "refs/pull/1/head"},
		obj{"id": "wrong", "prompt": "look", "repo": "http://me:planted-wrong@" + host + "/repo"},
		obj{"id": "token", "prompt": "look", "repo": "http://planted-token@" + host + "/repo"},
	)
	ran := w.batch(1, "--json")
	equal(t, "states", statesIn(ran.Stdout), "completed failed failed")
	has(t, w.patchOf("right"), "origin\thttp://"+host+"/repo")
	has(t, said(w.request(2)), "proposal")
	lacks(t, ran.Stdout+ran.Stderr+said(w.request(2)), "planted")
	wantNowhere(t, "planted", w.path("../out"), w.Home)
}
