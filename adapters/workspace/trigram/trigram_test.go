package trigram

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/workspace/index"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes a file for each content, and returns their paths.
func write(t *testing.T, contents ...[]byte) []string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	fd, err := openDir(dir)
	check(t, err)
	defer unix.Close(fd)
	if !index.IsLocal(fd) {
		t.Skip("files get no filters on this file system")
	}
	var paths []string
	for i, content := range contents {
		paths = append(paths, fmt.Sprint(dir, "/", i))
		check(t, os.WriteFile(paths[i], content, 0o600))
	}
	return paths
}

func newStore(t *testing.T, options Options) *Store {
	s := NewStore(NewBuilder(options))
	t.Cleanup(s.Close)
	return s
}

// judge runs one search for a literal, and waits for the build that it asks for.
func judge(s *Store, literal string, paths []string) []Verdict {
	var query Query
	query.Require([]string{literal}, false)
	search := s.Begin(query, nil)
	verdicts := search.Judge(paths)
	search.End()
	s.Wait()
	return verdicts
}

// fill searches until every file has its filter, which it gets once the clock has moved on.
func fill(t *testing.T, s *Store, paths []string) {
	for deadline := time.Now().Add(time.Minute); len(s.filtersIn(dirOf(paths[0])).filters) < len(paths); {
		judge(s, "anything", paths)
		if time.Now().After(deadline) {
			t.Fatal("the filters were not built")
		}
	}
}

func TestVerdicts(t *testing.T) {
	for _, noEvents := range []bool{false, true} {
		t.Run(fmt.Sprint("NoEvents=", noEvents), func(t *testing.T) { testVerdicts(t, newStore(t, Options{NoEvents: noEvents})) })
	}
}

func testVerdicts(t *testing.T, s *Store) {
	needle := []byte("a Needle here\n")
	paths := write(t, needle, text.UTF16BE.Encode(needle), []byte("only some hay\n"), []byte("\x00\x01"), nil)
	fill(t, s, paths)
	expect := func(want ...Verdict) {
		t.Helper()
		got := judge(s, "needle", paths)
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	expect(Read, Read, NoMatch, Binary, NoMatch)

	info, err := os.Stat(paths[2])
	check(t, err)
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Link(paths[2], link))
	check(t, os.WriteFile(link, needle, 0o600))
	check(t, os.Chtimes(link, time.Time{}, info.ModTime()))
	check(t, os.Remove(link))
	expect(Read, Read, Read, Binary, NoMatch)

	dir := filepath.Dir(paths[0])
	check(t, os.Rename(dir, dir+"-old"))
	check(t, os.Rename(filepath.Dir(write(t, needle, needle, needle, needle, needle)[0]), dir))
	expect(Read, Read, Read, Read, Read)
}

func TestAWriteDuringTheBuildIsNeverMissed(t *testing.T) {
	hay := slices.Repeat([]byte("hay "), 10_000)
	paths := write(t, slices.Repeat([][]byte{hay}, 200)...)
	fill(t, newStore(t, Options{}), paths) // now they are old enough
	s := newStore(t, Options{})
	var query Query
	query.Require([]string{"needle"}, false)
	search := s.Begin(query, nil)
	search.Judge(paths)
	search.End()
	for _, path := range slices.Backward(paths) {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		check(t, err)
		_, err = file.WriteString("needle")
		check(t, err)
		check(t, file.Close())
	}
	s.Wait()
	if slices.Contains(judge(s, "needle", paths), NoMatch) {
		t.Error("a file that has the literal was ruled out")
	}
}

func TestASmallWorkspaceGetsNoFilters(t *testing.T) {
	paths := write(t, nil, nil, nil)
	fill(t, newStore(t, Options{MinFiles: 3}), paths)
	s := newStore(t, Options{MinFiles: 4})
	judge(s, "needle", paths)
	if len(s.byDir) > 0 {
		t.Error("filters were built")
	}
}

func TestMemoryIsBounded(t *testing.T) {
	noise := make([]byte, 50_000)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range noise {
		noise[i] = byte('!' + random.IntN(90))
	}
	s := newStore(t, Options{})
	const most = 40 // twice the files that exist at one time
	for range 8 {
		paths := write(t, slices.Repeat([][]byte{noise}, 20)...)
		fill(t, newStore(t, Options{}), paths) // now they are old enough
		fill(t, s, paths)
		if s.count > most || s.bytes > meanBytes*most {
			t.Fatalf("%d filters take %d bytes", s.count, s.bytes)
		}
		check(t, os.RemoveAll(dirOf(paths[0])))
	}
}
