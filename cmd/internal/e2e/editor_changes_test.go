package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	nvimDiff = `join(getbufline('luc://diff', 1, '$'), "\n")`
	// nvimChoices stands in for a picker, as plugins do. It notes what is shown, and takes the choice g:choice.
	nvimChoices = `:lua vim.ui.select = function(items, _, pick) ` +
		`vim.g.previewed = vim.fn.join(vim.fn.getbufline(vim.fn.winbufnr(1), 1, '$'), '\n'); pick(items[vim.g.choice]) end<CR>`
)

func TestACPShowsWhatACommandChanged(t *testing.T) {
	t.Parallel()
	const command = `printf 'one\n2\n' > a.txt; echo made > 'new file'; rm gone.txt; mv from.txt to.txt; chmod -x run.sh; ` +
		`printf '\0' > blob; echo PRINTED; exit 3`
	w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": command})), say("DONE"))
	for name, content := range map[string]string{"a.txt": "one\ntwo\n", "gone.txt": "bye\n", "from.txt": "moves\n", "run.sh": "true\n"} {
		w.put(name, content)
	}
	live := w.ide(obj{}).create().mode("auto")
	live.stops(live.prompt("go"), "end_turn")
	for _, e := range []*ide{live, w.ide(obj{}).join("session/load")} {
		end := e.ends()[0]
		equal(t, "diffs", end.Get(`content.#(type=="diff")#.[path,oldText,newText]`).Raw, strings.ReplaceAll(
			`[["DIR/a.txt","one\ntwo\n","one\n2\n"],["DIR/gone.txt","bye\n",""],["DIR/new file",null,"made\n"]]`, "DIR", w.Repo))
		has(t, end.Get("content.#.content.text").Raw, "PRINTED", "Deleted: "+w.path("gone.txt"), "from.txt → "+w.path("to.txt"),
			"New mode 644", "Binary content: "+w.path("blob"))
		lacks(t, end.Raw, "no diff here")
		equal(t, "the first changed line", end.Get("locations.0.line").Int(), 2)
	}
}

func TestACPNamesAGuardedFileWithoutItsContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(scripted.Tool("Bash", obj{"command": "sh rotate.sh"})), say("DONE"))
	w.put(".env", "TOKEN=fake-old-value\n")
	w.put("rotate.sh", "echo TOKEN=fake-new-value > .env\n")
	e := w.ide(obj{}).create().mode("auto")
	e.stops(e.prompt("go"), "end_turn")
	has(t, e.ends()[0].Raw, "Not shown: "+w.path(".env"))
	lacks(t, e.ends()[0].Raw, "fake-old-value", "fake-new-value")
}

func TestACPShowsWhatASubagentChanged(t *testing.T) {
	t.Parallel()
	delegate := scripted.Tool("Agent", obj{"description": "write", "prompt": "write it", "subagent_type": "general-purpose"})
	w := newWorld(t, calls(delegate), calls(write("a.txt", "BELOW\n")), say("REPORT"), say("DONE"))
	e := w.ide(obj{}).create().mode("auto")
	e.stops(e.prompt("go"), "end_turn")
	change := e.sees("Subagent: changed by")
	equal(t, "the diff", change.Get("content.0.[path,newText]").Raw, `["`+w.path("a.txt")+`","BELOW\n"]`)
}

func TestNeovimShowsTheDiffOfATurnAndOfASession(t *testing.T) {
	w := nvimWorld(t, calls(write("first.txt", "FIRST\n")), say("ONE"),
		calls(scripted.Tool("Bash", obj{"command": `printf 'one\n2\nvim: set tabstop=3:\n' > 'a %.txt'`})), say("TWO"))
	w.put("a %.txt", "one\ntwo\n")
	n := w.neovim("auto")
	n.keys(":LucDiff<CR>")
	n.await(nvimMessages, "there is no session")
	n.keys(":Luc first<CR>:Luc second<CR>")
	has(t, n.await(nvimSession, "TWO"), "changed a %.txt")
	w.put("mine.txt", "MINE\n")

	n.keys(":LucDiff session<CR>")
	lacks(t, n.await(nvimDiff, "+FIRST"), "MINE")
	n.keys("q:LucDiff<CR>")
	n.await(nvimTitles, "the last turn")
	has(t, n.eval(nvimDiff), "# modified a %.txt (+2 -1), by Bash", "\n-two\n+2\n")
	lacks(t, n.eval(nvimDiff), "FIRST")
	n.keys("/^+2<CR><CR>")
	equal(t, "where Enter leads", n.eval("expand('%:t') .. ':' .. line('.') .. ':' .. &tabstop"), "a %.txt:2:8")
}

func TestNeovimUndoesAndRedoesATurn(t *testing.T) {
	w := nvimWorld(t, calls(scripted.Tool("Bash", obj{"command": "echo after > a.txt; echo made > new.txt"})), say("DONE"))
	w.put("a.txt", "before\n")
	n := w.neovim("auto", "a.txt")
	n.keys(nvimChoices + ":Luc change it<CR>")
	n.await(nvimSession, "DONE")
	n.await(nvimTitles, "idle")
	restore := func(command, choice string) (preview string) {
		n.keys(":let [g:previewed, g:choice] = ['', " + choice + "]<CR>:messages clear<CR>:" + command + "<CR>")
		return n.await("g:previewed", ".txt")
	}

	has(t, restore("LucUndo", "2"), "> change it", "restore a.txt, by Bash", "remove new.txt")
	restore("LucUndo", "1")
	n.await(nvimMessages, "the undo changed 2 files")
	equal(t, "the buffer", n.buffer("a.txt"), "before")
	equal(t, "the history", n.eval("histget(':')"), "Luc change it")
	_, err := os.Stat(w.path("new.txt"))
	equal(t, "new.txt is gone", os.IsNotExist(err), true)

	restore("LucRedo", "1")
	n.await(nvimMessages, "the redo changed 2 files")
	equal(t, "the buffer", n.buffer("a.txt"), "after")

	n.keys("ccmine<Esc>:w<CR>")
	has(t, restore("LucUndo", "1"), "Conflict: a.txt")
	n.await(nvimMessages, "the undo changed 1 file")
	equal(t, "the buffer", n.buffer("a.txt"), "mine")
}

func TestNeovimShowsTheFilesOfAPatch(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: new.txt\n+made\n*** Update File: a.txt\n@@\n-one\n+two\n*** End Patch\n"
	w := nvimWorld(t, calls(scripted.Tool("apply_patch", obj{"input": patch})), say("DONE"))
	w.put("a.txt", "one\n")
	n := w.neovim("default", "a.txt")
	n.keys("A!<Esc>:Luc go<CR>")
	has(t, n.answer("+two", "y"), "You have unsaved changes in a.txt")
	has(t, n.await(nvimSession, "DONE"), "apply_patch new.txt, a.txt", "+made")
}
