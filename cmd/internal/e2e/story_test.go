package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// storyProject is a Node project with uncommitted work in it. Its check passes once app.js uses the registry's package.
func (w *world) storyProject() {
	w.t.Helper()
	w.useProject(packageManagers["npm"])
	w.useProject(packageManagers["go"])
	w.put("app.js", "// The app.\nconst text = 'TODO'\n\nconsole.log(text)\n\n// The end.\n")
	w.put(".gitignore", "node_modules/\npackage-lock.json\n.env\n")
	w.put(".worktreeinclude", ".env\n")
	w.sh(gitSetup + "git add -A; git commit -qm first; echo '// MINE' >>app.js; echo draft >draft; git add draft; echo PORT=1 >.env")
}

// processesIn lists the processes whose directory is in a folder, even a deleted one. Without /proc it finds none.
func processesIn(folder string) (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, folder) {
			found = append(found, link+" is "+dir)
		}
	}
	return found
}

// boardSelects narrows the board to one session.
func (term *terminal) boardSelects(state, name string) {
	term.w.t.Helper()
	term.say("/" + name)
	term.shows("esc show all")
	term.until(name+" to be selected", func(text string) bool {
		_, below, _ := strings.Cut(text, "▌")
		row, _, _ := strings.Cut(below, "\n")
		return strings.Contains(row, state) && strings.Contains(row, name)
	})
}

func TestFiveTasksFromTheirStartToACleanCheckout(t *testing.T) {
	npm, modules := newRegistry(t), newRegistry(t)
	const useGreeting = `sed -i.bak "s/'TODO'/require('greet')/" app.js; rm app.js.bak`
	server := scripted.Tool("Bash", obj{"command": "sleep 600", "run_in_background": true})
	download := bash("mkdir -p $TMPDIR/try; cp go.mod $TMPDIR/try; cd $TMPDIR/try; " + packageManagers["go"].install)
	parts := cast{
		"wordy":  {calls(bash(useGreeting + "; seq 20 >notes")), say("Done, with notes.")},
		"broken": {calls(bash("echo 'syntax error' >>app.js")), say("It should work.")},
		"server": {calls(bash(useGreeting + "; seq 5 >notes")), say("Done."), calls(server), say("The server runs.")},
		"slow":   {calls(bash("echo half | tee half")), forever("Thinking it over.")},
		// The daemon is killed while the first download waits for its host.
		"best": {
			calls(download), calls(download), calls(bash(useGreeting)), say("One line does it."),
		},
	}
	w := castWorld(t, parts).with(modules.env...).with("npm_config_registry=" + npm.URL + "/npm/")
	w.needSandbox()
	w.storyProject()
	w.configure("worktree: {setup: npm install --no-audit --no-fund}\nsandbox: {allowed_hosts: ['" + npm.host() + "']}")
	before := w.treeState()
	const gitState = "git rev-parse HEAD; git ls-files --stage; git stash list; git config --local --list"
	git := w.sh(gitState)

	// Five tasks start. One fails its check, and one asks for a host.
	board := w.terminal(140, 40, "board")
	board.shows("Press n to start")
	for _, name := range []string{"wordy", "broken", "server", "slow", "best"} {
		w.luc(0, "start", "-n", name, "--group", "greeting", "--permission-mode", "sandboxed",
			"--verify", "test -e .env && node app.js | grep '"+registryGreeting+"'", name)
	}
	board.boardShows("verified", "wordy")
	board.boardShows("verified", "server")
	board.boardShows("failed", "broken")
	w.told("slow", "half")
	board.boardWaitsFor("connect to " + modules.host())
	inOrder(t, board.all(), "waiting", "failed", "verified", "running")
	equal(t, "requests before the answer", modules.requests.Load(), 0)
	equal(t, "the checkout while they work", w.treeState(), before)

	// The board starts another daemon, in which the question still waits.
	killed := w.json("daemon", "status").Get("pid").Int()
	w.kill()
	eventually(t, "the slow task to go on", func() bool { return len(w.stored("slow", "turn.started")) == 2 })
	equal(t, "it is the same daemon", w.json("daemon", "status").Get("pid").Int() == killed, false)
	board.drops("reconnecting")
	board.boardSelects("waiting", "best")
	board.press("Enter")
	board.shows("A command wants to reach "+modules.host(), "y allow")
	board.press("y")
	board.boardShows("verified", "best")
	w.told("best", "const Text = "+strconv.Quote(registryGreeting))
	equal(t, "questions", len(w.stored("best", "approval.requested")), 1)

	// The best is applied over the uncommitted work.
	ranking := field(w.json("compare", "greeting").Array(), "name")
	same(t, "the first three", ranking[:3], "best", "server", "wordy")
	board.press("a")
	board.shows("app.js", "y apply")
	board.press("y")
	board.shows("Applied 1 file")
	want := strings.Replace(before, "'TODO'", "require('greet')", 1)
	has(t, want, "require('greet')", "// MINE", "draft")
	equal(t, "the checkout after the apply", w.treeState(), want)

	// The rest are discarded, one of them in the middle of its turn and one with a job.
	trees := filepath.Dir(w.task("best").Get("workspace").Str)
	board.press("Escape")
	board.drops("esc show all")
	w.luc(0, "send", "server", "start the server")
	board.shows("The server runs.")
	equal(t, "the job is found", len(processesIn(filepath.Join(trees, "server"))) > 0, exists("/proc/self"))
	w.luc(0, "discard", "--group", "greeting")
	for _, name := range ranking[1:] {
		board.boardShows("discarded", name)
	}
	board.press("q")
	board.shows("exit 0")

	equal(t, "worktrees, branches and folders", w.leftovers(), "")
	equal(t, "the checkout at the end", w.treeState(), want)
	equal(t, "git's state", w.sh(gitState), git)
	equal(t, "git keeps a record of a worktree", exists(w.path(".git/worktrees")), false)
	eventually(t, "the tasks' processes to end", func() bool { return len(processesIn(trees)) == 0 })
	has(t, w.luc(0, "diff", "slow").Stdout, "+half")
}
