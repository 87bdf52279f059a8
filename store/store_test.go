package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/luc-harness/luc/api"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openIn(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir, "test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func at(second int) time.Time { return time.Unix(1_700_000_000+int64(second), 0).UTC() }

func idle(id string) api.Session {
	return api.Session{ID: id, Status: api.StatusIdle, UpdatedAt: at(0)}
}

func encoded(id string, seq int, p api.Payload) []byte {
	e := must(api.NewEvent(id, "", p))
	e.Seq, e.Time = uint64(seq), at(seq)
	return e.Encode()
}

// notes returns the events from..to of a session, each with size bytes of text.
func notes(id string, from, to, size int) (events [][]byte) {
	for seq := from; seq <= to; seq++ {
		events = append(events, encoded(id, seq, api.Note{Text: strings.Repeat("n", size)}))
	}
	return events
}

func add(s *Store, summary api.Session, last int, events [][]byte, refs ...string) error {
	done := make(chan error, 1)
	summary.LastSeq = uint64(last)
	s.Append(summary, events, refs, func(err error) { done <- err })
	return <-done
}

func create(s *Store, summary api.Session, refs ...string) {
	check(add(s, summary, 1, notes(summary.ID, 1, 1, 1), refs...))
}

func readAll(s *Store, id string) (all [][]byte, err error) {
	for {
		page, err := s.Read(id, uint64(len(all)), 1000)
		if err != nil || len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
	}
}

func same(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) }

func wantLog(t *testing.T, s *Store, id string, want [][]byte) {
	t.Helper()
	if got, err := readAll(s, id); err != nil || !same(got, want) {
		t.Errorf("the log of %s has %d events (%v), want these %d", id, len(got), err, len(want))
	}
}

func idsOf(sessions []api.Session) (ids string) {
	for _, s := range sessions {
		ids += s.ID
	}
	return ids
}

func TestAppendAndRead(t *testing.T) {
	dir, events := t.TempDir(), notes("a", 1, 5, 10)
	s := openIn(t, dir)
	check(errors.Join(add(s, idle("a"), 2, events[:2]), add(s, idle("a"), 5, events[2:])))
	check(add(s, idle("big"), 5, notes("big", 1, 5, pageBytes/2)))
	for _, last := range []int{1, 5, 7} {
		if err := add(s, idle("a"), last, notes("a", last, last, 1)); err == nil || !strings.Contains(err.Error(), "ends at event 5") {
			t.Errorf("event %d after event 5: %v", last, err)
		}
	}
	check(s.Close())
	if add(s, idle("a"), 6, notes("a", 6, 6, 1)) == nil {
		t.Error("a closed store took a write")
	}
	s = openIn(t, dir)
	for _, c := range []struct {
		after uint64
		limit int
		want  [][]byte
	}{{0, 9, events}, {1, 2, events[1:3]}, {4, 9, events[4:]}, {5, 9, nil}, {math.MaxUint64, 9, nil}} {
		if got := must(s.Read("a", c.after, c.limit)); !same(got, c.want) {
			t.Errorf("Read(%d, %d) = %s", c.after, c.limit, got)
		}
	}
	if n := len(must(s.Read("big", 0, 9))); n != 2 {
		t.Errorf("a page holds %d events of half a page each", n)
	}
	if _, err := s.Read("nobody", 0, 1); api.CodeOf(err) != api.CodeNotFound || s.Repair != "" {
		t.Errorf("unknown session: %v; repair: %q", err, s.Repair)
	}
}

func TestWritesThatWaitShareOneCommit(t *testing.T) {
	s := openIn(t, t.TempDir())
	commits := func() (n int) {
		check(s.view(func(tx *bolt.Tx) error { n = tx.ID(); return nil }))
		return n
	}
	before, hold := commits(), make(chan struct{})
	s.writer.submit(write{alone: func() error { <-hold; return nil }, done: func(error) {}})
	var submitted, done sync.WaitGroup
	for i := range 50 {
		submitted.Go(func() {
			summary, next := idle(fmt.Sprint("s", i)), 0
			for step, seq := range []int{1, 2, 9, 3} {
				summary.LastSeq = uint64(seq)
				done.Add(1)
				s.Append(summary, notes(summary.ID, seq, seq, 1), nil, func(err error) {
					defer done.Done()
					if (err != nil) != (seq == 9) || step != next {
						t.Errorf("event %d, told in place %d: %v", seq, next, err)
					}
					next++
				})
			}
		})
	}
	submitted.Wait()
	close(hold)
	done.Wait()
	if n := commits() - before; n != 1 {
		t.Errorf("%d commits", n)
	}
	for i := range 50 {
		id := fmt.Sprint("s", i)
		wantLog(t, s, id, notes(id, 1, 3, 1))
	}
}

func TestListAndActive(t *testing.T) {
	s := openIn(t, t.TempDir())
	for i, id := range strings.Split("abcde", "") {
		summary := api.Session{ID: id, Workspace: []string{"/w", "/w2"}[i%2], Status: api.StatusIdle, UpdatedAt: at(i)}
		switch id {
		case "a", "b":
			summary.Status = api.StatusWaiting
		case "c":
			summary.Queued = 1
		}
		create(s, summary)
	}
	check(add(s, api.Session{ID: "a", Workspace: "/w2", Status: api.StatusIdle, UpdatedAt: at(9)}, 2, notes("a", 2, 2, 1)))
	for workspace, want := range map[string]string{"": "ae|dc|b|", "/w": "ec|", "/w2": "ad|b|", "/": "|"} {
		got := ""
		for page := (api.SessionPage{}); got == "" || page.NextCursor != ""; got += idsOf(page.Sessions) + "|" {
			page = must(s.List(api.ListParams{Cwd: workspace, Cursor: page.NextCursor, Limit: 2}))
		}
		if got != want {
			t.Errorf("pages of %q: %s, want %s", workspace, got, want)
		}
	}
	if got := idsOf(must(s.Active())); got != "cb" {
		t.Errorf("active: %s", got)
	}
	if _, err := s.List(api.ListParams{Cursor: "nonsense", Limit: 2}); api.CodeOf(err) != api.CodeInvalidParams {
		t.Errorf("bad cursor: %v", err)
	}
}

func TestFind(t *testing.T) {
	s := openIn(t, t.TempDir())
	for id, name := range map[string]string{"ab": "", "abd": "old", "xyz": "x-ray", "q": "xy"} {
		create(s, api.Session{ID: id, Name: name})
	}
	create(s, api.Session{ID: "abc", Name: "twin", UpdatedAt: time.Unix(1, 0)})
	create(s, api.Session{ID: "abe", Name: "twin", UpdatedAt: time.Now()})
	check(add(s, api.Session{ID: "abd", Name: "new"}, 2, notes("abd", 2, 2, 1)))
	for ref, want := range map[string]any{
		"ab": "ab@1", "x": "xyz@1", "x-ray": "xyz@1", "xy": "q@1", "new": "abd@2",
		"old": api.CodeNotFound, "z": api.CodeNotFound, "a": api.CodeInvalidParams, "twin": "abe@1",
	} {
		if got, err := s.Find(ref); want != fmt.Sprint(got.ID, "@", got.LastSeq) && want != api.CodeOf(err) {
			t.Errorf("Find(%q) = %s, %v; want %v", ref, got.ID, err, want)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestDeleteKeepsWhatOthersReferTo(t *testing.T) {
	s := openIn(t, t.TempDir())
	own, shared := must(s.Blobs.Put([]byte("own"))), must(s.Blobs.Put([]byte("shared")))
	create(s, idle("a"), own, shared, "", "..")
	create(s, idle("ab"), shared)
	if got := must(s.Owners(shared)); !slices.Equal(got, []string{"a", "ab"}) {
		t.Errorf("owners: %v", got)
	}
	check(s.Delete("a"))
	blob := must(s.Blobs.Open(shared))
	defer blob.Close()
	if string(must(io.ReadAll(blob))) != "shared" || exists(s.Blobs.Path(own)) || idsOf(must(s.List(api.ListParams{Limit: 9})).Sessions) != "ab" {
		t.Error("Delete removed too much or too little")
	}
	if err := s.Delete("a"); api.CodeOf(err) != api.CodeNotFound {
		t.Errorf("second Delete: %v", err)
	}
	if check(s.Delete("ab")); exists(s.Blobs.Path(shared)) {
		t.Error("a blob outlived its last session")
	}
}

func TestCollectShrinksWhileInUse(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	kept, old, fresh := must(s.Blobs.Put(nil)), must(s.Blobs.Put(nil)), must(s.Blobs.Put(nil))
	check(errors.Join(os.Chtimes(s.Blobs.Path(kept), at(0), at(0)), os.Chtimes(s.Blobs.Path(old), at(0), at(0))))
	check(errors.Join(add(s, idle("big"), 400, notes("big", 1, 400, 10_000)), s.Delete("big")))
	create(s, idle("live"), kept)
	create(s, idle("still"))
	last, stop := 1, make(chan struct{})
	var users sync.WaitGroup
	for _, use := range []func(){
		func() { last++; check(add(s, idle("live"), last, notes("live", last, last, 1))) },
		func() { wantLog(t, s, "still", notes("still", 1, 1, 1)) },
	} {
		users.Go(func() {
			for {
				select {
				case <-stop:
					return
				default:
					use()
				}
			}
		})
	}
	report := must(s.Collect())
	for range 5 {
		must(s.Collect())
	}
	close(stop)
	users.Wait()
	if report.BytesBefore < 4e6 || report.BytesAfter > 4e5 || report.BlobsRemoved != 1 {
		t.Errorf("%+v", report)
	}
	if !exists(s.Blobs.Path(kept)) || exists(s.Blobs.Path(old)) || !exists(s.Blobs.Path(fresh)) {
		t.Error("the wrong blob was removed")
	}
	check(s.Close())
	wantLog(t, openIn(t, dir), "live", notes("live", 1, last, 1))
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	s := openIn(t, t.TempDir())
	check(s.update(func(tx *bolt.Tx) error {
		return bucket(tx, metaBucket).Put([]byte("version"), encodeRecord(kindVersion, []byte("3")))
	}))
	check(s.Close())
	sound := must(os.ReadFile(s.path))
	for _, file := range [][]byte{sound, append(make([]byte, pageSize), sound[pageSize:]...)} {
		check(os.WriteFile(s.path, file, 0o600))
		if _, err := Open(filepath.Dir(s.path), "test"); err == nil || !strings.Contains(err.Error(), "upgrade luc") {
			t.Errorf("Open: %v", err)
		}
		if !bytes.Equal(must(os.ReadFile(s.path)), file) || len(must(filepath.Glob(s.path+"*"))) != 1 {
			t.Error("the folder was changed")
		}
	}
}

func TestASecondOpenerIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := openIn(t, dir)
	if _, err := Open(dir, "test"); err == nil || !strings.Contains(err.Error(), "another program holds it") {
		t.Errorf("Open: %v", err)
	}
	create(s, idle("a"))
}

func TestWritesResumeWhenThereIsRoom(t *testing.T) {
	if os.Getenv("STORE_TEST_CHILD") == "" { // the limit holds for a whole process
		t.Parallel()
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "STORE_TEST_CHILD=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	s, large := openIn(t, t.TempDir()), notes("a", 2, 2, 3<<20)
	create(s, idle("a"))
	var room syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &room))
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: pageSize, Max: room.Max}))
	_, blobErr := s.Blobs.Put(large[0])
	_, collectErr := s.Collect()
	for i, err := range []error{add(s, idle("a"), 2, large), add(s, idle("a"), 2, notes("a", 2, 2, 1)), blobErr, collectErr} {
		if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "file too large") {
			t.Errorf("write %d: %v", i, err)
		}
	}
	wantLog(t, s, "a", notes("a", 1, 1, 1))
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &room))
	check(add(s, idle("a"), 2, large))
	wantLog(t, s, "a", append(notes("a", 1, 1, 1), large...))
	if left := must(os.ReadDir(s.Blobs.dir)); len(left) > 0 {
		t.Errorf("part of a blob is left: %v", left)
	}
}
