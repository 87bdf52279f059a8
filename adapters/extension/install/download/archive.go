package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

const (
	// maxStream bounds what is inflated, with headers and what is skipped.
	maxStream    = 4 * MaxBytes
	maxLinkBytes = 4096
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

func unpack(r *io.SectionReader, dir string, o Options) (err error) {
	magic := make([]byte, 2)
	_, _ = r.ReadAt(magic, 0) // a shorter file matches nothing
	switch {
	case r.Size() > MaxBytes:
		return refuse("the archive is over the limit of %d MiB", MaxBytes>>20)
	case bytes.Equal(magic, []byte("PK")):
		err = write(zipEntries(r), dir, o)
	case bytes.Equal(magic, []byte{0x1f, 0x8b}):
		var inflated io.Reader
		if inflated, err = gzip.NewReader(r); err == nil {
			err = write(tarEntries(inflated), dir, o)
		}
	default:
		return refuse("this is neither a tar.gz nor a zip archive")
	}
	if _, ofDisk := errors.AsType[*fs.PathError](err); !ofDisk && api.CodeOf(err) == api.CodeInternal {
		return refuse("the archive is damaged (%v); fetch or pack it again", err)
	}
	return err
}

func tarEntries(r io.Reader) source {
	return func(visit func(entry) error) (err error) {
		stream := &io.LimitedReader{R: r, N: maxStream}
		for reader := tar.NewReader(stream); err == nil; {
			var h *tar.Header
			if h, err = reader.Next(); err == nil && h.Typeflag != tar.TypeXGlobalHeader {
				err = visit(entry{name: h.Name, mode: tarMode(h), size: h.Size, body: reader, target: h.Linkname})
			}
		}
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip checks its sum at the end
		}
		if stream.N == 0 {
			return refuse("the archive expands past the limit of %d MiB", maxStream>>20)
		}
		return err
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

func zipEntries(r *io.SectionReader) source {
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
	err := folder(dir, Options{})(func(e entry) error {
		h := &tar.Header{Name: path.Join(top, e.name), Mode: 0o644, Size: e.size, ModTime: time.Unix(0, 0)}
		switch {
		case e.mode.IsDir():
			return nil
		case !e.mode.IsRegular():
			return refuse("%q is no plain file; put one in its place", e.name)
		case e.mode&0o100 != 0:
			h.Mode = 0o755
		}
		if err := archive.WriteHeader(h); err != nil {
			return err
		}
		_, err := io.Copy(archive, e.body)
		return err
	})
	return cmp.Or(err, archive.Close(), deflated.Close())
}

// Top returns the only folder in dir, which most archives wrap their files in, or
// else dir. It passes over what macOS adds to an archive.
func Top(dir string) string {
	entries, _ := os.ReadDir(dir) // whoever reads on meets the error
	top := dir
	for _, e := range entries {
		switch name := e.Name(); {
		case name == "__MACOSX" || name == ".DS_Store" || strings.HasPrefix(name, "._"):
		case top != dir || !e.IsDir():
			return dir
		default:
			top = filepath.Join(dir, name)
		}
	}
	return top
}
