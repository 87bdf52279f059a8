package scripted

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"
)

// format writes the events of one reply in a vendor's protocol.
type format interface {
	begin(*stream)
	thinking(*stream)
	// beginText returns what surrounds the JSON string of each delta.
	beginText(*stream) (before, after string)
	endText(*stream)
	call(*stream, Call)
	end(*stream)
}

const batchSize = 64 << 10

// stream gathers events and writes them in batches. It ignores write errors:
// a client may leave whenever it likes.
type stream struct {
	// due is when the last paced delta was to be sent.
	due time.Time
	w   http.ResponseWriter
	// gone is closed when the client disconnects.
	gone  <-chan struct{}
	reply Reply
	batch []byte
	// numbered is set by a format whose events carry a sequence number.
	numbered bool
	sequence int64
}

func (s *stream) sendError() {
	if s.w.Header().Get("Content-Type") == "" {
		s.w.Header().Set("Content-Type", "application/json")
	}
	s.w.WriteHeader(s.reply.Status)
	_, _ = io.WriteString(s.w, s.reply.Body)
}

// play sends the reply and reports whether the client stayed through its pauses.
func (s *stream) play(f format) bool {
	s.w.Header().Set("Content-Type", "text/event-stream")
	f.begin(s)
	if s.reply.Thinking != "" {
		f.thinking(s)
	}
	if s.reply.Text != "" && !s.text(f.beginText(s)) {
		return false
	}
	if s.reply.Hold != nil {
		s.flush()
		select {
		case <-s.reply.Hold:
		case <-s.gone:
			return false
		}
	}
	if s.reply.Text != "" && !s.reply.OpenText {
		f.endText(s)
	}
	for _, call := range s.reply.Calls {
		f.call(s, call)
	}
	if !s.reply.CutOff {
		f.end(s)
	}
	s.write()
	return true
}

// text sends the text in deltas, and reports whether the client stayed.
func (s *stream) text(before, after string) bool {
	paced := s.reply.Pace > 0
	for rest := s.reply.Text; rest != ""; {
		var delta string
		delta, rest = cut(rest, s.reply.DeltaSize)
		if paced && !s.pause() {
			return false
		}
		s.add(before)
		s.batch = appendQuoted(s.batch, delta)
		s.number()
		s.add(after)
		if paced {
			s.flush()
		} else if len(s.batch) >= batchSize {
			s.write()
		}
	}
	return true
}

// pause waits until the next delta is due, and reports whether the client stayed.
// It keeps to a timetable, so that the rate holds even if timers are late.
func (s *stream) pause() bool {
	if s.due.IsZero() {
		s.due = time.Now()
	}
	s.due = s.due.Add(s.reply.Pace)
	select {
	case <-time.After(time.Until(s.due)):
	case <-s.gone:
		return false
	}
	return true
}

func (s *stream) add(parts ...string) {
	for _, part := range parts {
		s.batch = append(s.batch, part...)
	}
}

// number adds the next sequence number to the open event, if the format has them.
func (s *stream) number() {
	if s.numbered {
		s.add(`,"sequence_number":`)
		s.batch = strconv.AppendInt(s.batch, s.sequence, 10)
		s.sequence++
	}
}

func (s *stream) write() {
	_, _ = s.w.Write(s.batch)
	s.batch = s.batch[:0]
}

func (s *stream) flush() {
	s.write()
	_ = http.NewResponseController(s.w).Flush()
}

// cut splits text at the first rune boundary from size on; 0 means no split.
func cut(text string, size int) (head, tail string) {
	if size <= 0 || size > len(text) {
		return text, ""
	}
	for size < len(text) && !utf8.RuneStart(text[size]) {
		size++
	}
	return text[:size], text[size:]
}

// splitInTwo splits a call's arguments, so that a client has to join them.
func splitInTwo(text string) [2]string {
	head, tail := cut(text, len(text)/2)
	return [2]string{head, tail}
}

func quote(text string) string { return string(appendQuoted(nil, text)) }

// appendQuoted appends text as a JSON string. Plain ASCII skips the encoder, so that
// the scripted model is not what a measurement of streaming measures.
func appendQuoted(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // A string always encodes.
			return append(dst, quoted...)
		}
	}
	dst = append(dst, '"')
	dst = append(dst, text...)
	return append(dst, '"')
}
