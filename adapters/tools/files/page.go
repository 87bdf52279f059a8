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
	// numberSeparator follows a line's number. It is not a blank, so that the line's own indentation is unmistakable.
	numberSeparator = "→"
	// footerRoom is kept free on a page for saying how to continue.
	footerRoom = 256
)

// page is the part of a text that one Read shows.
type page struct {
	first    int // the number of the first line, from 1
	maxLines int // 0 means as many as fit
	maxBytes int
}

// slice returns the page of a whole text, and the lines that it leaves out.
func (p page) slice(content []byte) (string, []api.LineRange, error) {
	total := countLines(content)
	if p.first > max(total, 1) {
		return "", nil, p.errPastEnd(total)
	}
	shown, last, cut := p.render(skipLines(content, p.first-1), total)
	return shown, p.unseenLines(last, cut, total), nil
}

// unseenLines returns the lines that a page does not show whole, given what render said of it.
func (p page) unseenLines(last int, cut bool, total int) []api.LineRange {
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

// stream returns the page of a text that is too large to hold. It reads no
// further than the page reaches.
func (p page) stream(ctx context.Context, r io.Reader) (string, error) {
	buf := make([]byte, 256<<10)
	passed := 0      // whole lines read so far
	midLine := false // the last chunk ended inside a line
	for ctx.Err() == nil {
		n, err := r.Read(buf)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		chunk := buf[:n]
		lines := bytes.Count(chunk, []byte("\n"))
		if toSkip := p.first - 1 - passed; toSkip <= lines {
			if start := skipLines(chunk, toSkip); len(start) > 0 {
				// This much text cannot fit once it is numbered, so the window's end is never taken for a line's end.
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
			return "", p.errPastEnd(passed)
		}
	}
	return "", ctx.Err()
}

func (p page) errPastEnd(total int) error {
	return fmt.Errorf("offset %d is past the end; the file has %s", p.first, plural(total, "line"))
}

// render numbers the lines of rest, which starts at the page's first line. total is the
// number of lines in the file, or 0 if that is unknown. last is the last line shown. cut
// says that the page's first line alone did not fit, and was cut short.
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
		out = strconv.AppendInt(out, int64(n), 10)
		out = append(out, numberSeparator...)
		out = append(out, text.Valid(text.Prefix(line, p.maxBytes+footerRoom))...)
		out = append(out, '\n')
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
	_, content, _ := bytes.Cut(shown, []byte(numberSeparator))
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
