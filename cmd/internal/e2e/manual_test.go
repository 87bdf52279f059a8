package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// repliesByPrompt scripts a model for a page. A key is a part of a prompt, and its value
// has the replies to that prompt, in order. The latest prompt that holds a key counts.
type repliesByPrompt map[string][]reply

func (script repliesByPrompt) reply(r *scripted.Request) reply {
	conversation, _ := r.Parse()
	answered := 0
	for _, message := range slices.Backward(conversation.Messages) {
		if message.Role == "assistant" {
			answered++
		}
		for part, replies := range script {
			if message.Role == "user" && strings.Contains(message.Text, part) && answered < len(replies) {
				return replies[answered]
			}
		}
	}
	return say("The script has no reply for this.")
}

// guideWorld is a user with the project that the guides speak of. Its test passes once upload.sh retries.
func guideWorld(t *testing.T, script func(*scripted.Request) reply) *world {
	t.Parallel()
	needs(t, "make")
	w := scriptedWorld(t, scripted.Anthropic, script)
	w.configure("models: {anthropic/scripted-model: {price: {input: 1, output: 1}}}\n")
	w.put("Makefile", "test:\n\tgrep -q retry upload.sh\ndeps:\n\ttouch installed\n")
	w.put("upload.sh", "upload\n")
	w.put("README.md", "It uplxoads.\n")
	w.put(".gitignore", ".env\ninstalled\n")
	w.sh("git add . && git -c user.name=Reader -c user.email=reader@example.com commit -qm Start")
	return w
}

// change returns the replies that read a file, replace some of its text, and say so.
func change(path, old, replacement string) []reply {
	return []reply{calls(read(path)), calls(edit(path, old, replacement)), say("Changed " + path + ".")}
}

func (w *world) awaitApproval(session string) {
	w.t.Helper()
	eventually(w.t, "an approval in "+session, func() bool { return w.task(session).Get("status").Str == "waiting" })
}

// answer presses a key once the terminal shows an approval that holds part.
func (term *terminal) answer(part, key string) {
	term.w.t.Helper()
	term.shows(part, "y allow")
	term.press(key)
}

func (term *terminal) leave(key string) {
	term.w.t.Helper()
	term.press(key)
	term.shows("exit 0")
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, repliesByPrompt{
		"make test.sh pass": {
			calls(read("greet.sh")), calls(edit("greet.sh", "Helo", "Hello")), calls(bash("sh test.sh")), say("It passes now."),
		},
		"why did the test fail": {say("There was a typo.")},
		"review this commit":    {say("It looks right.")},
		"write a short README":  {calls(write("README.md", "Greets.\n")), calls(bash("sh test.sh")), say("Written.")},
	}.reply)
	r := w.with("ANTHROPIC_API_KEY", "TMPDIR="+w.Dir).open("docs/tutorial.md")
	r.Repo = r.Home

	has(t, r.run("luc demo"), "The test also passes")
	term := r.runInTerminal("luc auth set")
	term.shows("Key for anthropic")
	term.say(storedKey)
	term.shows("saved the key", "exit 0")
	has(t, r.run("luc doctor"), "✓ provider")
	equal(t, "the key that was sent", r.rawRequest(1).Header.Get("X-Api-Key"), storedKey)

	r.run("git init")
	equal(t, "the test at first", r.sh("sh test.sh || true"), "FAIL\n")
	term = r.runInTerminal("luc -n")
	term.answer("Edit needs approval", "y")
	term.answer("Bash needs approval", "y")
	term.shows("It passes now.")
	r.luc(0, "wait", "fix")
	term.leave("C-d")

	r.run("luc diff")
	has(t, r.run("luc undo"), "Helo")
	has(t, r.run("luc redo"), "PASS")
	has(t, r.run("luc -p -c"), "There was a typo.")
	has(t, r.texts(r.requestCount(), "user")[0], "make test.sh pass")
	has(t, r.run("| luc -p"), "It looks right.")
	has(t, r.texts(r.requestCount(), "user")[0], "Fix the greeting")

	r.run("luc start")
	term = r.runInTerminal("luc board")
	term.shows("waiting  readme")
	term.press("Tab")
	term.press("Enter")
	term.answer("sh test.sh", "y")
	r.luc(0, "wait", "readme")
	term.shows("Written.")
	term.leave("q")
	equal(t, "the file before the apply", r.file("README.md"), "(none)")
	has(t, r.run("luc apply"), "+Greets.")
	equal(t, "the file after it", r.file("README.md"), "Greets.\n")
	equal(t, "branches of tasks", r.sh("git branch --list 'luc/*'"), "")

	has(t, r.run("luc daemon stop"), "stopped", "fix", "readme")
}

func TestTheGuideToAWorkingDay(t *testing.T) {
	r := guideWorld(t, repliesByPrompt{
		"retry failed uploads": slices.Insert(change("upload.sh", "upload", "retry upload"), 2, calls(bash("make test"))),
		"wait longer": {
			calls(write("upload.sh", "backoff upload\n")), say("Done, I think."),
			calls(write("upload.sh", "retry backoff upload\n")), say("Now it is done."),
		},
		"update the changelog": {calls(write("CHANGELOG.md", "Retries.\n")), calls(bash("git add . && git commit -m Retry")), say("Committed.")},
	}.reply).open("docs/working-day.md")

	has(t, r.run("luc context"), "AGENTS.md")
	r.run("luc config set")
	has(t, r.run("luc config explain"), "deny", "Bash(git push:*)")

	term := r.runInTerminal("luc -n")
	lacks(t, term.shows("Changed upload.sh."), "approved")
	term.leave("C-d")
	has(t, r.request(1).System, "Add no dependencies.")
	has(t, r.lastResult(), "grep -q retry")

	has(t, r.run("--verify"), "Now it is done.")
	has(t, r.run("luc undo"), "+retry backoff upload")
	equal(t, "the file after the undo", r.file("upload.sh"), "retry upload\n")

	r.run("luc send")
	r.awaitApproval("retries")
	has(t, r.run("luc approve"), "git commit -m Retry", "Committed.")
	equal(t, "the last commit", r.sh("git log -1 --format=%s"), "Retry\n")

	equal(t, "rows of the list and the search", strings.Count(r.run("luc sessions fork"), " retries "), 2)
	has(t, r.luc(0, "sessions", "show", "retries-2").Stdout, "Committed.")
	has(t, r.run("luc usage"), r.Repo, "approval")
}

func TestTheGuideToManyTasks(t *testing.T) {
	script := repliesByPrompt{
		"document the retry": slices.Insert(change("README.md", "It uplxoads.", "It retries."), 2, calls(bash("make deps"))),
		"the default values": change("README.md", "It retries.", "It retries 3 times."),
		"conflict":           {calls(read("README.md")), calls(write("README.md", "It uploads, and retries 3 times.\n")), say("Resolved.")},
		"make the flaky":     change("upload.sh", "upload", "retry upload\n# and\n# more"),
		"update the depend":  {calls(bash("ls -A")), say("Updated.")},
	}
	r := guideWorld(t, func(request *scripted.Request) reply {
		conversation, _ := request.Parse()
		if strings.Contains(conversation.System, "flaky-2") {
			return repliesByPrompt{"make the flaky": change("upload.sh", "upload", "retry upload")}.reply(request)
		}
		return script.reply(request)
	}).open("docs/tasks.md")

	r.run("luc start")
	r.awaitApproval("docs")
	term := r.runInTerminal("luc board")
	term.shows("waiting", "docs", "flaky-1", "flaky-2", "flaky-3")
	term.leave("q")
	has(t, r.run("luc approve"), "make deps")
	has(t, r.run("luc wait"), "Changed README.md.")
	equal(t, "changes in the checkout", r.sh("git status --short"), "")

	has(t, strings.Split(r.run("luc compare"), "\n")[1], "flaky-2", "verified")
	r.run("luc discard")
	equal(t, "the applied file", r.file("upload.sh"), "retry upload\n")
	lacks(t, r.sh("git branch"), "flaky")

	r.put("README.md", "It uploads.\n")
	has(t, r.run("luc apply"), "Conflict: README.md")
	equal(t, "the file after the conflict", r.file("README.md"), "It uploads.\n")
	r.run("--resolve")
	r.run("luc apply")
	equal(t, "the resolved file", r.file("README.md"), "It uploads, and retries 3 times.\n")

	r.put(".env", "COLOUR=blue\n")
	r.run("luc trust")
	r.luc(0, "wait", "upgrade")
	has(t, r.lastResult(), ".env", "installed")
}

func TestTheGuideToCI(t *testing.T) {
	r := guideWorld(t, repliesByPrompt{
		"make the failing test pass": change("upload.sh", "upload", "retry upload"),
		"label this issue":           {say(`{"label":"bug"}`)},
		"fix the typos":              change("README.md", "uplxoads", "uploads"),
		"add a licence":              change("upload.sh", "upload", "# MIT\nupload"),
	}.reply).open("docs/ci.md")

	has(t, r.run("--verify"), "Changed upload.sh.")
	r.run("luc sessions export")
	r.sh("git restore upload.sh && git apply changes.patch && make test")
	imported := strings.TrimSpace(r.run("luc sessions import"))
	has(t, r.luc(0, "sessions", "show", imported).Stdout, "Changed upload.sh.")

	r.put("issue.txt", "/config is broken\n")
	r.run("--output-schema")
	has(t, r.texts(r.requestCount(), "user")[0], "/config is broken")

	r.run("luc batch")
	has(t, r.file("results/licence/changes.patch"), "+# MIT")
	equal(t, "the file before the patch", r.file("README.md"), "It uplxoads.\n")
	r.run("git apply")
	equal(t, "the file after it", r.file("README.md"), "It uploads.\n")
}

func TestTheGuideToSwitching(t *testing.T) {
	r := guideWorld(t, repliesByPrompt{
		"where did we leave off": {say("At the parser.")},
		"fix the typos":          slices.Insert(change("README.md", "uplxoads", "uploads"), 2, calls(bash("make test"))),
	}.reply).open("docs/switching.md")
	r.putClaudeSession("old", claudePrompt("u1", "", r.Repo, "2025-02-03", "rewrite the parser"))
	r.put(filepath.Join(r.Home, ".codex/AGENTS.md"), "Write short commits.\n")
	r.put(".claude/settings.json", `{"permissions": {"allow": ["Bash(make deps)"]}, "spinnerTipsEnabled": false}`)
	r.put(".claude/commands/ship.md", "Ship it.\n")

	has(t, r.run("--dry-run"), "AGENTS.md")
	equal(t, "sessions after the dry run", r.json("sessions", "list").Raw, "[]\n")
	has(t, r.run("luc import"), "rewrite the parser")
	has(t, r.run("luc -p -c"), "At the parser.")
	has(t, r.texts(1, "user")[0], "rewrite the parser")
	has(t, r.request(1).System, "Write short commits.")

	term := r.runInTerminal("luc trust")
	term.shows("Bash(make deps)", "[y/N]")
	term.say("y")
	term.shows("exit 0")
	has(t, r.run("luc inspect"), "ship", "spinnerTipsEnabled")

	equal(t, "the result", gjson.Get(r.run("--allowedTools"), "subtype").Str, "success")
	equal(t, "the edited file", r.file("README.md"), "It uploads.\n")
}

// This covers what no scenario above runs: the blocks that are marked "not run", and the commands within sentences.
func TestTheCommandsAndFlagsInTheGuidesExist(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fleetProgram, err := fleetBinary()
	must(t, err)
	programs := map[string]string{"luc": binary, "luc-fleet": fleetProgram}
	helps := map[string]string{}
	checked := 0
	for _, path := range []string{
		"README.md", "docs/install.md", "docs/tutorial.md", "docs/working-day.md", "docs/tasks.md", "docs/ci.md", "docs/switching.md",
	} {
		for _, words := range commandsOn(t, path) {
			program, ours := programs[words[0]]
			if !ours {
				continue
			}
			checked++
			command := subcommandIn(words)
			name := strings.Join(command, " ")
			if helps[name] == "" {
				cmd := exec.Command(program, append(slices.Clone(command[1:]), "--help")...)
				cmd.Env = w.Env
				helps[name] = w.exits(0, rig.Start(cmd)).Stdout
			}
			if !namesCommand(helps[name], command) {
				t.Errorf("%s: there is no command `%s`", path, name)
			}
			for _, word := range words {
				flag, _, _ := strings.Cut(strings.Replace(word, "allowedTools", "allowed-tools", 1), "=")
				if strings.HasPrefix(flag, "-") && !regexp.MustCompile(`(?m)^ +(-., )?`+flag+`[ ,\[]`).MatchString(helps[name]) {
					t.Errorf("%s: `%s` has no flag %s", path, name, flag)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d commands", checked)
	}
}

// commandsOn returns the words of each command on a page. A quoted word is "".
func commandsOn(t *testing.T, path string) [][]string {
	page := readManualPage(t, path)
	scripts := slices.DeleteFunc(page.spans, func(span string) bool { return !strings.HasPrefix(span, "luc") })
	for _, block := range page.blocks {
		if block.language == "sh" {
			scripts = append(scripts, block.text)
		}
	}
	var commands [][]string
	for _, script := range scripts {
		file, err := syntax.NewParser().Parse(strings.NewReader(script), path)
		must(t, err)
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				var words []string
				for _, word := range call.Args {
					words = append(words, word.Lit())
				}
				commands = append(commands, words)
			}
		}
	}
	return commands
}

// subcommandIn returns the program's name and the plain words after it. The last of them may be arguments.
func subcommandIn(words []string) []string {
	end := 1
	for end < len(words) && regexp.MustCompile(`^[a-z]+$`).MatchString(words[end]) {
		end++
	}
	return words[:end]
}

// namesCommand reports whether a help text is that of a command, and not that of the group in which the command was not found.
func namesCommand(help string, command []string) bool {
	isGroup := strings.Contains(help, " COMMAND\n") || strings.Contains(help, " [command]\n")
	return !isGroup || strings.Contains(help, "\n  "+strings.Join(command, " ")+" ")
}
