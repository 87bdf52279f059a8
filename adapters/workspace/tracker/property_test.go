package tracker

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/luc-harness/luc/api"
)

// scramble does one random thing among a few names, so that they often collide. Many fail, which is fine.
func scramble(random *rand.Rand, root string) {
	pick := func() string {
		path := root
		for range 1 + random.IntN(3) {
			info, err := os.Lstat(path)
			if err != nil || !info.IsDir() {
				break
			}
			path = filepath.Join(path, []string{"a", "b", "c", `"d`}[random.IntN(4)])
		}
		return path
	}
	path := pick()
	info, err := os.Lstat(path)
	isFile := err == nil && info.Mode().IsRegular()
	text := fmt.Appendf(nil, "%04d", random.IntN(50))
	choice := random.IntN(12)
	switch {
	case choice < 3 && (isFile || err != nil):
		_ = os.WriteFile(path, text, 0o644)
	case choice == 3 && isFile:
		_ = os.WriteFile(path, text, 0o644)
		_ = os.Chtimes(path, info.ModTime(), info.ModTime())
	case choice == 4:
		_ = os.RemoveAll(path)
	case choice == 5 || choice == 6:
		_ = os.Rename(path, pick())
	case choice == 7:
		_ = os.RemoveAll(path)
		_ = os.MkdirAll(path+"/a", 0o755)
		_ = os.WriteFile(path+"/a/b", text, 0o600)
	case choice == 8:
		_ = os.Symlink([]string{"a", "../b", "nowhere"}[random.IntN(3)], path)
	case choice == 9 && err == nil && info.Mode()&os.ModeSymlink == 0:
		_ = os.Chmod(path, []os.FileMode{0o700, 0o755, 0o775}[random.IntN(3)])
	default:
		_ = os.Mkdir(path, 0o755)
	}
}

func TestRandomWorkIsRecordedAndTakenBack(t *testing.T) {
	const start = "mkdir -p a/a b/c; echo 1 >a/a/a; echo 2 >a/b; echo 3 >b/c/a; echo 4 >c; ln -s c b/a; "
	for seed, setup := range []string{start + commitAll, start + commitAll + "; echo 5 >c", start} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			bothWays(t, setup, func(t *testing.T, s *site) { playRandomly(t, s, uint64(seed)) })
		})
	}
}

func playRandomly(t *testing.T, s *site, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 16))
	act := func(most int) {
		for range random.IntN(most + 1) {
			scramble(random, s.root)
		}
	}
	for round := range 60 {
		act(2) // the user, between calls
		if random.IntN(20) == 0 && seed < 2 {
			s.sh("git add -A; git commit -q --amend --allow-empty -m again; git reflog expire --expire=now --all; git prune")
		}
		before := s.walk()
		first := s.begin("one", false)
		act(4)
		var results []api.Changes
		switch random.IntN(10) {
		case 0:
			for _, work := range s.interrupted() {
				results = append(results, work.Changes)
				work.Forget()
			}
		case 1, 2, 3:
			second := s.begin("one", false)
			act(4)
			if random.IntN(2) == 0 {
				first, second = second, first
			}
			results = append(results, end(first))
			act(2)
			results = append(results, end(second))
		default:
			results = append(results, end(first))
		}
		after := s.walk()

		replayed := maps.Clone(before)
		var all []api.PathChange
		for _, result := range results {
			s.expect(api.Changes{Uncovered: result.Uncovered})
			all = append(all, result.Changes...)
		}
		for _, c := range all {
			if replayed[c.Path] != c.Before {
				t.Fatalf("round %d: %+v does not follow %+v", round, c, replayed[c.Path])
			}
			replayed[c.Path] = c.After
		}
		maps.DeleteFunc(replayed, func(_ string, state api.FileState) bool { return !state.Exists() })
		s.expectTree(replayed)

		if random.IntN(2) == 0 {
			continue
		}
		watching := s.begin("other", false)
		back := differences(after, before)
		random.Shuffle(len(back), func(i, j int) { back[i], back[j] = back[j], back[i] })
		s.expect(s.restore(slices.Clone(back)))
		s.expect(s.restore(back))
		s.expectTree(before)
		if random.IntN(2) == 0 {
			s.expect(s.restore(all))
			s.expectTree(after)
		}
		s.expect(end(watching))
	}
}
