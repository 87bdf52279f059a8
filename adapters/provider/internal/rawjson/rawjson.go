package rawjson

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"unicode/utf8"
)

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	return append(AppendEscaped(append(dst, '"'), text), '"')
}

// AppendEscaped appends the inside of a JSON string. Bytes that are not UTF-8
// become U+FFFD, because vendors refuse the whole request for one of them.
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
		dst, start = append(dst, text[start:i]...), i+1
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

// AppendElement appends the start of an array's element, after a comma if another precedes it.
func AppendElement(dst []byte, text string) []byte {
	if len(dst) > 0 && dst[len(dst)-1] != '[' && text != "" {
		dst = append(dst, ',')
	}
	return append(dst, text...)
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

// Schema appends a tool's JSON Schema without its blanks, so that it gives the
// same bytes however it was stored. A broken one accepts any object.
func (b *Body) Schema(schema []byte) {
	buffer := bytes.NewBuffer(b.own)
	if err := json.Compact(buffer, schema); err != nil || buffer.Bytes()[len(b.own)] != '{' {
		b.Raw(`{"type":"object","properties":{}}`)
		return
	}
	b.own = buffer.Bytes()
}

// Share appends JSON text that never changes.
func (b *Body) Share(text []byte) { b.splices = append(b.splices, splice{len(b.own), text}) }

// upload reads a Body out once. The transport closes it when it has been sent,
// so a request that waits for its reply holds no Body.
type Reader struct {
	size int64

	mu     sync.Mutex // the transport may close during a read
	body   *Body
	own    int    // bytes of body.own that are read or in rest
	splice int    // likewise of body.splices
	rest   []byte // of the current piece
}

var bodies = sync.Pool{New: func() any { return new(Body) }}

func NewReader(encode func(*Body)) *Reader {
	body := bodies.Get().(*Body)
	encode(body)
	size := len(body.own)
	for _, s := range body.splices {
		size += len(s.shared)
	}
	return &Reader{body: body, size: int64(size)}
}

func (u *Reader) Read(p []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.body == nil {
		return 0, io.ErrClosedPipe
	}
	read := 0
	for read < len(p) {
		if len(u.rest) == 0 && !u.advance() {
			return read, io.EOF
		}
		n := copy(p[read:], u.rest)
		read, u.rest = read+n, u.rest[n:]
	}
	return read, nil
}

// advance moves to the next piece, if there is one.
func (u *Reader) advance() bool {
	end := len(u.body.own)
	if u.splice < len(u.body.splices) {
		next := u.body.splices[u.splice]
		if next.at == u.own {
			u.rest = next.shared
			u.splice++
			return true
		}
		end = next.at
	}
	u.rest, u.own = u.body.own[u.own:end], end
	return len(u.rest) > 0
}

func (u *Reader) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if body := u.body; body != nil {
		clear(body.splices)
		body.own, body.splices = body.own[:0], body.splices[:0]
		bodies.Put(body)
		u.body, u.rest = nil, nil
	}
	return nil
}

// Size returns the length of the whole body in bytes.
func (u *Reader) Size() int64 { return u.size }
