// Package sse reads server-sent events.
package sse

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// ErrTooLong means that a line or an event passed the Reader's limit.
var ErrTooLong = errors.New("event too long")

const (
	minBuffer    = 1 << 10  // A waiting stream holds no more than this.
	maxReadAhead = 64 << 10 // The buffer grows to this while the stream fills each read.
	maxUnframed  = 16 << 10
)

// Event is one event with data. Its strings share memory with neighbouring
// events, so clone what you keep.
type Event struct {
	Name string
	Data string
}

// Reader splits a stream into events.
type Reader struct {
	source   io.Reader
	limit    int
	err      error
	buffer   []byte // the start of an unfinished line
	lines    string // whole lines that are yet to be read, each ending in LF
	started  bool   // whether the first line, which may start with a BOM, has been read
	afterCR  bool   // whether the last line ended in CR, so that an LF that comes next ends no line
	unframed []byte
}

// NewReader reads events of up to limit bytes from source.
func NewReader(source io.Reader, limit int) *Reader {
	return &Reader{source: source, limit: limit}
}

// Next returns the next event that has data, or io.EOF. Many servers leave out
// the last blank line, so a clean end of input also ends an event.
func (r *Reader) Next() (Event, error) {
	var event Event
	var joined []byte // set from the second data line on
	for {
		line, err := r.nextLine()
		if err != nil && (event.Data == "" || !errors.Is(err, io.EOF)) {
			return Event{}, err
		}
		if line == "" {
			if joined != nil {
				event.Data = string(joined)
			}
			if event.Data != "" {
				return event, nil
			}
			event.Name = ""
			continue
		}

		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "data":
			if event.Data == "" {
				event.Data = value
				break
			}
			if joined == nil {
				joined = []byte(event.Data)
			}
			joined = append(joined, '\n')
			joined = append(joined, value...)
			if len(joined) > r.limit {
				return Event{}, ErrTooLong
			}
		case "event":
			event.Name = value
		case "", "id", "retry":
		default:
			if room := maxUnframed - len(r.unframed); room > 0 {
				r.unframed = append(r.unframed, line[:min(len(line), room)]...)
				r.unframed = append(r.unframed, '\n')
			}
		}
	}
}

// Unframed returns the first lines that were no part of any event, such as an
// error that a server wrote without framing it.
func (r *Reader) Unframed() string { return string(r.unframed) }

func (r *Reader) nextLine() (string, error) {
	for r.lines == "" {
		if r.err != nil {
			return "", r.err
		}
		r.fill()
	}
	end := strings.IndexByte(r.lines, '\n')
	line := r.lines[:end]
	r.lines = r.lines[end+1:]
	if end > r.limit {
		return "", ErrTooLong
	}
	if !r.started {
		r.started = true
		line = strings.TrimPrefix(line, "\ufeff")
	}
	return line, nil
}

// fill reads once and turns all whole lines into one string, so that an event
// costs no allocation of its own.
func (r *Reader) fill() {
	old := len(r.buffer)
	r.buffer = slices.Grow(r.buffer, minBuffer)
	n, err := r.source.Read(r.buffer[old:cap(r.buffer)])
	r.buffer = r.buffer[:old+n]
	r.err = err
	if len(r.buffer) == cap(r.buffer) && cap(r.buffer) < maxReadAhead {
		r.buffer = slices.Grow(r.buffer, cap(r.buffer))
	}
	if errors.Is(err, io.EOF) {
		r.buffer = append(r.buffer, '\n')
	}

	if end := bytes.LastIndexAny(r.buffer[old:], "\r\n"); end >= 0 {
		end += old + 1
		r.lines = r.normalizeLineEnds(string(r.buffer[:end]))
		kept := copy(r.buffer, r.buffer[end:])
		r.buffer = r.buffer[:kept]
	}
	if len(r.buffer) > r.limit {
		r.err = ErrTooLong
	}
}

// normalizeLineEnds turns CRLF and CR into LF.
func (r *Reader) normalizeLineEnds(lines string) string {
	if r.afterCR {
		lines = strings.TrimPrefix(lines, "\n")
	}
	r.afterCR = strings.HasSuffix(lines, "\r")
	return strings.ReplaceAll(strings.ReplaceAll(lines, "\r\n", "\n"), "\r", "\n")
}
