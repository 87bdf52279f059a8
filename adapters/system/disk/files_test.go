package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func to(content string) func([]byte) ([]byte, error) {
	return func([]byte) ([]byte, error) { return append([]byte{}, content...), nil }
}

func remove([]byte) ([]byte, error) { return nil, nil }

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q, %v; want %.40q", path, got, err, want)
	}
}

func stat(t *testing.T, path string) (s unix.Stat_t) {
	t.Helper()
	must(t, unix.Lstat(path, &s))
	return s
}

func TestNilMeansNoFile(t *testing.T) {
	f, path := NewFiles(), tempDir(t)+"/new/dirs/"+strings.Repeat("n", 255)
	var current []byte
	for _, next := range [][]byte{nil, {}, []byte("x"), {}, nil, nil} {
		must(t, resolveAndUpdate(f, path, func(got []byte) ([]byte, error) {
			if !Same(got, current) {
				t.Errorf("current = %#v, want %#v", got, current)
			}
			return next, nil
		}))
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) != (next == nil) {
			t.Errorf("after %#v: %v", next, err)
		}
		current = next
	}
}

func TestErrorOrSameContentWritesNothing(t *testing.T) {
	f, path := NewFiles(), tempDir(t)+"/f"
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	before := stat(t, path)
	must(t, resolveAndUpdate(f, path, to("old")))
	if err := resolveAndUpdate(f, path, func([]byte) ([]byte, error) { return nil, fs.ErrInvalid }); !errors.Is(err, fs.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	if after := stat(t, path); after.Ino != before.Ino || after.Mtim != before.Mtim {
		t.Error("the file was rewritten")
	}
}

func TestWritesThroughLinks(t *testing.T) {
	f, dir := NewFiles(), linkedTree(t)
	for _, content := range []string{"created", "replaced"} {
		must(t, resolveAndUpdate(f, dir+"/dangling", to(content)))
		wantFile(t, dir+"/real/new/file", content)
	}
	if _, err := os.Readlink(dir + "/dangling"); err != nil {
		t.Errorf("the link is gone: %v", err)
	}
	for _, path := range []string{"/dangling", "/abs/file", "/abs/other/file"} {
		if err := f.Update(dir+path, to("x")); !errors.Is(err, ErrRelinked) {
			t.Errorf("Update(%s): %v", path, err)
		}
	}
}

func TestKeepsModeOwnerAndAttributes(t *testing.T) {
	for _, mode := range []uint32{0o755, 0o600, 0o666, 0o4750} {
		path := tempDir(t) + "/f"
		must(t, os.WriteFile(path, []byte("old"), 0o600))
		if os.Geteuid() == 0 {
			must(t, os.Chown(path, 1234, 5678))
		}
		must(t, unix.Chmod(path, mode))
		hasAttribute := unix.Setxattr(path, "user.note", []byte("kept"), 0) == nil
		before := stat(t, path)
		must(t, resolveAndUpdate(NewFiles(), path, to("new")))
		after := stat(t, path)
		if after.Mode != before.Mode || after.Uid != before.Uid || after.Gid != before.Gid || after.Ino == before.Ino {
			t.Errorf("before %+v\nafter %+v", before, after)
		}
		value := make([]byte, 4)
		if _, err := unix.Getxattr(path, "user.note", value); hasAttribute && string(value) != "kept" {
			t.Errorf("attribute: %q, %v", value, err)
		}
	}
}

func TestNewFilesFollowTheUmask(t *testing.T) {
	dir := tempDir(t)
	defer unix.Umask(unix.Umask(0o001))
	must(t, NewFiles().UpdateUnder(0o006, dir+"/sub/f", to("x"))) // both masks count
	if d, f := stat(t, dir+"/sub").Mode&0o777, stat(t, dir+"/sub/f").Mode&0o777; d != 0o770 || f != 0o660 {
		t.Errorf("directory %o, file %o", d, f)
	}
}

func TestRefusals(t *testing.T) {
	f, dir := NewFiles(), tempDir(t)
	must(t, os.WriteFile(dir+"/locked", []byte("old"), 0o444))
	must(t, unix.Mkfifo(dir+"/fifo", 0o644))
	must(t, os.WriteFile(dir+"/huge", nil, 0o644))
	must(t, os.Truncate(dir+"/huge", 2<<30))
	for path, want := range map[string]string{
		dir + "/locked": "read-only", dir + "/fifo": "named pipe", dir: "a directory", dir + "/huge": "16 MiB",
		dir + "/locked/below": "not a directory", "relative": "not an absolute",
	} {
		for _, change := range []func([]byte) ([]byte, error){to("new"), remove} {
			if err := resolveAndUpdate(f, path, change); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", path, err, want)
			}
		}
	}
	wantFile(t, dir+"/locked", "old")
	if err := resolveAndUpdate(f, dir+"/new", to(strings.Repeat("x", MaxSize+1))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("too much content: %v", err)
	}
}

func TestWritableFileInReadOnlyDirectory(t *testing.T) {
	dir := tempDir(t)
	must(t, os.WriteFile(dir+"/f", []byte("old text"), 0o644))
	must(t, os.Chmod(dir, 0o555))
	defer func() { must(t, os.Chmod(dir, 0o755)) }()
	must(t, resolveAndUpdate(NewFiles(), dir+"/f", to("new")))
	wantFile(t, dir+"/f", "new")
}

func TestHardLinksStayOneFile(t *testing.T) {
	f, dir := NewFiles(), tempDir(t)
	must(t, os.WriteFile(dir+"/a", []byte("old"), 0o644))
	must(t, os.Link(dir+"/a", dir+"/b"))
	for _, content := range []string{"much longer", "short", ""} {
		must(t, resolveAndUpdate(f, dir+"/a", to(content)))
		wantFile(t, dir+"/b", content)
	}
}

// A limit on file size makes a write fail halfway, as a full disk does.
func TestFailedWriteLeavesTheOriginal(t *testing.T) {
	f, dir := NewFiles(), tempDir(t)
	must(t, os.WriteFile(dir+"/single", []byte("old"), 0o644))
	must(t, os.WriteFile(dir+"/linked", []byte("old"), 0o644))
	must(t, os.Link(dir+"/linked", dir+"/twin"))
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()
	for _, name := range []string{"/single", "/linked", "/new"} {
		if err := resolveAndUpdate(f, dir+name, to(strings.Repeat("x", 2<<20))); !errors.Is(err, unix.EFBIG) {
			t.Errorf("%s: %v", name, err)
		}
	}
	wantFile(t, dir+"/single", "old")
	wantFile(t, dir+"/linked", "old")
	if entries, _ := os.ReadDir(dir); len(entries) != 3 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestAnotherProgramsChangeIsNotOverwritten(t *testing.T) {
	path := tempDir(t) + "/f"
	for _, theirs := range []string{"created", "changed"} {
		err := resolveAndUpdate(NewFiles(), path, func([]byte) ([]byte, error) {
			return []byte("ours"), os.WriteFile(path, []byte(theirs), 0o644)
		})
		if err == nil || !strings.Contains(err.Error(), "another program") {
			t.Errorf("got %v", err)
		}
		wantFile(t, path, theirs)
	}
}

func TestConcurrentUpdatesAllLand(t *testing.T) {
	for kind, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		f, dir := NewFiles(), tempDir(t)
		must(t, os.WriteFile(dir+"/a", nil, 0o644))
		must(t, link(dir+"/a", dir+"/b"))
		var wg sync.WaitGroup
		for i := range 40 {
			wg.Go(func() {
				err := resolveAndUpdate(f, dir+[]string{"/a", "/b"}[i%2], func(current []byte) ([]byte, error) {
					return append(bytes.Clone(current), 'x'), nil
				})
				if err != nil {
					t.Errorf("%s link: %v", kind, err)
				}
			})
		}
		wg.Wait()
		wantFile(t, dir+"/a", strings.Repeat("x", 40))
		if len(f.locks) != 0 {
			t.Errorf("%d locks are left", len(f.locks))
		}
	}
}

// resolveAndUpdate does what the tools do.
func resolveAndUpdate(f *Files, path string, change func([]byte) ([]byte, error)) error {
	resolved, err := Resolve("", "", path)
	if err != nil {
		return err
	}
	return f.Update(resolved, change)
}
