package search

import (
	"bytes"
	"context"
	"strconv"
	"sync/atomic"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	// separator stands between lines that are not neighbours, if context is shown.
	separator = "--"
	// maxLine is how many bytes of a line are shown.
	maxLine = 500
)

// printer formats matching lines and their context as grep does.
type printer struct {
	*query
	maxBytes int
	// resultFull is set once no more lines are wanted from any printer.
	resultFull *atomic.Bool
	lines      []string
	// size counts the bytes of the lines that the offset cannot skip.
	size int

	path      string
	at        int // the offset of the first line that has been neither shown nor skipped
	number    int // the number of the line at that offset
	lastShown int // the number of the last line shown, or -1
	afterLeft int // lines of context still to show after the last match
}

func (p *printer) startFile(path string) {
	p.path = path
	p.at = 0
	p.number = 1
	p.lastShown = -1
	p.afterLeft = 0
}

func (p *printer) name() string { return printable(relativeTo(p.env.Dir, p.path)) }

func (p *printer) add(line string) {
	p.lines = append(p.lines, line)
	if len(p.lines)-1 > p.offset {
		p.size += len(line) + 1
	}
}

// full reports whether the lines overflow a result, even without a leading separator.
func (p *printer) full() bool {
	return p.size > p.maxBytes || (p.limit > 0 && len(p.lines)-1-p.offset > p.limit) || p.resultFull.Load()
}

// take returns the lines so far, and forgets them.
func (p *printer) take() []string {
	lines := p.lines
	p.lines = nil
	p.size = 0
	return lines
}

// match shows the matching lines data[start:end] and the context before them.
func (p *printer) match(ctx context.Context, data []byte, start, end int) {
	p.showAfter(data, start)
	p.skipTo(data, linesBack(data, start, p.before, p.at))
	if p.before+p.after > 0 && p.number != p.lastShown+1 {
		p.add(separator)
	}
	for p.at < start && !p.full() {
		p.show(p.nextLine(data), "-", 0)
	}
	for p.at < end && !p.full() {
		line := p.nextLine(data)
		focus := 0
		if len(line) > maxLine {
			if span := findIndex(ctx, p.expr.re, line); span != nil {
				focus = span[0]
			}
		}
		p.show(line, ":", focus)
	}
	p.afterLeft = p.after
}

// part shows the match data[start:end] without the rest of its lines.
func (p *printer) part(data []byte, start, end int) {
	p.skipTo(data, start)
	p.lastShown = p.number
	for line := range bytes.Lines(data[start:end]) {
		if p.full() {
			return
		}
		p.show(p.expr.body(line), ":", 0)
		p.lastShown++
	}
}

// showAfter shows the context after the last match, as far as offset end.
func (p *printer) showAfter(data []byte, end int) {
	for ; p.afterLeft > 0 && p.at < end && !p.full(); p.afterLeft-- {
		p.show(p.nextLine(data), "-", 0)
	}
}

// release returns how many bytes at the start of data no later match can need as
// context. Offsets then count from there.
func (p *printer) release(data []byte) int {
	n := linesBack(data, len(data), p.before, p.at)
	p.skipTo(data, n)
	p.at = 0
	return n
}

func (p *printer) skipTo(data []byte, at int) {
	p.number += bytes.Count(data[p.at:at], []byte("\n"))
	p.at = at
}

func (p *printer) nextLine(data []byte) []byte {
	start := p.at
	p.at = lineEnd(data, start)
	p.lastShown = p.number
	p.number++
	return p.expr.body(data[start:p.at])
}

// show adds the line that nextLine returned. Of a long line, it shows the part
// around the offset focus.
func (p *printer) show(line []byte, mark string, focus int) {
	out := p.name() + mark
	if p.numbers {
		out += strconv.Itoa(p.lastShown) + mark
	}
	if skipped := len(text.Prefix(line, max(0, focus-maxLine/4))); skipped > 0 {
		out += "[…]"
		line = line[skipped:]
	}
	out += string(text.Valid(text.Prefix(line, maxLine)))
	if len(line) > maxLine {
		out += "[…]"
	}
	p.add(out)
}
