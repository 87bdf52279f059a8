package tracker

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

func (s *site) onlyInterrupted() api.Changes {
	s.t.Helper()
	work := s.interrupted()
	if len(work) != 1 || work[0].Workspace != s.root || work[0].Family != "one" {
		s.t.Fatalf("got %+v", work)
	}
	return work[0].Changes
}

// crashNow ends the daemon, and dates its last heartbeat so that what is written from now on is too late for its work.
func (s *site) crashNow() {
	s.pool.Close()
	markers, err := filepath.Glob(s.pool.markerDir() + "/*")
	check(s.t, err)
	deadline := time.Now()
	for _, path := range markers {
		check(s.t, os.Chtimes(path, deadline, deadline.Add(-afterlife)))
	}
	for { // until the file system's clock has passed it too
		check(s.t, os.WriteFile(s.dir+"/clock", []byte("now"), 0o600))
		info, err := os.Stat(s.dir + "/clock")
		check(s.t, err)
		if info.ModTime().After(deadline) {
			return
		}
	}
}

func TestInterruptedCommand(t *testing.T) {
	const setup = "echo .env >.gitignore; echo s >.env; echo 1 | tee a b c; " + commitAll + "; echo mine >b"
	bothWays(t, setup, func(t *testing.T, s *site) {
		s.expect(s.run("echo 2 >c"), "c 644:1 644:2")
		s.begin("one", false)
		s.sh("echo 3 >c")
		end(s.begin("two", true, "other")) // the first change is seen before the crash
		s.sh("rm a b .gitignore; echo 4 >c; echo 4 >d")
		want := []string{".gitignore 644:.env -", "a 644:1 -", "b 644:mine -", "c 644:2 644:4", "d - 644:4"}
		s.expect(s.onlyInterrupted(), want...)

		s.sh("echo later >d")
		s.expect(s.onlyInterrupted(), want...)
		s.interrupted()[0].Forget()
		if len(s.interrupted()) != 0 {
			t.Fatal("it was not forgotten")
		}
	})
}

func TestInterruptedEdit(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a; echo 1 >b")
	s.begin("one", true, "a")
	s.sh("echo 2 >a; echo 2 >b")
	s.expect(s.onlyInterrupted(), "a 644:1 644:2")
}

func TestEndedButNotLogged(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a")
	recording := s.begin("one", false)
	s.sh("echo 2 >a")
	recording.End()
	s.sh("echo 3 >a")
	s.expect(s.onlyInterrupted(), "a 644:1 644:2")
}

func TestChangesLongAfterACrash(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "mkdir d e f; echo 1 | tee a b d/a e/a f/a")
	s.begin("one", false)
	s.sh("echo 2 >a; rm d/a e/a; mkdir new; echo 2 >new/a")
	s.crashNow()
	s.sh("echo mine >b; echo mine | tee e/mine new/mine; rm f/a")
	s.expect(s.onlyInterrupted(),
		"a 644:1 644:2", "d/a 644:1 -", "e/a 644:1 - shared", "new - 755/", "new/a - 644:2", "b ! after luc had stopped", "f/a ! after luc")
}

func TestTheHeartbeatGoesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "")
	marker := s.begin("one", false).(*recording).file.path
	check(t, os.Chtimes(marker, time.Unix(1, 0), time.Unix(1, 0)))
	for range time.Tick(heartbeat / 5) {
		_, lastBeat := readMarker(marker)
		if lastBeat.Unix() > 1 {
			return
		}
	}
}

func TestTheLedgerIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a; echo 1 >b")
	s.begin("one", false, "a")
	s.sh("echo 2 >a; echo 2 >b")
	check(t, os.Truncate(s.pool.ledgerPath(s.root), 20))
	s.expect(s.onlyInterrupted(), "a 644:1 644:2", " ! is lost")
	s.expect(s.run("echo 3 >b"), "b 644:2 644:3")
}

func TestARestartTrustsOnlyWhatIsStillThere(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a; echo 2 >b")
	s.expect(s.run("true"))
	s.sh("cp -p a ../old; echo 3 >a; touch -r ../old a; rm -r ../state/content")
	s.restart()
	s.expect(s.run("rm a b"), "a 644:3 -", "b 644:2 -")
}
