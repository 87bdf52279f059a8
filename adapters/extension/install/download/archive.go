package download

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

const (
	// maxInflatedBytes bounds a whole tar stream, including its headers and the entries that are skipped.
	maxInflatedBytes = 4 * MaxBytes
	maxLinkBytes     = 4096
)

// Unpack unpacks a tar.gz or zip file, whatever its name, into dir, which is new or
// empty. It refuses paths that lead outside, devices and hard links, and more than
// MaxBytes or MaxEntries. Files keep their execute bits and lose setuid and others'
// write bits. After an error, the caller removes dir.
func Unpack(archive, dir string, o Options) error {
	archive, err := filepath.EvalSymlinks(archive)
	if err != nil {
		return err
	}
	file, info, err := disk.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	return unpack(io.NewSectionReader(file, 0, info.Size()), dir, o)
}

func unpack(r *io.SectionReader, dir string, o Options) error {
	if r.Size() > MaxBytes {
		return invalid("the archive is over the limit of %d MiB", MaxBytes>>20)
	}
	magic := make([]byte, 2)
	_, _ = r.ReadAt(magic, 0) // A shorter file matches neither format.
	var err error
	switch string(magic) {
	case "PK":
		err = writeTree(zipEntries(r), dir, o)
	case "\x1f\x8b":
		err = unpackTarGz(r, dir, o)
	default:
		return invalid("this is neither a tar.gz nor a zip archive")
	}
	_, isDiskError := errors.AsType[*fs.PathError](err)
	if !isDiskError && api.CodeOf(err) == api.CodeInternal {
		return invalid("the archive is damaged (%v); fetch or pack it again", err)
	}
	return err
}

func unpackTarGz(r io.Reader, dir string, o Options) error {
	inflated, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	return writeTree(tarEntries(inflated), dir, o)
}

func tarEntries(r io.Reader) walker {
	return func(visit func(entry) error) error {
		stream := &io.LimitedReader{R: r, N: maxInflatedBytes}
		err := visitTar(tar.NewReader(stream), visit)
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip verifies its checksum at the end.
		}
		if stream.N == 0 {
			return invalid("the archive expands past the limit of %d MiB", maxInflatedBytes>>20)
		}
		return err
	}
}

// visitTar visits each entry, and returns io.EOF after the last.
func visitTar(reader *tar.Reader, visit func(entry) error) error {
	for {
		h, err := reader.Next()
		if err != nil {
			return err
		}
		if h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := visit(entry{name: h.Name, mode: tarMode(h), size: h.Size, body: reader, target: h.Linkname}); err != nil {
			return err
		}
	}
}

func tarMode(h *tar.Header) fs.FileMode {
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		return fs.FileMode(h.Mode).Perm()
	case tar.TypeDir:
		return fs.ModeDir
	case tar.TypeSymlink:
		return fs.ModeSymlink
	}
	return fs.ModeIrregular
}

func zipEntries(r *io.SectionReader) walker {
	return func(visit func(entry) error) error {
		reader, err := zip.NewReader(r, r.Size())
		if err != nil {
			return err
		}
		for _, file := range reader.File {
			if err := visitZipped(file, visit); err != nil {
				return err
			}
		}
		return nil
	}
}

func visitZipped(file *zip.File, visit func(entry) error) error {
	body, err := file.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	e := entry{name: file.Name, mode: file.Mode(), size: int64(file.UncompressedSize64), body: body}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(body, maxLinkBytes))
		if err != nil {
			return err
		}
		e.target = string(target)
	}
	return visit(e)
}

// Pack writes the files of dir as a tar.gz with one folder, top. The bytes depend
// only on the files' names, contents and execute bits.
func Pack(w io.Writer, dir, top string) error {
	deflated := gzip.NewWriter(w)
	archive := tar.NewWriter(deflated)
	err := folderEntries(dir, Options{})(func(e entry) error {
		h := &tar.Header{Name: path.Join(top, e.name), Mode: 0o644, Size: e.size, ModTime: time.Unix(0, 0)}
		switch {
		case e.mode.IsDir():
			return nil
		case !e.mode.IsRegular():
			return invalid("%q is no plain file; put one in its place", e.name)
		case e.mode&0o100 != 0:
			h.Mode = 0o755
		}
		if err := archive.WriteHeader(h); err != nil {
			return err
		}
		_, err := io.Copy(archive, e.body)
		return err
	})
	if err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return deflated.Close()
}

// Top returns the folder in which an archive has wrapped its files, if that is all that dir holds.
// Otherwise it returns dir. It ignores what macOS adds to an archive.
func Top(dir string) string {
	entries, _ := os.ReadDir(dir) // The caller meets the error when it reads dir.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == "__MACOSX" || e.Name() == ".DS_Store" || strings.HasPrefix(e.Name(), "._")
	})
	if len(entries) == 1 && entries[0].IsDir() {
		return filepath.Join(dir, entries[0].Name())
	}
	return dir
}
