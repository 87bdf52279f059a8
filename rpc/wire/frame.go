// Package wire holds what both ends of the socket share: framing, the JSON-RPC
// envelope, the outbound queue, and where the socket is.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/luc-harness/luc/api"
)

// Framing is how messages are delimited.
type Framing int

// Lines is one message a line. Headers is a Content-Length header before each,
// as in the Language Server Protocol. Detect tells them apart by the first line.
const (
	Detect Framing = iota
	Lines
	Headers
)

// Frame returns a message, given without a newline, ready to write.
func (f Framing) Frame(message []byte) []byte {
	if f == Headers {
		return fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(message), message)
	}
	return append(message, '\n')
}

const largeLine = 1 << 20

// Reader splits a stream into messages.
type Reader struct {
	// OnLarge, if set, is called when a line passes largeLine bytes, before more is read.
	OnLarge func()

	in      *bufio.Reader
	framing Framing
	limit   int
	// What is left of an oversized message is skipped by the next call, so that
	// the error need not wait for it.
	skipLine  bool
	skipBytes int
}

// NewReader returns a Reader that refuses messages of more than limit bytes.
func NewReader(r io.Reader, framing Framing, limit int) *Reader {
	return &Reader{in: bufio.NewReader(r), framing: framing, limit: limit}
}

// Framing returns the framing in use, once Next has returned.
func (r *Reader) Framing() Framing { return r.framing }

// Next returns the next message, which the caller may keep. After an *api.Error
// the Reader is still usable; any other error ends the stream.
func (r *Reader) Next() ([]byte, error) {
	for {
		line, err := r.line()
		if err != nil {
			return nil, err
		}
		// Scripts pipe files into `luc rpc`, and a file may start with a byte order mark.
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		if len(line) == 0 {
			continue
		}
		if r.framing == Detect {
			r.framing = Lines
			if len(line) > 8 && bytes.EqualFold(line[:8], []byte("content-")) {
				r.framing = Headers
			}
		}
		if r.framing == Headers {
			return r.body(line)
		}
		return line, nil
	}
}

// line returns the next line without surrounding blanks. The last one needs no
// newline.
func (r *Reader) line() ([]byte, error) {
	if err := r.skip(); err != nil {
		return nil, err
	}
	var line []byte
	for {
		part, err := r.in.ReadSlice('\n')
		if r.OnLarge != nil && len(line) <= largeLine && len(line)+len(part) > largeLine {
			r.OnLarge()
		}
		if len(line)+len(part) > cap(line) && len(line) > largeLine { // append would grow it in many small steps
			line = slices.Grow(line, len(line))
		}
		line = append(line, part...)
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case len(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))) > r.limit:
			r.skipLine = more
			return nil, TooLarge(r.limit)
		case more:
		case err == nil || (len(line) > 0 && errors.Is(err, io.EOF)):
			return bytes.TrimSpace(line), nil
		default:
			return nil, err
		}
	}
}

func (r *Reader) skip() error {
	for r.skipLine {
		_, err := r.in.ReadSlice('\n')
		r.skipLine = errors.Is(err, bufio.ErrBufferFull)
		if !r.skipLine && err != nil {
			return err
		}
	}
	_, err := r.in.Discard(r.skipBytes)
	r.skipBytes = 0
	return err
}

// body reads the headers that begin with the given one, and the message.
func (r *Reader) body(header []byte) (message []byte, err error) {
	const name = "content-length:"
	length := -1
	for len(header) > 0 {
		// Searching, not matching, finds the next message after a wrong length.
		if _, value, found := bytes.Cut(bytes.ToLower(header), []byte(name)); found {
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
			if err != nil {
				length = -1
			}
		}
		header, err = r.line()
		if err != nil {
			return nil, err
		}
	}
	if length < 0 {
		return nil, api.Errorf(api.CodeParse, "no valid Content-Length header; send `Content-Length: N`, an empty line, and N bytes")
	}
	if length > r.limit {
		r.skipBytes = length
		return nil, TooLarge(r.limit)
	}
	message = make([]byte, length)
	if n, err := io.ReadFull(r.in, message); err != nil {
		return nil, api.Errorf(api.CodeParse, "the input ended after %d of the %d bytes that Content-Length announced", n, length)
	}
	return message, nil
}

// TooLarge is the error for a message of more than limit bytes.
func TooLarge(limit int) error {
	return api.Errorf(api.CodeOverLimit, "the message is over the limit of %d bytes; send less, or raise limits.message_bytes", limit)
}
