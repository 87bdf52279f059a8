package history

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
)

// These are far above any event that a daemon stores, and any header.
const maxLine, maxHeader = 512 << 20, 1 << 20

// Reader reads one export. Its blobs are stored under new ids as they pass.
type Reader struct {
	// Session is the exported session, as the header describes it.
	Session api.Session

	lines   *bufio.Scanner
	number  int
	sum     hash.Hash
	blobs   Blobs
	renamed map[string]string
	blob    io.WriteCloser // the one being written
}

// OpenExport reads the header of an export.
func OpenExport(r io.Reader, blobs Blobs) (*Reader, error) {
	in := &Reader{lines: bufio.NewScanner(r), sum: sha256.New(), blobs: blobs, renamed: map[string]string{}}
	opened := false
	in.lines.Buffer(nil, maxLine)
	in.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !opened && len(data) > maxHeader {
			return 0, nil, bufio.ErrTooLong
		}
		return bufio.ScanLines(data, atEOF)
	})
	line, header, err := in.next()
	opened = true
	switch {
	case err != nil || header.Type != typeHeader || header.Session == nil:
		return nil, api.Errorf(api.CodeInvalidParams,
			"this is not a luc export, or its first line is damaged; make one with `luc sessions export ID`")
	case header.Version != version:
		return nil, api.Errorf(api.CodeInvalidParams, "this export has format %d and this luc reads %d; upgrade luc", header.Version, version)
	}
	in.sum.Write(line)
	in.Session = *header.Session
	return in, nil
}

// Events yields the history. It ends in an error unless the whole file is sound,
// so nothing may be stored before it has ended.
func (r *Reader) Events(yield func(api.Event, error) bool) {
	err := r.read(func(e api.Event) bool { return yield(e, nil) })
	err = errors.Join(err, r.closeBlob())
	if err != nil {
		yield(api.Event{}, err)
	}
}

// Discard removes the blobs of an import that failed.
func (r *Reader) Discard() {
	for _, id := range r.renamed {
		r.blobs.Remove(id)
	}
}

func (r *Reader) read(visit func(api.Event) bool) error {
	for seq := uint64(0); ; {
		line, m, err := r.next()
		if err != nil {
			return r.damaged("%v", err)
		}
		if m.Type == typeTrailer {
			return r.checkEnd(m, seq)
		}
		r.sum.Write(line)
		if m.Type == typeBlob {
			if err := r.addChunk(m); err != nil {
				return err
			}
			continue
		}
		seq++
		event, err := r.event(line, seq)
		if err != nil {
			return r.damaged("%v", err)
		}
		if !visit(event) {
			return nil
		}
	}
}

func (r *Reader) next() (line []byte, m marker, err error) {
	for r.lines.Scan() {
		r.number++
		line = bytes.TrimSpace(bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff")))
		if len(line) > 0 {
			err = json.Unmarshal(line, &m)
			return line, m, err
		}
	}
	if err := r.lines.Err(); err != nil {
		return nil, m, err
	}
	return nil, m, errCutOff
}

var errCutOff = errors.New("its end is missing")

func (r *Reader) checkEnd(trailer marker, events uint64) error {
	if trailer.SHA256 != hex.EncodeToString(r.sum.Sum(nil)) || events == 0 {
		return r.damaged("its content does not match its checksum")
	}
	if _, _, err := r.next(); !errors.Is(err, errCutOff) {
		return r.damaged("something follows its end")
	}
	return nil
}

func (r *Reader) event(line []byte, seq uint64) (event api.Event, err error) {
	event, err = api.DecodeEvent(line)
	if err != nil {
		return event, err
	}
	if event.Seq != seq {
		return event, fmt.Errorf("event %d is missing", seq)
	}
	stored := func(doc api.EventDoc) bool { return doc.Stored && doc.Payload.EventType() == event.Type }
	if !slices.ContainsFunc(api.EventDocs(), stored) {
		return event, fmt.Errorf("this luc does not know the event type %.80q", event.Type)
	}
	if _, err := event.Time.MarshalJSON(); err != nil || !utf8.Valid(line) || !bytes.HasPrefix(event.Data, []byte("{")) {
		return event, fmt.Errorf("event %d is not as luc writes them", seq)
	}
	event.Data, err = api.Encode(event.Data)
	if err != nil {
		return event, err
	}
	payload, err := event.Payload()
	for _, id := range api.Blobs(payload) {
		if renamed, ok := r.renamed[id]; ok {
			event.Data = bytes.ReplaceAll(event.Data, []byte(id), []byte(renamed))
		}
	}
	return event, err
}

func (r *Reader) addChunk(m marker) (err error) {
	if _, begun := r.renamed[m.Blob]; !begun {
		if uuid.Validate(m.Blob) != nil {
			return r.damaged("%.80q is no blob id", m.Blob)
		}
		if err := r.closeBlob(); err != nil {
			return err
		}
		r.renamed[m.Blob], r.blob, err = r.blobs.Create()
		if err != nil {
			return err
		}
	}
	_, err = r.blob.Write(m.Chunk)
	return err
}

func (r *Reader) closeBlob() error {
	blob := r.blob
	r.blob = nil
	if blob == nil {
		return nil
	}
	return blob.Close()
}

func (r *Reader) damaged(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, "the export is damaged at line %d, and nothing was imported: %s; export the session again",
		r.number, fmt.Sprintf(format, args...))
}
