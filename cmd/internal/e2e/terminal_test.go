package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func inTerminal(command string) scripted.Call {
	return scripted.Tool("Bash", obj{"command": command, "tty": true})
}

func typing(text string) scripted.Call {
	return scripted.Tool("TaskInput", obj{"task_id": "job-1", "text": text})
}

// driver is a model that starts a command in a terminal. Its steps are pairs of a text to
// wait for and a text to type then. After the last it waits for the job's end.
type driver struct {
	*world
	mu    sync.Mutex
	steps []string
	// seen is all that it has been shown, and since is the part after its last typing.
	seen, since string
}

func drive(t *testing.T, command string, steps ...string) *driver {
	d := &driver{steps: steps}
	d.world = scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		d.mu.Lock()
		defer d.mu.Unlock()
		conversation, _ := r.Parse()
		if len(conversation.Messages) == 1 {
			return calls(inTerminal(command))
		}
		var news string
		for _, message := range conversation.Messages {
			news += message.Text + "\n"
			if message.Role == "assistant" {
				news = ""
			}
		}
		d.seen += news
		d.since += news
		switch {
		case strings.Contains(news, "[Exit code") || !strings.Contains(news, "job-1 is running"):
			return say("done")
		case len(d.steps) == 0 || !strings.Contains(d.since, d.steps[0]):
			return calls(typing(""))
		}
		text := d.steps[1]
		d.steps = d.steps[2:]
		d.since = ""
		return calls(typing(text))
	})
	return d
}

// saw checks that every step was taken, and what the model was shown.
func (d *driver) saw(parts ...string) {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	same(d.t, "steps that are left", d.steps)
	has(d.t, d.seen, parts...)
	lacks(d.t, d.seen, "\x1b", "\r")
}

// python returns the interpreter itself, since a version manager's shim needs the real home.
func python(t *testing.T) string {
	needs(t, "python3")
	path, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	must(t, err)
	return strings.TrimSpace(string(path))
}

func TestTheModelDrivesPdb(t *testing.T) {
	t.Parallel()
	d := drive(t, python(t)+" -m pdb sum.py",
		"(Pdb)", "break 4\n", "Breakpoint 1", "continue\n", "-> print", "p total * 7\n", "\n42\n", "quit\n")
	d.put("sum.py", "total = 0\nfor n in (1, 2, 3):\n    total += n\nprint(total)\n")
	d.auto("debug")
	d.saw("(Pdb) p total * 7\n42\n(Pdb)", "[Exit code 0]")
	equal(t, "times that the model saw the breakpoint set", strings.Count(d.seen, "Breakpoint 1 at"), 1)
}

func TestTheModelDrivesAPythonREPL(t *testing.T) {
	t.Parallel()
	d := drive(t, python(t)+" -q", ">>>", "import time; print('slow'.upper()); time.sleep(600)\n", "SLOW", "\x03",
		"KeyboardInterrupt", "6 * 7\n", "42\n>>>", "\x04")
	d.auto("try")
	d.saw(">>> 6 * 7\n42\n", "[Exit code 0]")
}

func TestTheModelDrivesGdb(t *testing.T) {
	t.Parallel()
	needs(t, "gdb")
	d := drive(t, "gdb -q -nx", "(gdb)", "print 6 * 7\n", "$1 = 42", "quit\n")
	d.auto("debug")
	d.saw("(gdb) print 6 * 7\n$1 = 42\n(gdb)", "[Exit code 0]")
}

func TestTheModelDrivesAnInteractiveRebase(t *testing.T) {
	t.Parallel()
	needs(t, "git", "vi")
	d := drive(t, "git rebase -i HEAD~2", "pick ", "jcwfixup\x1b", "fixup ", ":wq\n")
	d.world = d.with("EDITOR=code --wait")
	d.sh("git init -q; git config user.email a@example.com; git config user.name A; git config core.editor 'code --wait'; " +
		"for n in one two three; do echo $n >$n; git add $n; git commit -qm $n; done")
	d.auto("squash")
	d.saw("[The whole screen; the cursor is in row 1, column 1]\npick ", "Successfully rebased", "[Exit code 0]")
	equal(t, "history", d.sh("git log --format=%s; git ls-files"), "two\none\none\nthree\ntwo\n")
}

// sh runs a script in the workspace, as the user would.
func (w *world) sh(script string) string {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.Repo
	cmd.Env = w.Env
	return w.exits(0, rig.Start(cmd)).Stdout
}

const question = `read -r -p 'Go on? [y/n] ' answer </dev/tty; echo "$answer" >answer; touch ../escaped; exit 3`

func TestTheModelAnswersAQuestionInsideTheSandbox(t *testing.T) {
	t.Parallel()
	d := drive(t, question, "[y/n]", "y\n")
	d.needSandbox()
	d.luc(0, "-p", "--permission-mode", "sandboxed", "go")
	d.saw("Go on? [y/n] y\n", "[Exit code 3]")
	equal(t, "answer", d.file("answer"), "y\n")
	equal(t, "it wrote outside", exists(filepath.Join(d.Dir, "escaped")), false)
}

func TestTypingPassesThePermissionPipeline(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command, typed string
		flags          []string
		want           string
	}{
		"the command's rule is not enough": {"cat", "ls\n", []string{"--allowed-tools", "Bash(ls)"}, "needs an approval"},
		"a rule for the program":           {"cat", "ls\n", []string{"--allowed-tools", "TaskInput(cat)"}, "ls"},
		"a rule for another program":       {"cat", "ls\n", []string{"--allowed-tools", "TaskInput(python3)"}, "it types into cat"},
		"a rule for every command":         {"cat", "ls\n", []string{"--allowed-tools", "Bash"}, "ls"},
		"plan mode":                        {"cat", "ls\n", []string{"--permission-mode", "plan"}, "plan mode"},
		"a deny rule":                      {"cat", "rm kept\n", []string{"--permission-mode", "auto", "--disallowed-tools", "Bash(rm:*)"}, "is denied"},
		"a guarded file":                   {"cat", "cat .env\n", []string{"--allowed-tools", "Bash"}, "needs an approval"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start := scripted.Tool("Bash", obj{"command": c.command, "tty": true, "run_in_background": true})
			w := newWorld(t, calls(start, typing(c.typed)), say("done"), say("done"))
			w.put(".env", "KEY=1")
			w.Run(append([]string{"-p", "go"}, c.flags...)...)
			has(t, w.texts(2, "tool")[1], c.want)
		})
	}
}

func TestTheEndOfATerminalIsToldOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": "test -t 0 && echo a terminal", "tty": true, "timeout": 600_000})), say("done"))
	w.luc(0, "-p", "--detach", "-n", "s", "--permission-mode", "auto", "go")
	w.luc(0, "wait", "s")
	same(t, "result", w.texts(2, "tool"), "a terminal\n[Exit code 0]\n")
	same(t, "statuses", field(w.stored("s", "task.updated"), "data.status"), "running", "completed")
	equal(t, "mail", len(w.stored("s", "mail.received")), 0)
}

func TestATerminalThatFloodsIsBoundedAndReturns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": "yes flood", "tty": true, "timeout": 1500})), say("done"), say("done"))
	has(t, w.auto("go").Stderr, "Stopped at the end of the run: job-1 (yes flood)")
	shown := w.texts(2, "tool")[0]
	has(t, shown, "job-1 is running")
	if len(shown) > 32<<10 {
		t.Errorf("the model was shown %d bytes", len(shown))
	}
}

func TestACrashEndsATerminalsProcesses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(inTerminal("trap '' HUP; "+tree+"; printf 'up> '; wait")), forever("working"))
	life := w.lifeline()
	w.luc(0, "-p", "--detach", "--permission-mode", "auto", "go")
	life.waitUp()
	w.kill()
	life.waitGone()
}

const login = `read -rs -p 'Password: ' one; echo; read -r -p 'Code: ' two; echo "$one $two" >typed; echo "welcome, $two"`

// wantTypingNowhere looks at what the model was sent, and at all that the daemon has stored.
func (w *world) wantTypingNowhere() {
	w.t.Helper()
	equal(w.t, "typed", w.file("typed"), "hunter-two 918273\n")
	for n := range w.requestCount() {
		lacks(w.t, string(w.rawRequest(n+1).Body), "hunter-two", "918273")
	}
	equal(w.t, "files that hold it", w.sh("grep -rl -e hunter-two -e 918273 "+w.Home+" || true"), "")
}

func TestAPersonJoinsATerminalAndIsNotLogged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(inTerminal(login)), say("Please type your password."), say("You are in."))
	w.luc(0, "-p", "--detach", "-n", "s", "--permission-mode", "auto", "go")
	w.luc(0, "wait", "s")
	has(t, w.luc(0, "tasks", "output", "s", "job-1").Stdout, "Password:")

	first := w.terminal(80, 24, "tasks", "attach", "s", "job-1")
	first.shows("Password:", "ctrl+] leaves")
	first.say("hunter-two")
	first.shows("Code:")
	first.press("C-]")
	first.shows("[job-1 goes on]", "exit 0", "\nicanon")

	second := w.terminal(60, 10, "tasks", "attach", "s", "job-1")
	second.shows("Code:")
	second.say("918273")
	second.shows("[job-1 has ended]", "exit 0")
	eventually(t, "the model is told", func() bool { return w.requestCount() == 3 })
	has(t, w.texts(3, "user")[1], "welcome, [typed by the user]")
	w.wantTypingNowhere()
	has(t, w.luc(2, "tasks", "attach", "s", "job-1").Stderr, "has ended")
}

func TestAShellCommandInTheInterfaceHasATerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("seen"))
	w.put("login.sh", login)
	term := w.terminal(100, 30)
	term.shows("Ask for something")
	term.say("!bash login.sh")
	term.shows("Password:", "ctrl+] leaves")
	term.say("hunter-two")
	term.shows("Code:")
	term.say("918273")
	term.shows("welcome, [typed by the user]", "Ask for something")
	term.say("go on")
	term.shows("seen")
	has(t, w.texts(1, "user")[0], "The user ran a command", "welcome")
	w.wantTypingNowhere()
}

func TestAKeySendsACommandToTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("echo early; read line <gate; echo late"), inTerminal("read -p 'name? ' name; echo $name >name")),
		say("moving on"), say("one has ended"), say("both have ended"))
	w.sh("mkfifo gate")
	term := w.terminal(100, 30, "--permission-mode", "auto", "go")
	term.shows("early", "ctrl+b background")
	term.press("C-b")
	term.shows("moving on")
	has(t, w.texts(2, "tool")[0], "early\nThe user sent the command to the background. It goes on as job-1", "You will be told")
	w.sh("echo >gate")
	term.shows("one has ended")
	has(t, w.texts(3, "user")[1], "late\n[Exit code 0]")
	term.press("C-]")
	term.shows("job-2 · ctrl+] leaves")
	term.say("luc")
	term.shows("both have ended")
	equal(t, "name", w.file("name"), "luc\n")
}
