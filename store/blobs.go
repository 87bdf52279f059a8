package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// Blobs is a folder of files, each named by its id. A blob lives as long as a
// session refers to it.
type Blobs struct{ dir string }

// Path returns where a blob is. No id leads out of the folder.
func (b Blobs) Path(id string) string {
	return filepath.Join(b.dir, filepath.Base(filepath.Join("/", id)))
}

// Create starts a new blob. Closing the writer makes it durable.
func (b Blobs) Create() (id string, w io.WriteCloser, err error) {
	id = uuid.Must(uuid.NewV7()).String()
	create := func() (*os.File, error) { return os.OpenFile(b.Path(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }
	f, err := create()
	if errors.Is(err, fs.ErrNotExist) { // someone has deleted the folder
		_ = os.Mkdir(b.dir, 0o700) // another call may be first
		f, err = create()
	}
	if err != nil {
		return "", nil, err
	}
	return id, blobWriter{f}, nil
}

// Put stores data as a new blob.
func (b Blobs) Put(data []byte) (id string, err error) {
	id, w, err := b.Create()
	if err != nil {
		return "", err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	if err != nil {
		b.Remove(id)
		return "", err
	}
	return id, nil
}

// Open reads a blob.
func (b Blobs) Open(id string) (io.ReadCloser, error) { return os.Open(b.Path(id)) }

// Remove deletes a blob if there is one. What it misses, Collect removes.
func (b Blobs) Remove(id string) {
	if path := b.Path(id); path != b.dir {
		_ = os.Remove(path)
	}
}

type blobWriter struct{ *os.File }

func (w blobWriter) Close() error {
	return errors.Join(w.Sync(), w.File.Close(), syncDir(filepath.Dir(w.Name())))
}
