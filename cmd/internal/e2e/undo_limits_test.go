package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// noise returns lines that compress poorly.
func noise(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for line := 0; text.Len() < size; line++ {
		fmt.Fprintf(&text, "line %d: %x%x%x\n", line, random.Uint64(), random.Uint64(), random.Uint64())
	}
	return text.String()
}

func (w *world) checkpointsDir() string { return filepath.Join(w.Home, "state", "checkpoints") }

// eachFile visits the regular files below a folder. The daemon may remove some meanwhile.
func (w *world) eachFile(dir string, visit func(path string, info fs.FileInfo)) {
	w.t.Helper()
	must(w.t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			visit(path, info)
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
}

func (w *world) bytesIn(dir string) (total int64) {
	w.eachFile(dir, func(_ string, info fs.FileInfo) { total += info.Size() })
	return total
}

func TestACommandDoesNotRunIfItsCheckpointDoesNotFitTheDisk(t *testing.T) {
	t.Parallel()
	destroy := calls(bash("find . -name 'draf*' -delete; touch ran"))
	w := newWorld(t, calls(bash("true")), say("done"), destroy, say("done"), destroy, say("done")).project()
	must(t, os.MkdirAll(filepath.Dir(w.checkpointsDir()), 0o700))
	must(t, os.Mkdir(w.checkpointsDir(), 0o700))
	out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", w.checkpointsDir()).CombinedOutput()
	if err != nil {
		t.Skipf("a small file system cannot be mounted here: %s", out)
	}
	t.Cleanup(func() {
		w.luc(0, "daemon", "stop")
		must(t, exec.Command("umount", "-l", w.checkpointsDir()).Run())
	})
	w.auto("one")
	filler := filepath.Join(w.checkpointsDir(), "filler")
	if os.WriteFile(filler, make([]byte, 8<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	w.put("draft", noise(1, 100_000))
	before := w.treeState()

	w.luc(0, "-p", "-c", "--permission-mode", "auto", "two")
	has(t, w.texts(4, "tool")[1], "not run", "no space left on device")
	equal(t, "with a full disk", w.treeState(), before)

	must(t, os.Remove(filler))
	w.luc(0, "-p", "-c", "--permission-mode", "auto", "three")
	same(t, "with room", []string{w.file("draft"), w.file("ran")}, "(none)", "")
	w.luc(0, "undo", "s")
	equal(t, "after undo", w.treeState(), before)
}

func TestGCKeepsTheCapAndUndoSaysWhatIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("rm old; echo x >>small")), say("done"), calls(bash("rm new")), say("done"))
	const limit = 1 << 20
	w.configure(fmt.Sprintf("checkpoints: {max_bytes: %d}", limit))
	w.put("small", "first\n")
	w.put("old", noise(1, limit*9/10))
	w.luc(0, "-p", "-n", "older", "--permission-mode", "auto", "go")
	w.put("new", noise(2, limit*9/10))
	w.auto("go")
	contents := filepath.Join(w.checkpointsDir(), "content")
	if w.bytesIn(contents) <= limit*3/4 {
		t.Fatalf("the copies take only %d bytes", w.bytesIn(contents))
	}

	const lowered = limit * 3 / 4
	w.luc(0, "daemon", "stop")
	w.configure(fmt.Sprintf("checkpoints: {max_bytes: %d}", lowered))
	yesterday := time.Now().Add(-24 * time.Hour) // the copies of the last minutes always stay
	w.eachFile(contents, func(path string, _ fs.FileInfo) { must(t, os.Chtimes(path, yesterday, yesterday)) })
	w.luc(0, "sessions", "gc")
	if w.bytesIn(contents) > lowered {
		t.Errorf("after gc the copies take %d bytes", w.bytesIn(contents))
	}

	before := w.treeState()
	has(t, w.luc(1, "undo", "older").Stdout, "Nothing was changed", "old: luc no longer has this version")
	has(t, w.luc(0, "diff", "older").Stderr, "left out: old: luc no longer has this version")
	equal(t, "after an undo that cannot be done", w.treeState(), before)
	w.luc(0, "undo", "s")
	equal(t, "the newer session's file is back", w.file("new") == noise(2, limit*9/10), true)
}

func TestSmallEditsOfALargeFileTakeLittleSpace(t *testing.T) {
	t.Parallel()
	var edits []scripted.Call
	for i := range 10 {
		edits = append(edits, edit("large", fmt.Sprintf("line %d:", i*7000+1), "edited:"),
			bash(fmt.Sprintf("sed -i.bak '%ds/line/changed/' large; rm large.bak", i*7000+100)))
	}
	w := newWorld(t, calls(edits...), say("done"))
	original := noise(1, 4<<20)
	w.put("large", original)
	w.auto("go")
	equal(t, "edits", len(w.stored("s", "files.changed")), 20)
	if used := w.bytesIn(w.Home); used >= 10<<20 {
		t.Errorf("luc keeps %d bytes", used)
	}
	w.luc(0, "undo", "s")
	equal(t, "undo brings back the original", w.file("large") == original, true)
}

func TestAPipeCostsOnlyItsOwnCoverage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("rm pipe NOTES.txt; mkfifo made; echo x >>src/b.txt")), say("done")).project()
	before := w.treeState()
	must(t, syscall.Mkfifo(w.path("pipe"), 0o600))
	w.auto("go")
	has(t, w.luc(0, "undo", "s").Stdout, "Not covered: pipe: it is a pipe", "Not covered: made: it is a pipe")
	must(t, os.Remove(w.path("made")))
	equal(t, "after undo", w.treeState(), before)
}

func TestAnUnreadableFileCostsOnlyItsOwnCoverage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("rm -f locked NOTES.txt; echo x >>src/b.txt")), say("done")).project()
	before := w.treeState()
	must(t, os.WriteFile(w.path("locked"), []byte("x"), 0o200))
	start := w.Command("-p", "-n", "s", "--permission-mode", "auto", "go")
	if os.Getuid() == 0 { // root reads anything, so the daemon starts without that power
		needs(t, "setpriv")
		start = exec.Command("setpriv", append([]string{"--bounding-set=-dac_override,-dac_read_search"}, start.Args...)...)
		start.Dir = w.Repo
		start.Env = w.Env
	}
	w.exits(0, rig.Start(start))
	has(t, w.luc(0, "undo", "s").Stdout, "Not covered: locked: it cannot be read")
	equal(t, "after undo", w.treeState(), before)
}

func TestGuardedContentIsRestoredAndNeverShown(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"changed":           "echo MORE=1 >>.env",
		"removed":           "rm .env",
		"renamed":           "mv .env notes.md",
		"copied":            "cp .env notes.md",
		"tracked and reset": "git checkout -q src",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash(command)), say("done"), say("again")).project()
			w.sh("echo A=plain-committed >src/.env; git add -f src/.env; git commit -qm second; echo A=plain-edited >src/.env")
			before := w.treeState()
			shown := w.auto("go").String()
			for _, args := range [][]string{
				{"diff", "s"}, {"diff", "s", "--json"}, {"undo", "s", "--json"}, {"redo", "s"}, {"undo", "s"}, {"-p", "-c", "next"},
				{"sessions", "show", "s", "--json"}, {"sessions", "export", "s"},
			} {
				result := w.luc(0, args...)
				shown += result.Stdout + result.Stderr
			}
			equal(t, "after undo", w.treeState(), before)
			secrets := []string{"plain-looking", "plain-committed", "plain-edited"}
			lacks(t, shown+string(w.rawRequest(2).Body), secrets...)
			w.eachFile(w.Home, func(path string, _ fs.FileInfo) { lacks(t, w.file(path), secrets...) })
		})
	}
}

func TestUndoLeavesTheUsersFileInAFolderThatWasAFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("rm run NOTES.txt; mkdir run; echo y >run/y")), say("done")).project()
	before := w.treeState()
	w.auto("go")
	w.put("run/mine", "mine")
	edited := w.treeState()
	has(t, w.luc(1, "undo", "s").Stdout, "Nothing was changed", "Conflict: run")
	equal(t, "after a conflict", w.treeState(), edited)
	must(t, os.Remove(w.path("run/mine")))
	w.luc(0, "undo", "s")
	equal(t, "after undo", w.treeState(), before)
}

func TestRedoRemovesTheFoldersThatUndoHadToMake(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash(`rm plain/f $'caf\xe9'/f`)), say("done"))
	w.put("plain/f", "x")
	w.put("caf\xe9/f", "x")
	before := w.treeState()
	w.auto("go")
	must(t, os.Remove(w.path("plain")))
	must(t, os.Remove(w.path("caf\xe9")))
	tidied := w.treeState()
	w.luc(0, "undo", "s")
	equal(t, "after undo", w.treeState(), before)
	w.luc(0, "redo", "s")
	equal(t, "after redo", w.treeState(), tidied)
}
