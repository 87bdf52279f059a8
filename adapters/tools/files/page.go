package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
)

const (
	// afterNumber is no blank, so that a line's own indentation is unmistakable.
	afterNumber = "→"
	// footerRoom is kept free on a page for saying how to continue.
	footerRoom = 256
)

// page is the part of a text that one Read shows.
type page struct {
	first    int // line number
	maxLines int // 0: as many as fit
	maxBytes int
}

// of returns the page of a whole text, and the lines that it leaves out.
func (p page) of(content []byte) (string, []api.LineRange, error) {
	total := countLines(content)
	if p.first > max(total, 1) {
		return "", nil, p.pastEnd(total)
	}
	shown, last, cut := p.render(skipLines(content, p.first-1), total)
	return shown, p.leftOut(last, cut, total), nil
}

// leftOut returns the lines that a page does not show whole, given what render said of it.
func (p page) leftOut(last int, cut bool, total int) []api.LineRange {
	if cut {
		return []api.LineRange{{First: 1, Last: total}}
	}
	var lines []api.LineRange
	if p.first > 1 {
		lines = append(lines, api.LineRange{First: 1, Last: p.first - 1})
	}
	if last < total {
		lines = append(lines, api.LineRange{First: last + 1, Last: total})
	}
	return lines
}

// from returns the page of a text that is too large to hold. It reads no
// further than the page reaches.
func (p page) from(ctx context.Context, r io.Reader) (string, error) {
	buf := make([]byte, 256<<10)
	passed, midLine := 0, false
	for ctx.Err() == nil {
		n, err := r.Read(buf)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		chunk := buf[:n]
		lines := bytes.Count(chunk, []byte("\n"))
		if toSkip := p.first - 1 - passed; toSkip <= lines {
			if start := skipLines(chunk, toSkip); len(start) > 0 {
				// Numbered, this much cannot fit, so the window's end is never shown as a line's.
				size := int64(p.maxBytes + footerRoom)
				window, err := disk.ReadUpTo(io.MultiReader(bytes.NewReader(start), r), size, size)
				shown, _, _ := p.render(window, 0)
				return shown, err
			}
		}
		passed += lines
		if n > 0 {
			midLine = chunk[n-1] != '\n'
		}
		if err != nil {
			if midLine {
				passed++
			}
			return "", p.pastEnd(passed)
		}
	}
	return "", ctx.Err()
}

func (p page) pastEnd(total int) error {
	return fmt.Errorf("offset %d is past the end; the file has %s", p.first, plural(total, "line"))
}

// render numbers the lines of rest, which starts at the page's first line. total
// is the number of lines in the file, or 0 if that is unknown. last is the last line shown,
// and cut says that it is the only one and did not fit.
func (p page) render(rest []byte, total int) (shown string, last int, cut bool) {
	room := max(p.maxBytes-footerRoom, footerRoom/4)
	out := make([]byte, 0, min(p.maxBytes, len(rest)+10*total+footerRoom))
	n := p.first
	for ; len(rest) > 0 && (p.maxLines == 0 || n-p.first < p.maxLines); n++ {
		line, after, ended := bytes.Cut(rest, []byte("\n"))
		if ended {
			line = bytes.TrimSuffix(line, []byte("\r"))
		}
		start := len(out)
		out = append(strconv.AppendInt(out, int64(n), 10), afterNumber...)
		out = append(append(out, text.Valid(text.Prefix(line, p.maxBytes+footerRoom))...), '\n')
		if len(out) > room && n == p.first {
			return cutLine(text.Prefix(out, room), n, total), n, true
		}
		if len(out) > room {
			out = out[:start]
			break
		}
		rest = after
	}
	if len(rest) > 0 {
		out = fmt.Appendf(out, "[Lines %d-%d", p.first, n-1)
		if total > 0 {
			out = fmt.Appendf(out, " of %d", total)
		}
		out = fmt.Appendf(out, ". Continue with offset=%d.]", n)
	}
	return string(out), n - 1, false
}

// cutLine finishes a page that a single line overflows.
func cutLine(shown []byte, n, total int) string {
	_, content, _ := bytes.Cut(shown, []byte(afterNumber))
	out := fmt.Sprintf("%s\n[Line %d is cut after %d bytes. See more of it with Grep, or in a shell: sed -n '%d{p;q;}' FILE | cut -b %d-",
		shown, n, len(content), n, len(content)+1)
	if n != total {
		out += fmt.Sprintf(" . For later lines, continue with offset=%d.", n+1)
	}
	return out + "]"
}

func countLines(content []byte) int {
	n := bytes.Count(content, []byte("\n"))
	if len(content) > 0 && content[len(content)-1] != '\n' {
		n++
	}
	return n
}

func skipLines(content []byte, n int) []byte {
	for ; n > 0 && len(content) > 0; n-- {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	return content
}
