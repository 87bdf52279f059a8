package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

type member struct {
	name, content string
	mode          fs.FileMode
}

func link(name, target string) member  { return member{name, target, fs.ModeSymlink | 0o777} }
func file(name, content string) member { return member{name, content, 0o644} }

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func tarred(t testing.TB, members ...member) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		h := &tar.Header{Name: m.name, Mode: int64(m.mode.Perm()), Linkname: m.content, Typeflag: map[fs.FileMode]byte{
			0: tar.TypeReg, fs.ModeDir: tar.TypeDir, fs.ModeSymlink: tar.TypeSymlink, fs.ModeDevice: tar.TypeBlock, fs.ModeIrregular: tar.TypeLink,
		}[m.mode.Type()]}
		if m.mode&fs.ModeSetuid != 0 {
			h.Mode |= 0o4000
		}
		if m.mode.IsRegular() {
			h.Linkname, h.Size = "", int64(len(m.content))
		}
		check(t, w.WriteHeader(h))
		_, _ = w.Write([]byte(m.content)[:h.Size])
	}
	check(t, w.Close())
	return out.Bytes()
}

func zipped(t testing.TB, members ...member) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, m := range members {
		h := &zip.FileHeader{Name: m.name, Method: zip.Deflate}
		h.SetMode(m.mode)
		body, err := w.CreateHeader(h)
		check(t, err)
		_, _ = io.WriteString(body, m.content)
	}
	check(t, w.Close())
	return out.Bytes()
}

func bothFormats(t *testing.T, members []member, o Options, judge func(t *testing.T, dir string, err error)) {
	for format, data := range map[string][]byte{"tar": gzipped(tarred(t, members...)), "zip": zipped(t, members...)} {
		t.Run(format, func(t *testing.T) {
			outer := plant(t, t.TempDir(), map[string]string{"archive": string(data)})
			dir := filepath.Join(outer, "dir")
			judge(t, dir, Unpack(filepath.Join(outer, "archive"), dir, o))
			if entries, _ := os.ReadDir(outer); len(entries) != 2 {
				t.Errorf("beside the folder: %v", entries)
			}
		})
	}
}

func TestUnpackKeepsFilesAndTamesModes(t *testing.T) {
	members := []member{
		{"./", "", fs.ModeDir}, {"top/shut/", "", fs.ModeDir}, {"top/shut/run", "#!/bin/sh", fs.ModeSetuid | 0o777}, {"./top/ü a", "text", 0},
		link("top/shut/up", "../ü a"), file("top/left/out", "x"), file("__MACOSX/._top", ""),
	}
	o := Options{Links: true, Skip: func(name string) bool { return name == "top/left" }}
	bothFormats(t, members, o, func(t *testing.T, dir string, err error) {
		check(t, err)
		if got := harvest(t, Top(dir)); !maps.Equal(got, map[string]string{"shut/run": "#!/bin/sh", "ü a": "text", "shut/up": "->../ü a"}) {
			t.Errorf("got %q", got)
		}
		if info, _ := os.Stat(filepath.Join(dir, "top/shut/run")); info.Mode() != 0o755 {
			t.Errorf("the mode is %v", info.Mode())
		}
	})
}

func TestUnpackRefuses(t *testing.T) {
	links := Options{Links: true}
	for name, c := range map[string]struct {
		members []member
		o       Options
		want    string
	}{
		"a climbing path":      {[]member{file("a/../../x", "x")}, links, "outside the folder"},
		"an absolute path":     {[]member{file(filepath.Join(t.TempDir(), "x"), "x")}, links, "outside the folder"},
		"any link":             {[]member{link("l", "x")}, Options{}, "is a symbolic link"},
		"a climbing link":      {[]member{link("a/l", "../../archive")}, links, "outside the folder"},
		"an absolute link":     {[]member{link("l", t.TempDir())}, links, "outside the folder"},
		"a file behind a link": {[]member{link("l", "."), file("l/x", "x")}, links, "twice"},
		"a link behind a link": {[]member{link("l", "."), link("l/m", "..")}, links, "twice"},
		"a device":             {[]member{{"d", "", fs.ModeDevice}}, links, "a device"},
		"a name twice":         {[]member{file("x", "1"), file("./x", "2")}, links, "twice"},
		"a file as a folder":   {[]member{file("x", "1"), file("x/y", "2")}, links, "twice"},
		"too many bytes":       {[]member{file("x", "123"), file("y", "123")}, Options{maxBytes: 5}, "over the limit"},
		"too many folders":     {[]member{file("a/b/c/x", "")}, Options{maxEntries: 3}, "limit of 3"},
		"too deep":             {[]member{file(strings.Repeat("a/", 70)+"x", "")}, links, "nested deeper"},
	} {
		t.Run(name, func(t *testing.T) {
			bothFormats(t, c.members, c.o, func(t *testing.T, _ string, err error) { refused(t, err, c.want) })
		})
	}
}

func unpackBytes(data []byte, dir string, o Options) error {
	return unpack(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), dir, o)
}

func TestUnpackRefusesWhatIsDamagedOrTooLarge(t *testing.T) {
	whole := gzipped(tarred(t, file("x", "content")))
	badSum := bytes.Clone(whole)
	badSum[len(badSum)-6]++
	var bomb bytes.Buffer
	check(t, tar.NewWriter(&bomb).WriteHeader(&tar.Header{Name: "x", Size: MaxBytes + 1}))
	for _, c := range [][2]string{
		{string(whole[:len(whole)/2]), "damaged"}, {string(badSum), "damaged"}, {"PK\x03\x04", "damaged"}, {"<html>", "neither"}, {"", "neither"},
		{string(gzipped(bomb.Bytes())), "limit of 256 MiB"}, {string(gzipped(tarred(t, member{"h", "x", fs.ModeIrregular}))), "hard link"},
	} {
		refused(t, unpackBytes([]byte(c[0]), t.TempDir(), Options{}), c[1])
	}
}

func TestLinksCannotClimbThroughEachOther(t *testing.T) {
	bothFormats(t, []member{link("here", "."), link("out", "here/../archive")}, Options{Links: true}, func(t *testing.T, dir string, err error) {
		check(t, err)
		if _, err := os.Stat(filepath.Join(dir, "out")); err == nil {
			t.Error("the link reaches the file beside the folder")
		}
	})
}

func TestCopyPackAndDigestAgree(t *testing.T) {
	files := map[string]string{"a/run": "#!/bin/sh", "b": "text"}
	from, copied, unpacked := plant(t, t.TempDir(), files), t.TempDir(), t.TempDir()
	check(t, Copy(from, copied, Options{}))
	check(t, os.Chtimes(filepath.Join(copied, "b"), time.Time{}, time.Unix(1e9, 0)))
	check(t, os.Chmod(filepath.Join(copied, "b"), 0o600))
	var first, second bytes.Buffer
	check(t, Pack(&first, from, "top"))
	check(t, Pack(&second, copied, "top"))
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("the archive depends on times or modes")
	}
	check(t, unpackBytes(first.Bytes(), unpacked, Options{}))
	digest := func(dir string) string {
		sum, err := Digest(dir)
		check(t, err)
		return sum
	}
	if got := harvest(t, Top(unpacked)); !maps.Equal(got, files) || digest(from) != digest(Top(unpacked)) {
		t.Errorf("got %q", got)
	}
	seen := map[string]bool{digest(from): true}
	for i, change := range []func() error{
		func() error { return os.Chmod(filepath.Join(from, "b"), 0o755) },
		func() error { return os.WriteFile(filepath.Join(from, "b"), []byte("test"), 0) },
		func() error { return os.Rename(filepath.Join(from, "b"), filepath.Join(from, "c")) },
		func() error { return os.Symlink("c", filepath.Join(from, "l")) },
	} {
		check(t, change())
		if seen[digest(from)] = true; len(seen) != i+2 {
			t.Fatalf("change %d left the digest alone", i)
		}
	}
	refused(t, Copy(from, t.TempDir(), Options{}), "symbolic link")
	check(t, syscall.Mkfifo(filepath.Join(from, "pipe"), 0o600))
	refused(t, Copy(from, t.TempDir(), Options{Links: true}), "a pipe")
}

func FuzzUnpack(f *testing.F) {
	members := []member{{"d/", "", fs.ModeDir}, {"d/run", "#!", 0o755}, link("d/l", "../x"), link("here", "."), file("x", "text")}
	f.Add(tarred(f, members...), true)
	f.Add(zipped(f, members...), false)
	f.Add(gzipped(tarred(f, file("../x", "x"))), false)
	f.Fuzz(func(t *testing.T, data []byte, deflate bool) {
		if deflate {
			data = gzipped(data)
		}
		outer, err := filepath.EvalSymlinks(t.TempDir())
		check(t, err)
		dir, size, count := filepath.Join(outer, "dir"), int64(0), 0
		_ = unpackBytes(data, dir, Options{Links: true, maxBytes: 1 << 16, maxEntries: 20})
		check(t, filepath.Walk(outer, func(path string, info fs.FileInfo, err error) error {
			if err != nil || path == outer {
				return err
			}
			if resolved, err := filepath.EvalSymlinks(path); err == nil && !strings.HasPrefix(resolved+"/", dir+"/") {
				t.Errorf("%s leads to %s", path, resolved)
			}
			if count++; info.Mode().IsRegular() {
				size += info.Size()
			}
			if info.Mode()&^(fs.ModeDir|fs.ModeSymlink|fs.ModePerm) != 0 || size > 1<<16+1 || count > 21 {
				t.Errorf("%s has the mode %v, after %d bytes in %d entries", path, info.Mode(), size, count)
			}
			return nil
		}))
	})
}
