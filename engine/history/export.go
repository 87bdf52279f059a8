// Package history works on what sessions have stored: it searches, rewinds, exports
// and imports them.
//
// An export is JSON Lines: a header, the blobs in chunks, the events as clients receive them,
// and a trailer with the SHA-256 of the lines before it. Line endings and blank
// lines are not part of the sum.
package history

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"iter"

	"github.com/luc-harness/luc/api"
)

// version is the format of an export.
const version = 1

const (
	typeHeader  = "luc.export"
	typeBlob    = "luc.export.blob"
	typeTrailer = "luc.export.end"

	chunkBytes = 1 << 20
)

// marker is any line that is not an event.
type marker struct {
	Type    string       `json:"type"`
	Version int          `json:"version,omitempty"`
	Session *api.Session `json:"session,omitempty"`
	Blob    string       `json:"blob,omitempty"`
	Chunk   []byte       `json:"chunk,omitempty"`
	SHA256  string       `json:"sha256,omitempty"`
}

// Blobs is where a session's images and saved outputs are.
type Blobs interface {
	Open(id string) (io.ReadCloser, error)
	Create() (id string, w io.WriteCloser, err error)
	Remove(id string)
}

// Export writes a session. It goes through history twice. What files held before
// they were changed stays behind, since an import restores none.
func Export(w io.Writer, s api.Session, history iter.Seq2[api.Event, error], blobs Blobs) error {
	out := &lineWriter{out: bufio.NewWriter(w), sum: sha256.New()}
	out.marker(marker{Type: typeHeader, Version: version, Session: &s})
	written := map[string]bool{}
	for event, err := range history {
		if err != nil {
			return err
		}
		for _, id := range shownBlobs(event) {
			if !written[id] {
				written[id] = true
				if err := writeBlob(out, blobs, id); err != nil {
					return err
				}
			}
		}
	}
	for event, err := range history {
		if err != nil {
			return err
		}
		out.line(event.Encode())
	}
	out.marker(marker{Type: typeTrailer, SHA256: hex.EncodeToString(out.sum.Sum(nil))})
	return out.out.Flush()
}

func shownBlobs(event api.Event) []string {
	switch payload, _ := event.Payload(); payload.(type) {
	case api.FileSaved, api.SessionRewound:
		return nil
	default:
		return api.Blobs(payload)
	}
}

func writeBlob(out *lineWriter, blobs Blobs, id string) error {
	r, err := blobs.Open(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the history is still worth having
	}
	if err != nil {
		return err
	}
	defer r.Close()
	chunk := make([]byte, chunkBytes)
	for {
		n, err := io.ReadFull(r, chunk)
		out.marker(marker{Type: typeBlob, Blob: id, Chunk: chunk[:n]})
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// lineWriter leaves errors to Flush, as its bufio.Writer does.
type lineWriter struct {
	out *bufio.Writer
	sum hash.Hash
}

func (w *lineWriter) marker(m marker) {
	encoded, _ := api.Encode(m) // it holds nothing that can fail to encode
	w.line(encoded)
}

func (w *lineWriter) line(text []byte) {
	w.sum.Write(text)
	_, _ = w.out.Write(append(text, '\n'))
}
