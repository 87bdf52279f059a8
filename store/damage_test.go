package store

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

var seeds = flag.Int("seeds", 8, "how many times to do each kind of damage")

// sample is a closed store of a few sessions and a deleted one, "gone".
type sample struct {
	dir  string
	file []byte // without the unused end
	logs map[string][][]byte
}

func newSample(t *testing.T) sample {
	m := sample{dir: t.TempDir(), logs: map[string][][]byte{}}
	s := openIn(t, m.dir)
	for round := range 3 {
		for i, id := range []string{"gone", "alpha", "beta", "gamma"} {
			events := notes(id, 4*round+1, 4*round+4, []int{900, 5, 300, 1500}[i])
			m.logs[id] = append(m.logs[id], events...)
			check(add(s, idle(id), 4*round+4, events))
		}
	}
	check(s.Delete("gone"))
	delete(m.logs, "gone")
	m.logs["alpha"] = append(m.logs["alpha"], notes("alpha", 13, 13, 5)...)
	check(add(s, idle("alpha"), 13, m.logs["alpha"][12:]))
	check(s.view(func(tx *bolt.Tx) error { m.file = must(os.ReadFile(s.path))[:tx.Size()]; return nil }))
	check(s.Close())
	return m
}

// copy returns the path of a fresh copy of the database.
func (m sample) copy(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "luc.db")
	for _, beside := range must(filepath.Glob(filepath.Join(m.dir, "luc.db.*"))) {
		check(os.Link(beside, filepath.Join(filepath.Dir(path), filepath.Base(beside))))
	}
	check(os.WriteFile(path, m.file, 0o600))
	return path
}

// use reads and then writes. Each answer must be right or say that there is damage.
func (m sample) use(t *testing.T, s *Store) {
	judge := func(what string, right bool, err error) {
		if !errors.Is(err, ErrDamaged) && (err != nil || !right) {
			t.Errorf("%s gave a wrong answer; error: %v", what, err)
		}
	}
	for id, want := range m.logs {
		events, err := readAll(s, id)
		judge("Read "+id, same(events, want), err)
		summary, err := s.Find(id)
		judge("Find "+id, summary.ID == id && summary.LastSeq == uint64(len(want)), err)
	}
	page, err := s.List(api.ListParams{Limit: 9})
	judge("List", len(page.Sessions) == len(m.logs), err)
	id := fmt.Sprint("new", rand.Uint64()) // the id of a deleted session is never used again
	judge("Append", true, add(s, idle(id), 1, notes(id, 1, 1, 1)))
	judge("Delete", true, s.Delete(id))
}

// survive damages the file, uses the store, opens it again and checks what is left.
func (m sample) survive(t *testing.T, whileOpen bool, harm func(file []byte) []byte) {
	defer time.AfterFunc(time.Minute, func() { panic(t.Name() + " hangs") }).Stop()
	path, damaged := m.copy(t), harm(bytes.Clone(m.file))
	dir := filepath.Dir(path)
	var s *Store
	if whileOpen {
		s = must(Open(dir, "test"))
	}
	f := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(f.Write(damaged))
	check(errors.Join(f.Truncate(int64(len(damaged))), f.Close()))
	if !whileOpen {
		s = must(Open(dir, "test"))
	}
	if s.Repair == "" {
		m.use(t, s)
		check(s.Close())
		if s = must(Open(dir, "test")); s.Repair == "" { // the damage missed everything in use
			m.use(t, openAgain(t, s))
			return
		}
	}
	defer s.Close()
	aside := must(filepath.Glob(path + ".damaged-*"))
	if len(aside) != 1 || !strings.Contains(s.Repair, aside[0]) {
		t.Fatalf("set aside: %v; report: %s", aside, s.Repair)
	}
	kept := must(os.ReadFile(aside[0]))
	for id, want := range m.logs {
		got, _ := readAll(s, id)
		for i, event := range want {
			back := i < len(got) && bytes.Equal(got[i], event)
			if !back && (bytes.Contains(kept, encodeRecord(kindEvent, event)) || i < len(got) && !bytes.Contains(got[i], fmt.Appendf(nil, `"seq":%d,`, i+1))) {
				t.Errorf("event %d of %s is not back", i+1, id)
			}
		}
	}
	if _, err := s.Find("gone"); api.CodeOf(err) != api.CodeNotFound {
		t.Errorf("the deleted session is back: %v", err)
	}
	create(s, idle("after"))
}

// bbolt's own structure has no checksums, so a high -seeds finds flipped bits that
// go unnoticed, as in an index key.
func TestDamage(t *testing.T) {
	t.Parallel()
	m := newSample(t)
	page := func(r *rand.Rand, file []byte) []byte { return file[r.IntN(len(file)/pageSize)*pageSize:][:pageSize] }
	for name, harm := range map[string]func(*rand.Rand, []byte) []byte{
		"truncated": func(r *rand.Rand, file []byte) []byte { return file[:r.IntN(len(file))] },
		"flipped bits": func(r *rand.Rand, file []byte) []byte {
			for range 8 {
				page(r, file)[r.IntN(pageSize)] ^= 1 << r.IntN(8)
			}
			return file
		},
		"zeroed pages": func(r *rand.Rand, file []byte) []byte {
			clear(page(r, file))
			clear(page(r, file))
			return file
		},
		"overwritten page": func(r *rand.Rand, file []byte) []byte {
			must(rand.NewChaCha8([32]byte{byte(r.Int())}).Read(page(r, file)))
			return file
		},
	} {
		for seed := range uint64(*seeds) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				m.survive(t, seed%2 == 1, func(file []byte) []byte { return harm(rand.New(rand.NewPCG(seed, 1)), file) })
			})
		}
	}
}

func TestDamageThatBboltPassesOver(t *testing.T) {
	t.Parallel()
	m := newSample(t)
	replace := func(old, with []byte) func([]byte) []byte {
		return func(file []byte) []byte { return bytes.ReplaceAll(file, old, with) }
	}
	for name, harm := range map[string]func([]byte) []byte{
		"empty":         func([]byte) []byte { return nil },
		"100 bytes":     func(file []byte) []byte { return file[:100] },
		"first header":  func(file []byte) []byte { clear(file[:pageSize]); return file },
		"second header": func(file []byte) []byte { clear(file[pageSize : 2*pageSize]); return file },
		"both headers":  func(file []byte) []byte { clear(file[:2*pageSize]); return file },
		"value":         replace([]byte("nnnnn\""), []byte("nnnno\"")),
		"last seq":      replace(slices.Concat(seqKey(13), []byte(magic)), slices.Concat(seqKey(12), []byte(magic))),
		"summary's key": replace([]byte("beta"+magic), []byte("betb"+magic)),
		"freelist's length": func(file []byte) []byte {
			for page := range slices.Chunk(file, pageSize) {
				if page[8] == 0x10 {
					page[14] = 1
				}
			}
			return file
		},
		"deletion": func(file []byte) []byte {
			clear(file[:2*pageSize])
			return bytes.ReplaceAll(file, []byte(magic+"x"), []byte("lost"))
		},
	} {
		for _, whileOpen := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " open=", whileOpen), func(t *testing.T) { m.survive(t, whileOpen, harm) })
		}
	}
}

func TestSalvageKeepsNumbersNamesAndRefs(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	events := append(notes("a", 1, 2, 1), encoded("a", 3, api.ToolFinished{Blobs: []string{"blob"}}))
	check(errors.Join(add(s, api.Session{ID: "a", Name: "mine", Cwd: "/w"}, 3, events, "blob"), s.Close()))
	check(os.WriteFile(s.path, bytes.ReplaceAll(must(os.ReadFile(s.path)), []byte(`"n"`), []byte(`"?"`)), 0o600))
	s = openIn(t, dir)
	if _, err := readAll(s, "a"); !errors.Is(err, ErrDamaged) {
		t.Fatalf("Read: %v", err)
	}
	<-s.Damaged()
	s = openAgain(t, s)
	got := must(readAll(s, "a"))
	if !bytes.Contains(got[0], []byte(`"session.created","data":{"name":"mine","cwd":"/w"`)) || !bytes.Contains(got[1], []byte("was lost")) || !same(got[2:], events[2:]) {
		t.Errorf("log: %s", got)
	}
	if must(s.Find("mine")).ID != "a" || idsOf(must(s.Active())) != "a" || len(must(s.Owners("blob"))) != 1 || !strings.Contains(s.Repair, "2 events are known to be lost") {
		t.Errorf("the indexes or the report are wrong: %s", s.Repair)
	}
	if again := openAgain(t, s); again.Repair != "" {
		t.Errorf("repaired twice: %s", again.Repair)
	}
}

func openAgain(t *testing.T, s *Store) *Store {
	check(s.Close())
	return openIn(t, filepath.Dir(s.path))
}

func FuzzRecords(f *testing.F) {
	event := notes("a", 1, 1, 3)[0]
	f.Add([]byte(magic+"e\xff\xff\xff\xff"), []byte("payload"))
	f.Add(encodeRecord(kindSummary, []byte(`{"id":"b"}`)), event)
	f.Fuzz(func(t *testing.T, noise, payload []byte) {
		record := encodeRecord(kindEvent, payload)
		if k, got, ok := decodeRecord(slices.Concat(record, noise)); !ok || k != kindEvent || !bytes.Equal(got, payload) {
			t.Fatalf("unseal = %c, %q, %v", k, got, ok)
		}
		record[len(noise)%len(record)] ^= 1
		if _, err := payloadOf(kindEvent, record); err == nil {
			t.Fatal("a flipped bit went unnoticed")
		}
		found, err := scan(slices.Concat(noise, encodeRecord(kindSummary, payload), encodeRecord(kindEvent, payload), noise, encodeRecord(kindEvent, notes("needle", 7, 7, 1)[0]), noise))
		if err == nil && !bytes.Contains(payload, []byte("needle")) && found["needle"].lastSeq != 7 {
			t.Fatal("scan missed a sound record")
		}
	})
}
