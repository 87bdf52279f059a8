// Package rawjson writes the JSON of requests by hand. Each message of a history is
// encoded once, and later requests refer to those bytes; encoding/json would scan
// the whole history again for every request.
package rawjson

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"unicode/utf8"
)

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	dst = AppendEscaped(dst, text)
	return append(dst, '"')
}

// AppendEscaped appends the inside of a JSON string. Bytes that are not UTF-8
// become U+FFFD, because vendors refuse the whole request for one such byte.
func AppendEscaped(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[start:i]...)
		start = i + 1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, text[start:]...)
}

// AppendElement appends JSON text that starts an element of an array, after a comma if another element precedes it.
func AppendElement(dst []byte, text string) []byte {
	if len(dst) > 0 && dst[len(dst)-1] != '[' && text != "" {
		dst = append(dst, ',')
	}
	return append(dst, text...)
}

// AppendField appends a string field to an object that already has a field.
func AppendField(dst []byte, name, value string) []byte {
	dst = append(dst, `,"`+name+`":`...)
	return AppendQuoted(dst, value)
}

// AppendDataURL appends a JSON string that holds data as a data: URL.
func AppendDataURL(dst []byte, mediaType string, data []byte) []byte {
	dst = append(dst, `"data:`...)
	dst = AppendEscaped(dst, mediaType)
	dst = append(dst, `;base64,`...)
	dst = base64.StdEncoding.AppendEncode(dst, data)
	return append(dst, '"')
}

// Body is a request under construction. It refers to the cached bytes of the
// history and never copies them.
type Body struct {
	own     []byte
	splices []splice
}

// splice is shared bytes that go in front of own[at:].
type splice struct {
	at     int
	shared []byte
}

// Raw appends JSON text.
func (b *Body) Raw(text string) { b.own = append(b.own, text...) }

// Quote appends text as a JSON string.
func (b *Body) Quote(text string) { b.own = AppendQuoted(b.own, text) }

// Schema appends a tool's JSON Schema without white space, so that it gives the same
// bytes however it was stored. A broken schema is replaced by one that accepts any object.
func (b *Body) Schema(schema []byte) {
	buffer := bytes.NewBuffer(b.own)
	if err := json.Compact(buffer, schema); err != nil || buffer.Bytes()[len(b.own)] != '{' {
		b.Raw(`{"type":"object","properties":{}}`)
		return
	}
	b.own = buffer.Bytes()
}

// Share appends JSON text without copying it. The text must never change.
func (b *Body) Share(text []byte) {
	b.splices = append(b.splices, splice{at: len(b.own), shared: text})
}

// Reader reads a Body out once. The transport closes the Reader when the request
// has been sent, so a request that waits for its reply holds no Body.
type Reader struct {
	size int64

	mu         sync.Mutex // The transport may close during a read.
	body       *Body
	nextOwn    int    // where the next piece of body.own starts
	nextSplice int    // the index of the next of body.splices
	unread     []byte // the rest of the current piece
}

var bodies = sync.Pool{New: func() any { return new(Body) }}

// NewReader returns a reader of the body that encode writes.
func NewReader(encode func(*Body)) *Reader {
	body := bodies.Get().(*Body)
	encode(body)
	size := len(body.own)
	for _, s := range body.splices {
		size += len(s.shared)
	}
	return &Reader{body: body, size: int64(size)}
}

// Size returns the length of the whole body in bytes.
func (r *Reader) Size() int64 { return r.size }

func (r *Reader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.body == nil {
		return 0, io.ErrClosedPipe
	}
	read := 0
	for read < len(p) {
		if len(r.unread) == 0 && !r.advance() {
			return read, io.EOF
		}
		n := copy(p[read:], r.unread)
		r.unread = r.unread[n:]
		read += n
	}
	return read, nil
}

// advance moves to the next piece, and reports whether there is one.
func (r *Reader) advance() bool {
	end := len(r.body.own)
	if r.nextSplice < len(r.body.splices) {
		next := r.body.splices[r.nextSplice]
		if next.at == r.nextOwn {
			r.unread = next.shared
			r.nextSplice++
			return true
		}
		end = next.at
	}
	r.unread = r.body.own[r.nextOwn:end]
	r.nextOwn = end
	return len(r.unread) > 0
}

// Close gives up the Body, for another request to use.
func (r *Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.body == nil {
		return nil
	}
	clear(r.body.splices)
	r.body.splices = r.body.splices[:0]
	r.body.own = r.body.own[:0]
	bodies.Put(r.body)
	r.body = nil
	r.unread = nil
	return nil
}
