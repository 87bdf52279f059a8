package tool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// noticeRoom is kept free of output for the line that says what was left out.
	noticeRoom = 512
	// liveFactor times the limit is how much of one call's output is streamed,
	// so that a flood does not fill clients' queues.
	liveFactor = 8
)

var newline = []byte("\n")

// Output collects what a call prints, in bounded memory and without secrets.
// Past Limit it keeps a little of the head and much of the tail, where errors are, and saves the whole to a blob.
// Its methods are safe for concurrent use.
type Output struct {
	Limit, SpillLimit int
	Blobs             Blobs
	Secrets           Secrets
	// Live receives the text that is written before Finish.
	Live func(text string)

	mu       sync.Mutex
	redactor streamRedactor
	head     []byte // everything, until there is a spill
	tail     []byte
	total    int
	lines    int // the line breaks so far
	finished bool
	midLine  bool
	blob     string
	spill    io.WriteCloser
	spillErr error
}

// Write never fails: a command is not to die because its output cannot be kept.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished {
		return len(p), nil
	}
	o.pass(p)
	return len(p), nil
}

func (o *Output) pass(text []byte) {
	text = o.redactor.next(o.Secrets, text, o.finished)
	o.stream(text)
	o.keep(text)
}

func (o *Output) stream(text []byte) {
	switch room := liveFactor*o.Limit - o.total; {
	case len(text) == 0 || room < 0:
	case len(text) > room:
		o.Live(string(wholeRunes(text[:room])) + "\n[further output is not streamed]\n")
	default:
		o.Live(string(text))
	}
}

func (o *Output) keep(text []byte) {
	if len(text) == 0 {
		return
	}
	saved := o.total
	o.total += len(text)
	o.lines += bytes.Count(text, newline)
	o.midLine = text[len(text)-1] != '\n'
	if o.total <= o.Limit {
		o.head = append(o.head, text...)
		return
	}
	headRoom := (o.Limit - noticeRoom) / 5
	tailRoom := o.Limit - noticeRoom - headRoom
	if saved <= o.Limit { // this write is the one that passes it
		o.blob, o.spill, o.spillErr = o.Blobs.Create()
		text = append(o.head, text...)
		saved = 0
		o.head = append([]byte(nil), text[:headRoom]...)
	}
	if o.spillErr == nil && saved < o.SpillLimit {
		_, o.spillErr = o.spill.Write(text[:min(len(text), o.SpillLimit-saved)])
	}
	o.tail = append(o.tail, text[max(0, len(text)-tailRoom):]...)
	o.tail = o.tail[max(0, len(o.tail)-tailRoom):]
}

// Finish adds the call's closing words, each on a line of its own, and returns
// what the model is shown, with the blobs that this refers to.
func (o *Output) Finish(closing ...string) (content string, blobs []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
	o.pass(nil)
	for _, text := range closing {
		if text != "" && o.midLine {
			o.keep([]byte("\n"))
		}
		o.keep(o.Secrets.redact([]byte(text)))
	}
	if o.total <= o.Limit {
		return strings.ToValidUTF8(string(o.head), "\ufffd"), nil
	}
	if o.spill != nil {
		o.spillErr = errors.Join(o.spillErr, o.spill.Close())
		blobs = []string{o.blob}
	}
	head := wholeRunes(o.head)
	tail := o.tail
	for skipped := 1; skipped < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); skipped++ {
		tail = tail[1:]
	}
	// Both parts keep to whole lines, unless that would lose most of them.
	if end := bytes.LastIndexByte(head, '\n') + 1; end > len(head)/2 {
		head = head[:end]
	}
	if start := bytes.IndexByte(tail, '\n') + 1; start < len(tail)/2 {
		tail = tail[start:]
	}
	first := bytes.Count(head, newline) + 1
	last := max(first, o.lines-bytes.Count(tail, newline))
	content = fmt.Sprintf("%s\n[Lines %d to %d are left out here, %d of %d bytes. %s]\n%s",
		bytes.TrimSuffix(head, newline), first, last, o.total-len(head)-len(tail), o.total, o.whereSaved(), tail)
	return strings.ToValidUTF8(content, "\ufffd"), blobs
}

func (o *Output) whereSaved() string {
	switch {
	case o.spillErr != nil:
		return fmt.Sprintf("They could not be saved: %v.", o.spillErr)
	case o.total > o.SpillLimit:
		return fmt.Sprintf("Read or Grep can show the first %d bytes, which are saved in %s", o.SpillLimit, o.Blobs.Path(o.blob))
	}
	return "Read or Grep can show them: the whole output is saved in " + o.Blobs.Path(o.blob)
}

// wholeRunes drops a rune that the end of text cuts in two.
func wholeRunes(text []byte) []byte {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return text[:i]
			}
			break
		}
	}
	return text
}
