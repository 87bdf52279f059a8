package index

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempRoot(t *testing.T) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return root
}

func runGit(t *testing.T, root string, args ...string) []string {
	cmd := exec.Command("git", args...)
	cmd.Dir = root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root + "/.git/none", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	check(t, err)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

func update(t *testing.T, x *Index) []Change {
	t.Helper()
	changes, err := x.Update(t.Context())
	check(t, err)
	return changes
}

// TestRandomChangesAgainstGit holds the index, and the changes that it tells of, against a new index and git's own listing.
func TestRandomChangesAgainstGit(t *testing.T) {
	for _, noEvents := range []bool{false, true} {
		t.Run(fmt.Sprint("NoEvents=", noEvents), func(t *testing.T) {
			t.Parallel()
			root := tempRoot(t)
			runGit(t, root, "init", "-q")
			x := New(root, Options{NoEvents: noEvents})
			defer x.Close()
			random := rand.New(rand.NewPCG(1, 2))
			told := map[string]bool{}
			for round := range 150 {
				for range 1 + random.IntN(4) {
					scramble(t, random, root)
					if round%2 == 0 {
						x.Listings() // a search takes the events, and no change is lost by that
					}
				}
				for _, c := range update(t, x) {
					if told[c.Path] != (c.Was == Indexed) {
						t.Fatalf("round %d: %+v does not follow the last change", round, c)
					}
					told[c.Path] = c.Is == Indexed
				}
				maps.DeleteFunc(told, func(_ string, indexed bool) bool { return !indexed })
				fresh := New(root, Options{NoEvents: true})
				update(t, fresh)
				want := maps.Collect(fresh.All())
				sameFile := func(a, b Stat) bool { return a == b || (a.IsDir() && a.Mode == b.Mode) }
				if !maps.EqualFunc(maps.Collect(x.All()), want, sameFile) || len(told) != len(want) {
					t.Fatalf("round %d: got %v and was told %v, want %v", round, maps.Collect(x.All()), told, want)
				}
				maps.DeleteFunc(want, func(_ string, stat Stat) bool { return stat.IsDir() })
				listed := slices.DeleteFunc(runGit(t, root, "ls-files", "-zco", "--exclude-standard"), func(path string) bool {
					info, err := os.Lstat(filepath.Join(root, path))
					return err != nil || info.IsDir()
				})
				slices.Sort(listed)
				if !slices.Equal(slices.Sorted(maps.Keys(want)), listed) {
					t.Fatalf("round %d: got %q, but git lists %q", round, slices.Sorted(maps.Keys(want)), listed)
				}
			}
		})
	}
}

// scramble does one random thing among a few names. Many fail, which is fine.
func scramble(t *testing.T, random *rand.Rand, root string) {
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	pick := func() string {
		return filepath.Join(root, oneOf("", "a", "b"), oneOf("", "a", "b"), oneOf("a", "b", "c"))
	}
	path := pick()
	rules := []byte(oneOf("", "a", "b/", "/c", "*\n!b", "a/c"))
	switch random.IntN(12) {
	case 0:
		_ = os.RemoveAll(path)
	case 1, 2:
		_ = os.Rename(path, pick())
	case 3:
		_ = os.WriteFile(filepath.Dir(path)+"/.gitignore", rules, 0o600)
	case 4:
		_ = os.Remove(filepath.Dir(path) + "/.gitignore")
	case 5:
		_ = os.MkdirAll(root+"/.git/info", 0o700)
		check(t, os.WriteFile(root+"/.git/info/exclude", rules, 0o600))
	case 6:
		runGit(t, root, "read-tree", "--empty")
		runGit(t, root, "add", oneOf("-f", "-A"), ".")
	default:
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = os.WriteFile(path, rules, 0o600)
	}
}

func TestMoreEventsThanTheQueueHolds(t *testing.T) {
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	count, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || count > 100_000 {
		t.Skip("there is no short queue of events here")
	}
	root := tempRoot(t)
	names := []string{root + "/a", root + "/b"}
	for _, name := range names {
		check(t, os.WriteFile(name, nil, 0o600))
	}
	x := New(root, Options{})
	defer x.Close()
	update(t, x)
	for i := range count + 1 {
		check(t, os.Chmod(names[i%2], 0o600))
	}
	check(t, os.WriteFile(root+"/c", nil, 0o600))
	if x.Listings().Of(root) != nil {
		t.Fatal("a search got the outdated listing")
	}
	update(t, x)
	if !x.Has("c") {
		t.Fatal("the file whose event was dropped is missing")
	}
}

func TestCompareFindsWhatRaisesNoEvent(t *testing.T) {
	root := tempRoot(t)
	check(t, os.WriteFile(root+"/a", nil, 0o600))
	x := New(root, Options{})
	defer x.Close()
	update(t, x)
	outside := tempRoot(t) + "/link"
	check(t, os.Link(root+"/a", outside))
	check(t, os.WriteFile(outside, []byte("new"), 0o600))
	changes, err := x.Compare(t.Context())
	check(t, err)
	if len(changes) != 1 || changes[0].New.Size != 3 {
		t.Fatalf("got %+v", changes)
	}
}

func TestTooManyEntries(t *testing.T) {
	root := tempRoot(t)
	check(t, os.MkdirAll(root+"/a/b/c", 0o700))
	_, err := New(root, Options{NoEvents: true, MaxEntries: 3}).Update(t.Context())
	if !errors.Is(err, ErrTooMany) {
		t.Fatalf("got %v", err)
	}
}

func TestASearchDoesNotWaitForAnUpdate(t *testing.T) {
	root := tempRoot(t)
	x := New(root, Options{})
	defer x.Close()
	update(t, x)
	if x.HasEvents() && x.Listings().Of(root) == nil {
		t.Fatal("the root has no listing")
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.Listings() != nil {
		t.Fatal("a search got listings that it could not bring up to date")
	}
}
