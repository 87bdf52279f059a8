package paint

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/api/render"
)

// liveBytes is how much of an unfinished line Live shows.
const liveBytes = 1024

const byteOrderMark = "\ufeff"

// Markdown returns text as lines of at most width cells. Code is never wrapped.
func (s *Style) Markdown(text string, width int) []string {
	stream := s.NewStream(width)
	return append(stream.Write(text), stream.Close()...)
}

// A Stream renders Markdown that arrives in pieces. What Write and Close return
// adds up to what Markdown returns, however the text was cut into pieces: a Stream
// holds text back until it has a whole line, or a part of a long line that ends at a
// place which the text itself decides. It is for one goroutine.
type Stream struct {
	doc document
	// pending is the text that doc has not been given yet. It has not been made safe.
	pending []byte
	// live caches the result of Live. It is nil when that may have changed.
	live []string
}

// NewStream starts a text.
func (s *Style) NewStream(width int) *Stream {
	return &Stream{doc: document{page: page{style: s, width: max(width, 1)}, lexerBudget: s.newBudget()}}
}

// SetWidth sets the width of the lines that are not finished.
func (s *Stream) SetWidth(width int) {
	s.doc.page.width = max(width, 1)
	s.live = nil
}

// Write adds text, and returns the lines that can no longer change.
func (s *Stream) Write(delta string) []string {
	s.pending = append(s.pending, delta...)
	s.live = nil
	for {
		limit := s.doc.maxPartBytes()
		head := s.pending[:min(len(s.pending), limit+1)]
		line, _, endsLine := bytes.Cut(head, []byte("\n"))
		switch {
		case endsLine:
			s.doc.add(s.safe(strings.TrimSuffix(string(line), "\r")), true)
			s.pending = s.pending[len(line)+1:]
		case len(head) > limit:
			part := render.Prefix(string(head), limit)
			s.doc.add(s.safe(part), false)
			s.pending = s.pending[len(part):]
		default:
			return s.doc.page.takeLines()
		}
	}
}

// Live returns the unfinished lines, as they would be if the text ended here.
func (s *Stream) Live() []string {
	if s.live == nil {
		draft := s.doc.clone()
		pending := s.safe(s.visiblePending())
		mayBecomeFence := strings.Trim(pending, " `~") == ""
		if !mayBecomeFence {
			draft.add(pending, true)
		}
		draft.end()
		s.live = draft.page.takeLines()
	}
	return slices.Clone(s.live)
}

// Close returns the lines that are left. A later Write starts a new text.
func (s *Stream) Close() []string {
	if len(s.pending) > 0 {
		s.doc.add(s.safe(string(s.pending)), true)
	}
	s.doc.end()
	lines := s.doc.page.takeLines()
	*s = *s.doc.page.style.NewStream(s.doc.page.width)
	return lines
}

// visiblePending returns the start of the pending text, without half a character or half a line ending.
func (s *Stream) visiblePending() string {
	if len(s.pending) > liveBytes {
		return render.Prefix(string(s.pending), liveBytes) + "…"
	}
	text := strings.TrimSuffix(string(s.pending), "\r")
	for i := max(0, len(text)-utf8.UTFMax); i < len(text); i++ {
		if !utf8.FullRuneInString(text[i:]) {
			return text[:i]
		}
	}
	return text
}

func (s *Stream) safe(part string) string {
	if !s.doc.started {
		part = strings.TrimPrefix(part, byteOrderMark)
	}
	return render.Safe(part)
}
