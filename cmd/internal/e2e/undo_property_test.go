package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

var undoSeeds = flag.Int("undo-seeds", 4, "how many random sessions to hold undo against its model")

// TestUndoAlwaysGivesTheExpectedTree runs random sessions. Each four seeds in a row are with and
// without git, and with and without file events.
func TestUndoAlwaysGivesTheExpectedTree(t *testing.T) {
	needs(t, "git")
	t.Parallel()
	for seed := range *undoSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newRandomSession(t, seed)
			const steps = 24
			for range steps {
				s.step()
			}
			if len(s.turns) > 0 {
				s.rewind(0)
			}
		})
	}
}

// randomSession is the session "s", beside what the model expects of it.
type randomSession struct {
	*world
	random *rand.Rand
	hasGit bool
	peer   *peer
	// nextCalls is the scripted model's next reply.
	nextCalls atomic.Pointer[[]scripted.Call]
	// counter makes each new text differ from all others.
	counter int

	// tree is what the workspace must hold.
	tree fileTree
	// turns can be undone, and undos redone. The last of each is the newest.
	turns []modelTurn
	undos []modelUndo
}

type modelTurn struct {
	treeChange
	// seqBefore is the last event before it.
	seqBefore string
}

type modelUndo struct {
	treeChange
	turns []modelTurn
}

func newRandomSession(t *testing.T, seed int) *randomSession {
	s := &randomSession{random: rand.New(rand.NewPCG(uint64(seed), 0)), hasGit: seed%2 == 0}
	s.world = scriptedWorld(t, scripted.Anthropic, func(*scripted.Request) reply {
		next := s.nextCalls.Swap(nil)
		if next == nil {
			return say("done")
		}
		return calls(*next...)
	}).with(fmt.Sprint("LUC_DAEMON_FILE_EVENTS=", seed/2%2 == 0))
	for _, name := range []string{"a.txt", "b.txt", "one/a.txt", "one/deep/b.txt", "two/c", "either"} {
		s.put(name, s.text())
	}
	s.sh("rm -rf .git; chmod 644 *.txt; ln -s a.txt link")
	if s.hasGit {
		s.sh(gitSetup + `git config gc.auto 0; git config maintenance.auto false; echo ` + ignoredName + ` >.gitignore
			git add -A; git commit -qm first; git checkout -qb other; git rm -qr two; echo more >>a.txt; git commit -qam second
			git checkout -q main; echo uncommitted >>b.txt`)
	}
	s.put("one/untracked", s.text())
	s.put(ignoredName, s.text())
	s.tree = readTree(t, s.Repo)
	s.peer = s.client("c").open("auto")
	return s
}

func (s *randomSession) step() {
	n := s.random.IntN(100)
	switch {
	case n < 36 || len(s.turns)+len(s.undos) == 0:
		s.turn()
	case n < 40:
		s.crashInACommand()
	case n < 58:
		s.userEdit()
	case n < 74 && len(s.undos) > 0, len(s.turns) == 0:
		s.redo()
	case n < 88:
		s.undo(len(s.turns)-1, func(flags ...string) []string { return append([]string{"undo", "s"}, flags...) })
	case n < 95:
		s.rewind(s.random.IntN(len(s.turns)))
	default:
		s.crashInAnUndo()
	}
}

func pickOne[T any](s *randomSession, from ...T) T { return from[s.random.IntN(len(from))] }

// ignoredName is ignored by git, and so is covered only because commands name it.
const ignoredName = "local.cfg"

// folder returns a name that is never anything but a folder. "either" can be of any kind.
func (s *randomSession) folder() string {
	return pickOne(s, "one", "two", "one/deep", "new/er", "d\xe9j\xe0 vu")
}

func (s *randomSession) newName() string {
	if s.random.IntN(8) == 0 {
		return pickOne(s, "either", "either/a.txt")
	}
	name := pickOne(s, "a.txt", "b.txt", "c", "link", "with space", "-dash", `"quoted"`, "new\nline", "caf\xe9", "naïve\t\\*")
	return pickOne(s, "", s.folder()+"/") + name
}

// oldName returns a file or a link that is there as the turn begins.
func (s *randomSession) oldName() string {
	names := slices.DeleteFunc(s.tree.paths(), func(name string) bool {
		return s.tree[name].mode.IsDir() || name == ".gitignore" || name == ignoredName || strings.Contains(name, "many/")
	})
	return pickOne(s, append(names, "a.txt")...)
}

func (s *randomSession) word() string {
	s.counter++
	return fmt.Sprint("word", s.counter)
}

func (s *randomSession) text() string {
	return "top " + s.word() + textPadding + "agent " + s.word() + "\n"
}

// bashWord quotes any bytes for bash, in ASCII.
func bashWord(text string) string {
	var quoted strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&quoted, `\x%02x`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return "$'" + quoted.String() + "'"
}

// command returns a shell command. It may fail, as those of a model do.
func (s *randomSession) command() string {
	name := s.newName()
	commands := []string{
		"mkdir -p PARENT; printf %s TEXT >NEW",
		"printf %s TEXT >OLD",
		"echo WORD >>OLD",
		"sed -i.bak 's/^agent .*/agent WORD/' OLD; rm -f OLD.bak",
		"sed -i.bak 's/^agent .*/agent WORD/' ./*.txt",
		`mkdir -p PARENT; printf '\0\377WORD' >NEW`,
		"printf 'WORD\\r\\nno newline WORD' >NEW",
		": >OLD",
		"rm OLD",
		"rm -r FOLDER",
		"mkdir -p PARENT; mv OLD NEW",
		"mv FOLDER " + bashWord(pickOne(s, s.folder(), "either")),
		"mkdir -p FOLDER",
		"cp -R FOLDER " + bashWord(s.folder()),
		"chmod " + pickOne(s, "600", "644", "755", "444") + " OLD",
		"chmod " + pickOne(s, "700", "755", "775") + " FOLDER",
		"ln -sfn " + pickOne(s, "a.txt", "nowhere") + " NEW",
		"ln -f OLD NEW",
		"rm -rf either; " + pickOne(s, "mkdir either; printf %s TEXT >either/a.txt", "printf %s TEXT >either", "ln -s one either"),
		pickOne(s, "rm ", "echo WORD >>") + ignoredName,
	}
	if s.hasGit {
		commands = append(commands, "git reset --hard", "git clean -fd", pickOne(s, "git stash", "git stash -u", "git stash pop"),
			"git checkout -f "+pickOne(s, "main", "other"), "git checkout -- OLD", "git add -A; git commit -m WORD",
			"git commit -a --amend -m WORD; git reflog expire --expire=now --all; git gc --prune=now")
	}
	return strings.NewReplacer("OLD", bashWord("./"+s.oldName()), "NEW", bashWord("./"+name), "PARENT", bashWord(filepath.Dir(name)),
		"FOLDER", bashWord(s.folder()), "TEXT", bashWord(s.text()), "WORD", s.word()).Replace(pickOne(s, commands...))
}

func (s *randomSession) calls() (list []scripted.Call) {
	for range 1 + s.random.IntN(3) {
		name := pickOne(s, s.oldName(), s.newName())
		switch n := s.random.IntN(8); {
		case n == 0 && utf8.ValidString(name):
			list = append(list, read(name), write(name, s.text()))
		case n == 1 && utf8.ValidString(name):
			list = append(list, read(name), edit(name, "\nagent ", "\nagent "+s.word()))
		default:
			list = append(list, bash(s.command()+"; "+s.command()))
		}
	}
	return list
}

// runTurn has the scripted model make some calls, and takes what they did into the model.
func (s *randomSession) runTurn(list []scripted.Call, await func(turnID string)) {
	for _, call := range list {
		s.t.Log("call:", call.Name, call.Arguments)
	}
	seq := s.peer.call("session/get", on(nil)).Get("last_seq").Raw
	s.nextCalls.Store(&list)
	await(s.peer.start("go"))
	change := treeChange{s.tree, readTree(s.t, s.Repo)}
	s.tree = change.after
	s.turns = append(s.turns, modelTurn{change, seq})
	s.undos = nil
	s.wantPatch(change, "--turn", "last")
}

func (s *randomSession) turn(more ...scripted.Call) {
	s.t.Log("a turn")
	s.runTurn(append(s.calls(), more...), func(turnID string) {
		has(s.t, s.peer.wait(turnID).Raw, `"completed"`)
	})
}

func (s *randomSession) crashInACommand() {
	s.t.Log("a turn that kill -9 cuts off")
	up := filepath.Join(s.Dir, s.word())
	s.runTurn(append(s.calls(), bash(s.command()+"; "+s.command()+"; touch "+up+"; sleep 600")), func(string) {
		eventually(s.t, "the command", func() bool { return exists(up) })
		s.kill()
		s.peer = s.client("c").attach()
	})
}

// userEdit changes the workspace between turns.
func (s *randomSession) userEdit() {
	name := s.oldName()
	if len(s.turns) > 0 && s.random.IntN(2) == 0 {
		last := s.turns[len(s.turns)-1]
		name = pickOne(s, append(changedPaths(last.before, last.after), name)...)
	}
	entry := s.tree[name]
	switch n := s.random.IntN(10); {
	case n < 1:
		name = s.folder()
		must(s.t, os.RemoveAll(s.path(name)))
	case n < 2 || !entry.isFile():
		name = pickOne(s, "", s.folder()+"/") + "user " + s.word()
		s.put(name, s.text())
	case n < 3:
		must(s.t, os.Remove(s.path(name)))
	case n < 4 || entry.rest == "" || entry.mode&0o200 == 0:
		must(s.t, os.Chmod(s.path(name), 0o640))
	default:
		s.put(name, "top "+s.word()+entry.rest)
	}
	s.tree = readTree(s.t, s.Repo)
	s.t.Logf("the user makes %q %v", name, s.tree[name])
}

func (s *randomSession) rewind(first int) {
	seq := s.turns[first].seqBefore
	s.undo(first, func(flags ...string) []string {
		return append([]string{"sessions", "rewind", "s", seq, "--files"}, flags...)
	})
}

// undo takes back the turns from first on, with the luc command that args returns.
func (s *randomSession) undo(first int, args func(flags ...string) []string) {
	s.noteUndo(first, s.restore(changesOf(s.turns[first:]), args))
	s.wantSessionPatch()
}

func (s *randomSession) noteUndo(first int, change treeChange) {
	s.undos = append(s.undos, modelUndo{change, slices.Clone(s.turns[first:])})
	s.turns = s.turns[:first]
}

func changesOf(turns []modelTurn) (changes []treeChange) {
	for _, turn := range turns {
		changes = append(changes, turn.treeChange)
	}
	return changes
}

func (s *randomSession) redo() {
	last := s.undos[len(s.undos)-1]
	s.restore([]treeChange{last.treeChange}, func(flags ...string) []string { return append([]string{"redo", "s"}, flags...) })
	s.undos = s.undos[:len(s.undos)-1]
	s.turns = append(s.turns, last.turns...)
	s.wantSessionPatch()
}

// restore runs a command that must take some changes back. On a conflict it must change nothing, and then work with --force.
func (s *randomSession) restore(changes []treeChange, args func(flags ...string) []string) treeChange {
	want, conflicts := withoutChanges(s.tree, changes)
	s.t.Logf("luc %s, with conflicts at %q", strings.Join(args(), " "), conflicts)
	git := s.gitState()
	if len(conflicts) == 0 {
		s.t.Log(s.luc(0, args()...).Stdout)
	} else {
		refusal := s.Run(args()...)
		if refusal.Code == 0 || !strings.Contains(refusal.Stdout+refusal.Stderr, "--force") {
			s.t.Fatalf("want a conflict, got %v", refusal)
		}
		s.wantTree("after a conflict", readTree(s.t, s.Repo), s.tree)
		s.t.Log(s.luc(0, args("--force")...).Stdout)
	}
	return s.wantRestored(want, git)
}

func (s *randomSession) wantRestored(want fileTree, git string) treeChange {
	s.wantTree("after the restore", readTree(s.t, s.Repo), want)
	equal(s.t, ".git", s.gitState(), git)
	change := treeChange{s.tree, want}
	s.tree = want
	return change
}

// crashInAnUndo first changes enough files for the undo to be still at work when the daemon is killed.
func (s *randomSession) crashInAnUndo() {
	s.turn(bash("rm -r many || { mkdir many; for i in {1..30}; do echo $i >many/$i; done; }"))
	last := len(s.turns) - 1
	want, _ := withoutChanges(s.tree, changesOf(s.turns[last:]))
	git := s.gitState()
	daemon := int(s.json("daemon", "status").Get("pid").Int())
	seq := s.peer.call("session/get", on(nil)).Get("last_seq").Int()
	s.peer.send("session/undo", on(nil))
	s.peer.find(0, "the restore to begin", func(m gjson.Result) bool {
		return m.Get("params.type").Str == "files.restoring" && m.Get("params.seq").Int() > seq
	})
	s.awaitPath(pickOne(s, append(changedPaths(s.tree, want), "")...), want)
	must(s.t, syscall.Kill(daemon, syscall.SIGKILL))
	for line := "{}"; gjson.Valid(line); { // until the socket is closed
		line, _ = s.peer.in.ReadString('\n')
	}
	s.t.Logf("kill -9 left %d paths of an undo to do", len(changedPaths(readTree(s.t, s.Repo), want)))
	s.peer = s.client("c").attach()
	s.noteUndo(last, s.wantRestored(want, git))
}

// awaitPath returns as soon as a path exists or not, as a tree has it. A restore is too quick for a ticker.
func (s *randomSession) awaitPath(name string, want fileTree) {
	for deadline := time.Now().Add(patience); name != "" && time.Now().Before(deadline); runtime.Gosched() {
		resolved, _ := filepath.EvalSymlinks(filepath.Dir(s.path(name)))
		_, err := os.Lstat(s.path(name))
		if (err == nil && resolved == filepath.Dir(s.path(name))) == want[name].exists {
			return
		}
	}
}

// gitState changes with any write to .git.
func (s *randomSession) gitState() string {
	if !s.hasGit {
		return fmt.Sprint(exists(s.path(".git")))
	}
	var state strings.Builder
	must(s.t, filepath.Walk(s.path(".git"), func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&state, name, info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return state.String()
}

// wantSessionPatch checks the whole session's diff, if the user has changed nothing between its turns.
func (s *randomSession) wantSessionPatch() {
	whole := treeChange{s.tree, s.tree}
	for i, turn := range s.turns {
		if i == 0 {
			whole.before = turn.before
		} else if !maps.Equal(whole.after, turn.before) {
			return
		}
		whole.after = turn.after
	}
	s.wantPatch(whole)
}

// wantPatch requires git to make the new tree from the old one and the output of luc diff.
func (s *randomSession) wantPatch(change treeChange, flags ...string) {
	s.t.Helper()
	diff := s.luc(0, append([]string{"diff", "s"}, flags...)...)
	copied := filepath.Join(s.Dir, "copy")
	must(s.t, os.RemoveAll(copied))
	must(s.t, os.Mkdir(copied, 0o755))
	change.before.writeTo(s.t, copied)
	if diff.Stdout != "" {
		s.put("../patch", diff.Stdout)
		s.sh("cd ../copy; git apply ../patch || { cat ../patch; exit 1; }")
	}
	s.wantTree(fmt.Sprint("after git apply of ", diff), readTree(s.t, copied).asInAPatch(), change.after.asInAPatch())
}

func (s *randomSession) wantTree(when string, got, want fileTree) {
	s.t.Helper()
	wrong := changedPaths(got, want)
	for _, name := range wrong {
		s.t.Errorf("%q: got %v, want %v", name, got[name], want[name])
	}
	if len(wrong) > 0 {
		s.t.Fatal("the tree is wrong", when)
	}
}
