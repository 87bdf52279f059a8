package tracker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

func TestEveryKindOfChange(t *testing.T) {
	bothWays(t, "mkdir d; echo 1 >d/a; echo 2 >b; echo 3 >c; ln -s b l; "+commitAll, func(t *testing.T, s *site) {
		before := s.walk()
		changes := s.run("mv d e; echo 4 >b; chmod 600 c; ln -sfn c l; mkdir empty")
		s.expect(changes,
			"b 644:2 644:4", "c 644:3 600:3", "d 755/ -", "d/a 644:1 -", "e - 755/", "e/a - 644:1", "empty - 755/", "l ->b ->c")
		s.expect(s.run("touch b; cat c; git status"))
		s.expect(s.restore(reversed(changes.Changes)))
		s.expectTree(before)
	})
}

func TestChangesBetweenCallsAreNobodys(t *testing.T) {
	bothWays(t, "echo 1 >a; "+commitAll, func(t *testing.T, s *site) {
		s.expect(s.run("true"))
		s.sh("echo mine >a; echo new >b")
		s.expect(s.run("git reset -q --hard; git clean -qf"), "a 644:mine 644:1", "b 644:new -")
	})
}

func TestAnEditChangesEveryNameOfItsFile(t *testing.T) {
	bothWays(t, "mkdir d; echo 1 >a; ln a d/b; echo 1 >c; ln c ../outside; "+commitAll, func(t *testing.T, s *site) {
		s.tracker().Warm()
		recording := s.begin("one", true, "a", "c")
		s.sh("echo 2 >a; echo 2 >c; echo mine >user")
		s.expect(end(recording), "a 644:1 644:2", "c 644:1 644:2", "d/b 644:1 644:2", "c ! other names")
	})
}

func TestHardLinksAndMappedWrites(t *testing.T) {
	bothWays(t, "echo 1 >a; ln a ../outside; echo 1 >b; echo 1 >m", func(t *testing.T, s *site) {
		s.expect(s.run("echo 2 >../outside"), "a 644:1 644:2")
		s.expect(s.run("ln b c; echo 3 >c"), "b 644:1 644:3", "c - 644:3")

		recording := s.begin("one", false)
		file, err := os.OpenFile(s.root+"/m", os.O_RDWR, 0)
		check(t, err)
		mapped, err := unix.Mmap(int(file.Fd()), 0, 2, unix.PROT_WRITE, unix.MAP_SHARED)
		check(t, err)
		check(t, file.Close())
		mapped[0] = '9'
		check(t, unix.Msync(mapped, unix.MS_SYNC))
		check(t, unix.Munmap(mapped))
		s.expect(end(recording), "m 644:1 644:9")
	})
}

func TestIgnoredFiles(t *testing.T) {
	const setup = `printf '.env\n*.o\nout/\n*.keep\n' >.gitignore; echo secret >.env; mkdir out; echo 1 >out/x; echo 1 >a.o; echo 1 >notes
		git init -q; echo 1 >a.keep; git add -f a.keep; ` + commitAll
	bothWays(t, setup, func(t *testing.T, s *site) {
		s.expect(s.run("echo 2 >a.keep; echo 2 >a.o; echo 2 >b.o; echo 2 >out/x"), "a.keep 644:1 644:2")
		s.expect(s.run("echo other >.env"), ".env ! ignored")
		s.expect(s.run("rm .env", ".env"), ".env 644:other -")
		s.expect(s.run("rm -r out", "out"), "out 755/ -", "out/x 644:2 -")
		s.expect(s.run("mkdir out; echo 3 >out/y", "out"), "out - 755/", "out/y - 644:3")

		// What enters or leaves the index has not been created or deleted.
		changes := s.run("echo notes2 >.gitignore")
		if len(changes.Changes) != 1 || len(changes.Uncovered) != 0 {
			t.Fatal(changes)
		}
		s.expect(s.run("echo 4 >out/y"), "out/y 644:3 644:4")
		s.expect(s.run("echo out >.gitignore; echo 5 >out/y"), ".gitignore 644:notes2 644:out", "out/y 644:4 644:5")
		s.expect(s.run("git add -f out/y"), ".git ! index")
		s.expect(s.run("echo 6 >out/y; echo 1 >out/z"), "out/y 644:5 644:6")

		s.sh(fmt.Sprintf("mkdir -p out/big; cd out/big; touch $(seq %d)", MaxNamedFiles+1))
		s.expect(s.run("true", "out/big"))
		s.expect(s.run("rm out/big/1", "out/big"), "out/big ! over 200 files")
	})
}

func TestNamedPathsOutside(t *testing.T) {
	bothWays(t, "echo 1 >../outside; echo 1 >a; "+commitAll, func(t *testing.T, s *site) {
		const script = "echo 2 >../outside; mkdir ../new; echo 3 >../new/file; echo >>.git/config"
		changes := s.run(script, "../outside", "../new/file", ".git/config")
		s.expect(changes, "../new - 755/", "../new/file - 644:3", "../outside 644:1 644:2", ".git/config ! git's own")
		s.expect(s.restore(reversed(changes.Changes)))
		s.sh(`test "$(cat ../outside)" = 1; test ! -e ../new`)
	})
}

func TestFilesThatCannotBeCovered(t *testing.T) {
	bothWays(t, "head -c 2000000 /dev/zero >huge; mkfifo pipe; echo 1 >a", func(t *testing.T, s *site) {
		s.expect(s.run("echo 2 >a"), "a 644:1 644:2")
		s.expect(s.run("echo >>huge; rm pipe; echo 3 >a"), "a 644:2 644:3", "huge ! limit of 1 MiB", "pipe ! pipe")
		s.expect(s.run("true"))
		many := s.run("for i in $(seq 30); do mkfifo p$i; done").Uncovered
		if len(many) != maxUncovered+1 || !strings.HasPrefix(many[maxUncovered].Why, "10 more") {
			t.Fatal(many)
		}
	})
}

func TestUnreadable(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	bothWays(t, "mkdir d; echo 1 >d/a; echo 1 >b; chmod 0 b", func(t *testing.T, s *site) {
		s.expect(s.run("chmod 0 d"), "d 755/ 0/", "d/a ! cannot be read")
		s.expect(s.run("chmod 755 d; rm -f b"), "d 0/ 755/", "b ! cannot be read")
		s.expect(s.run("echo 2 >d/a"), "d/a 644:1 644:2")
	})
}

func TestRootIsDeleted(t *testing.T) {
	bothWays(t, "echo 1 >a", func(t *testing.T, s *site) {
		changes := s.run(`rm -r "$PWD"`)
		s.expect(changes, ". 755/ -", "a 644:1 -")
		s.expect(s.restore(reversed(changes.Changes)))
		s.expect(s.run(`cd ..; rm -r "my work"; mkdir "my work"; echo 2 >"my work/a"`), "a 644:1 644:2")
		s.expect(s.run("echo 3 >a"), "a 644:2 644:3")
	})
}

func TestStateFolderInsideTheWorkspace(t *testing.T) {
	bothWays(t, "echo 1 >a", func(t *testing.T, s *site) {
		s.root = s.dir
		s.settings.Home = "/elsewhere"
		s.expect(s.run("echo 2 >'my work/a'"), "my work/a 644:1 644:2")
		s.expect(s.run("true"))
	})
}

func TestDeclinedWorkspaces(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a; echo 1 >b; head -c 5000 /dev/zero >c")
	s.settings.Home = s.root
	s.expect(s.run("echo 2 >a; echo 2 >b", "a"), "a 644:1 644:2", " ! home folder")

	s.restart()
	s.settings.Home = s.dir
	s.settings.MaxBytes = 4000
	s.expect(s.run("echo 3 >b"), " ! more than 4000 bytes")
	s.settings.MaxBytes = 6000
	s.expect(s.run("echo 4 >b; cp c d"), "b 644:3 644:4", "d ! more than 6000 bytes")
	s.expect(s.run("printf %2000s >b"), "b 644:4 644:"+strings.Repeat(" ", 2000))
}

func TestBeginFailsIfNothingCanBeSaved(t *testing.T) {
	bothWays(t, "echo 1 >a", func(t *testing.T, s *site) {
		s.expect(s.run("true"))
		s.sh("echo mine >a; mv ../state/content ../state/aside; touch ../state/content")
		_, err := s.tracker().Begin(t.Context(), workspace.Work{})
		if err == nil {
			t.Fatal("work began although a file was not saved")
		}
		s.sh("rm ../state/content; mv ../state/aside ../state/content")
		s.expect(s.run("rm a"), "a 644:mine -")
	})
}

func TestFullDisk(t *testing.T) {
	bothWays(t, "echo 1 >a; mkdir ../state", func(t *testing.T, s *site) {
		out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", s.dir+"/state").CombinedOutput()
		if err != nil {
			t.Skipf("a small file system cannot be mounted here: %s", out)
		}
		defer func() { check(t, exec.Command("umount", "-l", s.dir+"/state").Run()) }()
		const fill = "cat /dev/zero >../state/filler || true"
		s.expect(s.run("echo 2 >a; "+fill), "a ! no space left")
		_, err = s.tracker().Begin(t.Context(), workspace.Work{})
		if !errors.Is(err, unix.ENOSPC) {
			t.Fatalf("got %v", err)
		}
		s.sh("rm ../state/filler")
		s.expect(s.run("echo 3 >a"), "a 644:2 644:3")
	})
}

func TestOverlappingWork(t *testing.T) {
	bothWays(t, "echo 0 >a; echo 0 >b; echo 0 >c", func(t *testing.T, s *site) {
		command := s.begin("one", false)
		edit := s.begin("two", true, "a", "new/file")
		s.sh("echo 1 >a; echo 1 >b; mkdir new; echo 1 >new/file")
		s.expect(end(edit), "a 644:0 644:1", "new - 755/", "new/file - 644:1")
		s.expect(end(command), "b 644:0 644:1")

		one := s.begin("one", false)
		two := s.begin("two", false, "b")
		s.sh("echo 2 >b; echo 2 >c")
		s.expect(end(one), "c 644:0 644:2 shared")
		s.expect(end(two), "b 644:1 644:2", "c 644:0 644:2 shared")

		// The edit reaches the log first, so it takes the command's earlier change along.
		command = s.begin("one", false)
		s.sh("echo 3 >a; echo 3 >b")
		edit = s.begin("one", true, "a")
		s.sh("echo 4 >a")
		s.expect(end(edit), "a 644:1 644:4")
		s.sh("echo 5 >a")
		s.expect(end(command), "a 644:4 644:5", "b 644:2 644:3")
	})
}

func TestAnEditDoesNotWaitForTheFirstScan(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a; "+commitAll+`; mkdir ../bin; mkfifo ../running ../go-on
		printf '#!/bin/sh\n[ -e "%s/../passed" ] || { echo >"%s/../running"; cat "%s/../go-on"; }\nexec %s "$@"\n' \
			"$PWD" "$PWD" "$PWD" "$(command -v git)" >../bin/git; chmod +x ../bin/git`)
	s.settings.Git.Environ = append([]string{"PATH=" + s.dir + "/bin:" + os.Getenv("PATH")}, s.environ[1:]...)
	s.tracker().Warm()
	s.sh("cat ../running")
	edit := s.begin("one", true, "a")
	s.sh("echo 2 >a")
	s.expect(end(edit), "a 644:1 644:2")
	s.sh("touch ../passed; : >../go-on")
	s.expect(s.run("echo 3 >a"), "a 644:2 644:3")
}

func TestLiveAndTrim(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a")
	tracker := s.tracker()
	recording, err := tracker.Begin(t.Context(), workspace.Work{})
	check(t, err)
	s.sh("echo 2 >a")
	s.pool.Trim(0)
	changes := recording.End()
	s.expect(changes, "a 644:1 644:2")
	change := changes.Changes[0]
	expectLive := func(states ...api.FileState) {
		t.Helper()
		var want []string
		for _, state := range states {
			want = append(want, state.Content)
		}
		slices.Sort(want)
		if !slices.Equal(s.pool.Live(), want) {
			t.Fatalf("got %q, want %q", s.pool.Live(), want)
		}
	}
	expectLive(change.Before, change.After)
	recording.Forget()
	expectLive(change.After)
	s.pool.Trim(0)
	expectLive()
	recording, err = tracker.Begin(t.Context(), workspace.Work{})
	check(t, err)
	s.sh("echo 3 >a")
	s.expect(end(recording), "a 644:2 644:3")
}
