package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// neovim is a headless Neovim with the plugin, driven by keys.
type neovim struct {
	w      *world
	socket string
}

// Expressions for what the user sees.
const (
	nvimSession  = `join(getbufline('luc://session', 1, '$'), "\n")`
	nvimWaiting  = `join(getbufline('luc://waiting', 1, '$'), "\n")`
	nvimTitles   = `join(map(getwininfo(), {_, w -> getbufvar(w.bufnr, 'luc_title')}), "\n")`
	nvimMessages = `execute('messages')`
)

func nvimWorld(t *testing.T, replies ...reply) *world {
	needsNeovim(t)
	t.Parallel()
	return newWorld(t, replies...)
}

const nvimNeeded = "0.10.1"

func needsNeovim(t *testing.T) {
	t.Helper()
	skipWithout(t, "nvim")
	if !nvimIsRecent() {
		t.Skip("the plugin needs Neovim " + nvimNeeded + " or later, and the nvim on PATH is older; .ci/run says how to install one")
	}
}

func nvimIsRecent() bool {
	check := "if has('nvim-" + nvimNeeded + "') | quit | else | cquit | endif"
	return exec.Command("nvim", "--clean", "--headless", "--cmd", check).Run() == nil
}

func TestNeovimThatIsTooOldIsToldTheVersion(t *testing.T) {
	skipWithout(t, "nvim")
	t.Parallel()
	w := newWorld(t)
	plugin, err := filepath.Abs("../../../clients/nvim")
	must(t, err)
	args := []string{"--clean", "-n", "--headless", "--cmd", "set runtimepath+=$PLUGIN"}
	if nvimIsRecent() {
		args = append(args, "--cmd", "lua local has = vim.fn.has; vim.fn.has = function(f) return f:match('^nvim%-0%.1%d') and 0 or has(f) end")
	}
	cmd := w.with("PLUGIN="+plugin).program("nvim", append(args, "-c", "Luc hello", "-c", "qall!")...)
	has(t, rig.Start(cmd)().Stderr, "needs Neovim "+nvimNeeded)
}

func TestNeovimShowsLongNumbersExactly(t *testing.T) {
	const input = `{"file_path":"a \" 1234567890123456789/.env","offset":9007199254740993}`
	w := nvimWorld(t, calls(scripted.Call{Name: "Read", Arguments: input}))
	n := w.neovim("default")
	n.keys(":Luc go<CR>")
	has(t, n.await(nvimWaiting, "offset:"), "  9007199254740993", `a " 1234567890123456789`)
}

func TestNeovimSendsNoLinesOfAGuardedFile(t *testing.T) {
	w := nvimWorld(t, say("ANSWERED"))
	w.put(".env", "TOKEN=fake-guarded-line\n")
	n := w.neovim("default", ".env")
	n.keys(":%Luc explain<CR>")
	n.await(nvimMessages, ".env")
	equal(t, "requests", w.requestCount(), 0)
}

// neovim starts one whose new sessions are named "s" and have this mode.
func (w *world) neovim(mode string, files ...string) neovim {
	w.t.Helper()
	plugin, err := filepath.Abs("../../../clients/nvim")
	must(w.t, err)
	n := neovim{w, filepath.Join(w.Dir, "nvim")}
	cmd := w.with("PLUGIN="+plugin).program("nvim", append([]string{
		"--clean", "-n", "--headless", "--listen", n.socket, "--cmd", "set modeline runtimepath+=$PLUGIN",
		"--cmd", "let g:luc = #{session: #{name: 's', permission_mode: '" + mode + "'}}",
	}, files...)...)
	wait := rig.Start(cmd)
	w.t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), wait() })
	eventually(w.t, "Neovim to listen", func() bool { _, err := os.Stat(n.socket); return err == nil })
	n.await("v:vim_did_enter", "1")
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("session:\n%s\nmessages:\n%s", n.eval(nvimSession), n.eval(nvimMessages))
		}
		lacks(w.t, n.eval(nvimMessages), "stack traceback")
	})
	return n
}

func (n neovim) remote(flag, argument string) string {
	n.w.t.Helper()
	return n.w.exits(0, rig.Start(n.w.program("nvim", "--clean", "--headless", "--server", n.socket, flag, argument))).Stdout
}

func (n neovim) keys(keys string) { n.w.t.Helper(); n.remote("--remote-send", keys) }

// eval waits for the keys that were sent before it.
func (n neovim) eval(expression string) string {
	n.w.t.Helper()
	return n.remote("--remote-expr", expression)
}

func (n neovim) await(expression, part string) (value string) {
	n.w.t.Helper()
	eventually(n.w.t, part+" in "+expression, func() bool { value = n.eval(expression); return strings.Contains(value, part) })
	return value
}

func (n neovim) buffer(name string) string {
	n.w.t.Helper()
	return n.eval(`join(getbufline('^` + name + `$', 1, '$'), "\n")`)
}

// answer goes to the request that holds a text, and then types.
func (n neovim) answer(part, keys string) (shown string) {
	n.w.t.Helper()
	shown = n.await(nvimWaiting, part)
	n.keys(":LucAnswer<CR>")
	n.await(nvimTitles, "n: d")
	n.keys(keys)
	return shown
}

func TestNeovimStreamsAnAnswerAboutASelection(t *testing.T) {
	const hostile = "vim: set tabstop=3:\n:let g:ran = 1\n%{execute('let g:ran = 1')} \x00\x1b[2J"
	answer, release := held("Half\nof it\n" + hostile)
	answer.DeltaSize = 3
	w := nvimWorld(t, answer, forever("Never ending"))
	w.put("a.txt", "one\ntwo\nthree\n")
	n := w.neovim("default", "a.txt")
	n.keys("jA!<Esc>Vj:Luc explain % | this<CR>")
	has(t, n.await(nvimSession, "[2J"), "Half\nof it")
	has(t, said(w.request(1)), "explain % | this", "Lines 2-3 of a.txt, from an editor with unsaved changes:\ntwo!\nthree")
	equal(t, "focus", n.eval("bufname()"), "a.txt")

	n.keys("<C-w>l:autocmd User Any :<CR>:doautocmd User Any<CR>") // which reads modelines
	equal(t, "modeline applied, commands run, following", n.eval("string([&tabstop == 3, exists('g:ran'), line('.') == line('$')])"), "[0, 0, 1]")

	n.keys(":Luc again<CR>")
	n.await(nvimSession, "queued: again")
	release()
	n.await(nvimSession, "Never ending")
	n.keys(":LucCancel<CR>")
	session := n.await(nvimSession, "cancelled")
	has(t, session, ":let g:ran = 1", "> again")
	equal(t, "times shown", strings.Count(session, "Half")+strings.Count(session, "Never ending"), 2)
	n.keys(":Luc /help<CR>")
	has(t, n.await(nvimSession, "/compact"), "> /help")
}

func TestNeovimApprovals(t *testing.T) {
	long := "touch first\n" + strings.Repeat("true\n", 200) + "true last line"
	halfAPair := scripted.Call{Name: "Bash", Arguments: `{"command":"touch second # \ud83d"}`}
	w := nvimWorld(t, calls(bash(long)), calls(halfAPair), calls(write("new", "content\n")), calls(bash("touch third")), calls(bash("touch third")), say("the end"))
	w.put("hidden", "old\n")
	n := w.neovim("default", "hidden", "-c", "enew")
	n.keys(":Luc go<CR>iya")
	has(t, n.await(nvimWaiting, "touch first"), "Bash needs approval", "true last line")
	n.keys("yn<CR>")
	equal(t, "mode and draft", n.eval("mode() .. getline(1)"), "iyayn")
	n.keys("<Esc><C-w>byy<C-w>p:LucAnswer<CR>y")
	n.await(nvimTitles, "y: allow")
	equal(t, "approvals that wait", w.json("approvals").Get("approvals.#").Int(), 1)
	n.keys("y")

	n.await(nvimWaiting, "touch second")
	n.keys("yy") // too late for the first, and not meant for the second
	n.keys(":LucAnswer<CR>")
	n.await(nvimTitles, "y: allow")
	n.keys("q:") // which holds up windows and reloads
	n.await("getcmdwintype()", ":")
	w.put("hidden", "changed\n")
	w.luc(0, "deny", w.json("approvals").Get("approvals.0.approval_id").Str)
	n.await(nvimSession, "Write new")
	n.keys(":q<CR>")
	n.await("getbufline(1, 1)[0]", "changed")
	lacks(t, n.answer("+content", "nnot there<CR>"), "touch second")
	n.answer("Bash(touch third)", "a")
	n.await(nvimSession, "the end")

	same(t, "files", []string{w.file("first"), w.file("second"), w.file("new"), w.file("third")}, "", "(none)", "(none)", "")
	same(t, "answered by", field(w.stored("s", "approval.resolved"), "data.by"), "neovim", "luc deny", "neovim", "neovim")
	has(t, said(w.request(4)), "not there")
	equal(t, "windows", n.eval("winnr('$')"), "2")
}

func TestNeovimQuestions(t *testing.T) {
	options := []obj{{"label": "red", "description": "warm"}, {"label": "green"}, {"label": "blue"}}
	ask := func(questions ...obj) reply {
		return calls(scripted.Tool("AskUserQuestion", obj{"questions": questions}))
	}
	w := nvimWorld(t, ask(obj{"question": "One?", "options": options}, obj{"question": "Some?", "options": options, "multiSelect": true}, obj{"question": "Why?"}),
		ask(obj{"question": "Sure?"}), say("the end"))
	n := w.neovim("default")
	n.keys(":Luc go<CR>")
	has(t, n.answer("One?", "a2<CR>1, 3<CR>for 2 reasons<CR>"), "1. red: warm", "Question 3: Why?")
	n.answer("Sure?", "n")
	n.await(nvimSession, "the end")
	same(t, "answers", field(w.stored("s", "question.answered"), "data.answers"), `["green","red, blue","for 2 reasons"]`, "")
}

func TestNeovimAttachesToARunningSession(t *testing.T) {
	needsNeovim(t)
	w := castWorld(t, cast{
		"go":   {calls(bash("echo early >a; echo early >b")), calls(agent("help", nil)), forever("Still writing")},
		"help": {calls(bash("echo late >a")), say("helped")},
	})
	w.put("a", "old\n")
	n := w.neovim("default", "a", "-c", "split b")
	other := w.client("other").open("default")
	other.start("go")
	other.allow(other.event("approval.requested"))
	other.event("approval.requested")

	n.keys(":lua vim.ui.select = function(items, o, pick) vim.g.offered = o.format_item(items[1]); pick(items[1]) end<CR>:LucAttach<CR>")
	has(t, n.await(nvimWaiting, "echo late"), "A subagent's Bash")
	has(t, n.eval("g:offered"), "waiting", "repo  s")
	has(t, n.await(nvimSession, "Agent about help"), "> go")
	has(t, n.eval(nvimTitles), "1 waiting")
	same(t, "buffers", []string{n.buffer("a"), n.buffer("b")}, "early", "early")
	n.answer("echo late", "y")
	n.await(nvimSession, "Still writing")
	equal(t, "buffer", n.buffer("a"), "late")

	// Deleting the buffer leaves the turn running, and the next command comes back to it.
	n.keys(":bwipeout luc://session<CR>:Luc<CR>")
	n.await(nvimSession, "Still writing")
	other.call("action/perform", on(obj{"action": obj{"kind": "timeline.note", "body": "by the way"}}))
	has(t, n.await(nvimSession, "by the way"), "by the way\n\nStill writing")
	dialog := other.send("action/perform", on(obj{"action": obj{"kind": "modal.open", "title": "Pick", "options": []obj{{"id": "ok"}}, "input": obj{"enabled": true}}}))
	n.answer("Pick", "atyped<CR>")
	has(t, other.response(dialog).Raw, `"ok"`, "typed")

	w.kill()
	lacks(t, n.await(nvimSession, "interrupted"), "Still writing")
}

func TestNeovimReloadsBuffersButKeepsUnsavedChanges(t *testing.T) {
	for _, mode := range []string{"auto", "default"} {
		t.Run(mode, func(t *testing.T) {
			const command = "echo 'vim: set tabstop=3:' >clean; echo theirs >made; echo theirs >draft; rm removed"
			first, release := held("Starting")
			first.Calls = []scripted.Call{read("dirty"), read("edited"), edit("dirty", "old", "theirs")}
			w := nvimWorld(t, first, calls(edit("edited", "old", "new")), calls(bash(command)), forever("the end"))
			for _, name := range []string{"clean", "dirty", "edited", "removed"} {
				w.put(name, "old\n")
			}
			n := w.neovim(mode, "-c", "set autowriteall noautoread", "-o", "clean", "edited", "removed", "made", "draft", "dirty")
			n.keys(":Luc go<CR>5<C-w>wimine<Esc>6<C-w>wimine ")
			n.await(nvimSession, "Starting")
			release()
			if mode == "default" {
				n.keys("<Esc>")
				has(t, n.answer("+theirs", "y"), "unsaved changes")
				lacks(t, n.answer("+new", "y"), "unsaved changes")
				n.answer("rm removed", "y")
			}
			n.await(nvimSession, "the end")
			for name, want := range map[string]string{"clean": "vim: set tabstop=3:", "edited": "new", "made": "theirs", "removed": "old", "dirty": "mine old", "draft": "mine"} {
				equal(t, "buffer "+name, n.buffer(name), want)
			}
			equal(t, "tabstop and modeline", n.eval("string([getbufvar(1, '&tabstop'), getbufvar(1, '&modeline')])"), "[8, 1]")
			has(t, n.eval(nvimMessages), "dirty changed on disk", "draft changed on disk", "removed was removed")
			same(t, "files", []string{w.file("dirty"), w.file("draft")}, "theirs\n", "theirs\n")

			n.keys("<Esc>2<C-w>wu")
			equal(t, "after undo", n.buffer("edited"), "old")
			n.keys("6<C-w>w:write<CR>")
			n.keys("n")
			has(t, n.eval(nvimMessages), "changed since reading")
			equal(t, "file after a declined :write", w.file("dirty"), "theirs\n")
		})
	}
}

func TestNeovimSaysWhatWentWrong(t *testing.T) {
	w := nvimWorld(t, say("first answer"), say("second answer"))
	n := w.neovim("default")
	for _, step := range [][2]string{
		{":LucAnswer<CR>", "nothing waits"},
		{":LucAttach<CR>", "no sessions yet"},
		{":LucAttach nameless<CR>", "nameless"},
		{":let g:luc.command = ['no-such-luc']<CR>:Luc hi<CR>", "cannot run"},
		{":let g:luc.command = ['sh', '-c', 'echo Welcome; echo no route >&2; exit 7']<CR>:Luc hi<CR>", "exit code 7. no route"},
	} {
		n.keys(step[0])
		n.await(nvimMessages, step[1])
	}
	has(t, n.eval(nvimMessages), "not luc's protocol")

	n.keys(":let g:luc.command = ['sh', '-c', 'echo $$ >pid; exec luc rpc']<CR>:Luc hi<CR>")
	n.await(nvimSession, "first answer")
	w.script(0, "kill -9 $(cat pid)")
	n.await(nvimTitles, "disconnected")
	n.keys(":Luc more<CR>")
	has(t, n.await(nvimSession, "second answer"), "first answer")
	n.keys(":LucNew<CR>")
	n.await(nvimTitles, "idle")
	equal(t, "a new session", n.eval(nvimSession), "")
}

func TestNeovimOnARemoteDaemon(t *testing.T) {
	needsNeovim(t)
	t.Parallel()
	m := twoMachines(t, calls(bash("touch there")), say("the end"))
	n := m.near.neovim("default")
	n.keys(":let g:luc.command = ['luc', '--remote', 'box', 'rpc']<CR>:Luc go<CR>")
	n.await(nvimWaiting, "touch there")
	m.cut()
	n.answer("touch there", "y")
	equal(t, "times shown", strings.Count(n.await(nvimSession, "the end"), "touch there"), 1)
	same(t, "files", []string{m.far.file("there"), m.near.file("there")}, "", "(none)")
}
