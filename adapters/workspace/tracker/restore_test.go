package tracker

import (
	"os"
	"testing"

	"github.com/luc-harness/luc/api"
)

func TestRestoreOfReadOnlyAndSwappedKinds(t *testing.T) {
	const setup = "mkdir -p ro/sub d k; echo 1 | tee ro/a ro/sub/b d/a k/a f; chmod 444 ro/a; chmod 555 ro/sub ro; chmod 4755 f"
	bothWays(t, setup, func(t *testing.T, s *site) {
		before := s.walk()
		changes := s.run(`chmod u+w ro ro/sub; rm -rf ro/a ro/sub d f k; echo 2 >ro/new; chmod u-w ro
			echo 2 >d; mkdir f; echo 2 >f/a; ln -s f k`).Changes
		after := s.walk()
		var paths []string
		for _, c := range changes {
			paths = append(paths, c.Path)
		}
		states, problems, err := s.tracker().States(t.Context(), paths)
		check(t, err)
		s.expect(api.Changes{Uncovered: problems})
		for _, c := range changes {
			if states[c.Path] != c.After {
				t.Fatalf("%s is %+v, not %+v", c.Path, states[c.Path], c.After)
			}
		}
		s.expect(s.restore(reversed(changes)))
		s.expectTree(before)
		s.expect(s.restore(changes))
		s.expectTree(after)

		s.sh("rm d; rm -r f k; mkdir -m 700 k") // as a restore that was killed leaves them
		s.expect(s.restore(reversed(changes)))
		s.expectTree(before)
	})
}

func TestRestoreLeavesAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "mkdir d gone ../elsewhere; echo 1 | tee a b d/a gone/a; git init -q")
	changes := s.run("echo 2 | tee a b; rm d/a gone/a; mkdir new; echo 2 >new/a").Changes
	s.sh("echo mine | tee a new/mine; rmdir d gone; ln -s ../elsewhere d")
	file := changes[0].Before
	back := append(reversed(changes),
		api.PathChange{Path: ".git/hooks/x", After: file}, api.PathChange{Path: "../x", After: file},
		api.PathChange{Path: s.dir + "/state/x", After: file},
		api.PathChange{Path: "lost", After: api.FileState{Kind: api.KindFile, Content: s.options.Contents.ID([]byte("never kept"))}})
	s.expect(s.restore(back),
		".git/hooks/x ! git's own", "../x ! not a plain path", "../state/x ! luc's own", "a ! changed since", "lost ! no longer kept",
		"new ! other files", "d/a ! behind a symbolic link")
	got := s.sh("cat a b gone/a; ls new; ls ../elsewhere")
	if got != "mine\n1\n1\nmine" {
		t.Fatal(got)
	}
	_, problems, err := s.tracker().States(t.Context(), []string{"d/a"})
	check(t, err)
	s.expect(api.Changes{Uncovered: problems}, "d/a ! behind a symbolic link")
}

// This matters on a file system that ignores case, as macOS has.
func TestRestoreOfARenameToOtherCase(t *testing.T) {
	bothWays(t, "mkdir d; echo 1 >a; echo 2 >d/b", func(t *testing.T, s *site) {
		before := s.walk()
		changes := s.run("mv a x; mv x A; mv d x; mv x D")
		s.expect(changes, "A - 644:1", "D - 755/", "D/b - 644:2", "a 644:1 -", "d 755/ -", "d/b 644:2 -")
		s.expect(s.restore(reversed(changes.Changes)))
		s.expectTree(before)
	})
}

func TestANameThatIsNotUTF8(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "")
	if os.WriteFile(s.root+"/\xff", []byte("1"), 0o600) != nil {
		t.Skip("this file system refuses such a name")
	}
	before := s.walk()
	changes := s.run("rm ./*")
	s.expect(changes, `"\xff" 600:1 -`)
	s.expect(s.restore(reversed(changes.Changes)))
	s.expectTree(before)
}
