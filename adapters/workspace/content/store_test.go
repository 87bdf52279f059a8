package content

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luc-harness/luc/engine/workspace"
)

var _ workspace.Contents = (*Store)(nil)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func edited(data []byte, at int, line string) []byte {
	return slices.Concat(data[:at], []byte(line), data[at+5:])
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, s *Store, data []byte, previous string) string {
	t.Helper()
	id, err := s.PutAfter(data, previous)
	check(t, err)
	return id
}

func wantContent(t *testing.T, s *Store, id string, want []byte) {
	t.Helper()
	got, err := s.Read(id)
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("Read(%s) gave %d bytes and %v, want the %d that were put", id, len(got), err, len(want))
	}
}

// age makes every object an hour old.
func age(t *testing.T, s *Store) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.dir, "??", "*"))
	check(t, err)
	then := time.Now().Add(-time.Hour)
	for _, path := range paths {
		check(t, os.Chtimes(path, then, then))
	}
}

func TestContentComesBackAfterARestart(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "content")
	s := Open(dir)
	_, err := s.Collect(nil, 0)
	check(t, err)
	check(t, s.Sync())
	if s.Size() != 0 || s.Has(strings.Repeat("a", 32)) {
		t.Error("a new store is not empty")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a store that keeps nothing made its folder")
	}
	for _, data := range [][]byte{{}, []byte("x"), noise(1, 300_000), bytes.Repeat([]byte("line\n"), 500_000)} {
		id := put(t, s, data, "")
		check(t, s.Sync())
		again := Open(dir)
		wantContent(t, again, id, data)
		if again.ID(data) != id || !again.Has(id) || again.Size() != s.Size() {
			t.Errorf("the id or the size differs after a restart, for %d bytes", len(data))
		}
	}
	for _, id := range []string{"", "../key", strings.Repeat("0", 32), strings.Repeat("../", 10) + "ab"} {
		if _, err := s.Read(id); !errors.Is(err, ErrGone) {
			t.Errorf("Read(%q): %v", id, err)
		}
	}
}

func TestNothingTellsOfTheContent(t *testing.T) {
	s := Open(t.TempDir())
	secret := []byte("TOKEN=fake-3f9a1c")
	id := put(t, s, secret, "")
	sealed, err := os.ReadFile(s.path(id))
	check(t, err)
	if bytes.Contains(sealed, secret[6:]) || Open(t.TempDir()).ID(secret) == id {
		t.Error("the object or its id gives the content away")
	}
	info, err := os.Stat(s.keyFile.path)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the key's mode is %v", info.Mode())
	}
	other := put(t, s, []byte("other"), "")
	check(t, os.WriteFile(s.path(other), sealed, 0o600))
	if _, err := s.Read(other); !errors.Is(err, ErrDamaged) {
		t.Errorf("one object passed for another: %v", err)
	}
}

func TestEditsOfALargeFileTakeLittleSpace(t *testing.T) {
	s := Open(t.TempDir())
	data := noise(1, 4<<20)
	id := put(t, s, data, "")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20 {
		data = edited(data, random.IntN(len(data)-5), fmt.Sprintf("edit %d\n", i))
		id = put(t, s, data, id)
	}
	data = edited(edited(data, 10, "at the start\n"), len(data)-10, "and at the end\n")
	id = put(t, s, data, id)
	wantContent(t, s, id, data)
	if s.Size() > 5<<20 {
		t.Errorf("the store takes %d bytes", s.Size())
	}
}

func TestChainsAreBounded(t *testing.T) {
	s := Open(t.TempDir())
	random := rand.New(rand.NewPCG(3, 4))
	data := noise(1, 20_000)
	var id string
	longest := 0
	for i := range 2*maxDeltas + 5 {
		for range 1 + random.IntN(2) {
			data = edited(data, random.IntN(len(data)-5), strings.Repeat("x", i%9))
		}
		id = put(t, s, data, id)
		wantContent(t, s, id, data)
		chain, err := s.readChain(s.keyFile.keys, id)
		check(t, err)
		longest = max(longest, len(chain))
	}
	if longest != maxDeltas+1 {
		t.Errorf("the longest chain has %d objects", longest)
	}
	base, err := s.readBase(put(t, s, noise(2, 20_000), id))
	if base != "" || err != nil {
		t.Errorf("unrelated content got the base %q, %v", base, err)
	}
}

func TestPutReplacesWhatIsTorn(t *testing.T) {
	first := noise(1, 20_000)
	second := edited(first, 100, "second")
	for _, length := range []int64{0, 1, 10, 10_000} {
		s := Open(t.TempDir())
		firstID := put(t, s, first, "")
		secondID := put(t, s, second, firstID)
		check(t, os.Truncate(s.path(firstID), length))
		s = Open(s.dir)
		s.Size()
		if _, err := s.Read(secondID); !errors.Is(err, ErrDamaged) || s.Has(firstID) || s.Has(secondID) {
			t.Errorf("a base cut to %d bytes went unnoticed: %v", length, err)
		}
		wantContent(t, s, put(t, s, second, firstID), second)
		wantContent(t, s, put(t, s, first, secondID), first)
		if s.Size() != Open(s.dir).Size() {
			t.Errorf("the size is %d, and %d on disk", s.Size(), Open(s.dir).Size())
		}
	}
}

func TestTheKey(t *testing.T) {
	s := Open(filepath.Join(t.TempDir(), "content"))
	put(t, s, []byte("one"), "")
	check(t, os.RemoveAll(s.dir))
	id := put(t, s, []byte("two"), "")
	wantContent(t, Open(s.dir), id, []byte("two"))

	check(t, os.Truncate(s.keyFile.path, 5))
	if _, err := Open(s.dir).Put(nil); err == nil || !strings.Contains(err.Error(), s.keyFile.path) {
		t.Errorf("with a damaged key: %v", err)
	}
}

func TestCollect(t *testing.T) {
	const size = 10 * blockBytes
	for _, test := range []struct {
		maxBytes int64
		kept     string
		dropped  int
	}{
		{100 * size, "base delta second third reused new", 0},
		{4*size + blockBytes, "base delta second reused new", 1},
		{0, "base delta reused new", 2},
	} {
		s := Open(t.TempDir())
		ids := map[string]string{}
		names := strings.Fields("base delta second third unnamed reused new")
		for i, name := range names[:6] {
			data := noise(byte(i), size-100)
			if name == "delta" {
				data = edited(noise(0, size-100), 9, "edit")
			}
			ids[name] = put(t, s, data, ids["base"])
		}
		age(t, s)
		put(t, s, noise(5, size-100), "")
		ids["new"] = put(t, s, noise(6, size-100), "")
		before := s.Size()

		report, err := s.Collect([][]string{{ids["delta"], "gone"}, {ids["second"]}, {ids["third"], ids["delta"]}}, test.maxBytes)
		check(t, err)
		kept := slices.DeleteFunc(names, func(name string) bool { return !s.Has(ids[name]) })
		after := Open(s.dir).Size()
		want := Report{Removed: len(ids) - len(kept), Freed: before - after, Size: after, DroppedGroups: test.dropped}
		if strings.Join(kept, " ") != test.kept || report != want {
			t.Errorf("with a limit of %d it kept %v, and reports %+v; want %s and %+v", test.maxBytes, kept, report, test.kept, want)
		}
	}
}

func TestWhatIsPutDuringACollectionStays(t *testing.T) {
	s := Open(t.TempDir())
	var old []string
	for i := range 100 {
		old = append(old, put(t, s, noise(byte(i), 6000), ""))
	}
	age(t, s)
	version := func(i int) []byte { return edited(noise(byte(i), 6000), 9, "next") }
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for i, previous := range old {
				if _, err := s.PutAfter(version(i), previous); err != nil {
					t.Error(err)
				}
			}
		})
	}
	_, err := s.Collect(nil, 0)
	group.Wait()
	check(t, errors.Join(err, s.Sync()))
	for i := range old {
		wantContent(t, s, s.ID(version(i)), version(i))
	}
	if s.Size() != Open(s.dir).Size() {
		t.Errorf("the size is %d, and %d on disk", s.Size(), Open(s.dir).Size())
	}
}

// fixtureVersions are in testdata/format1, which is never rewritten: two whole objects, a delta,
// and a delta with a dictionary.
func fixtureVersions() [][]byte {
	var first []byte
	for i := range 600 {
		first = fmt.Appendf(first, "line %d\n", i)
	}
	second := edited(first, 2000, "an edit")
	return [][]byte{{}, first, second, edited(edited(second, 10, "start"), 5000, "end")}
}

func TestFormat1Opens(t *testing.T) {
	s := Open("testdata/format1")
	for _, data := range fixtureVersions() {
		wantContent(t, s, s.ID(data), data)
	}
}

func FuzzObject(f *testing.F) {
	f.Add([]byte("the base"), []byte("the next"))
	f.Add([]byte{version, kindDelta}, []byte{1, 200, 1})
	keys, err := deriveKeys(make([]byte, keyBytes))
	check(f, err)
	var c codec
	f.Fuzz(func(t *testing.T, base, data []byte) {
		if _, err := keys.unseal(keys.id(nil), slices.Clone(base)); !errors.Is(err, ErrDamaged) {
			t.Errorf("unseal: %v", err)
		}
		_, _ = c.applyDelta(slices.Clone(base), data) // it must not panic
		delta, err := c.delta(base, data)
		check(t, err)
		got, err := c.applyDelta(slices.Clone(base), delta)
		if err != nil || !bytes.Equal(got, data) {
			t.Errorf("the delta gives %q, %v", got, err)
		}
	})
}

func BenchmarkPutSmall(b *testing.B) {
	s := Open(b.TempDir())
	text := fixtureVersions()[1][:2000]
	for i := 0; b.Loop(); i++ {
		put(b, s, fmt.Appendf(nil, "%d%s", i, text), "")
	}
}
