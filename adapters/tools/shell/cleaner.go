package shell

import (
	"unicode"
	"unicode/utf8"
)

const escape = 0x1b

// sequence is the part of an escape sequence that is being skipped.
type sequence uint8

const (
	noSequence    sequence = iota
	afterEscape            // ESC
	inShort                // ESC, then punctuation, as in ESC ( B
	inControl              // ESC [
	inControlLow           // ESC [ 0 or ESC [ 1
	inControlArgs          // ESC [ and other parameters
	inString               // a title, link or the like, up to BEL, ESC \ or the line's end
)

// cleaner turns bytes meant for a terminal into plain text. Escape sequences
// and control codes are dropped, and a run of NULs or invalid UTF-8 becomes one
// U+FFFD. The text does not depend on where the input is cut into chunks. Each
// slice it returns is valid until the next call.
//
// ansi.Strip cannot do this job: it needs the whole text at once, keeps every frame
// of a progress bar, and drops all that follows a sequence with no end.
type cleaner struct {
	lineBuffer
	sequence  sequence
	partial   []byte // the start of a rune
	inInvalid bool   // the last thing seen became U+FFFD
}

// feed takes the next chunk, and returns the text that can no longer be overwritten.
func (c *cleaner) feed(p []byte) []byte {
	c.compact()
	if len(c.partial) > 0 {
		p = append(c.partial, p...)
		c.partial = nil
	}
	for len(p) > 0 {
		if c.sequence != noSequence && c.skip(p[0]) {
			p = p[1:]
			continue
		}
		n := plainTextLength(p)
		switch {
		case n > 0:
			c.add(p[:n])
			c.inInvalid = false
		case utf8.FullRune(p):
			n = c.handleControl(p)
		default:
			c.partial = append(c.partial, p...)
			n = len(p)
		}
		p = p[n:]
	}
	return c.takeFinal()
}

// finish returns the rest of the text.
func (c *cleaner) finish() []byte {
	c.compact()
	if len(c.partial) > 0 {
		c.partial = nil
		c.addReplacement()
	}
	return c.takeAll()
}

// plainTextLength returns how many bytes at the start of p are text already.
func plainTextLength(p []byte) int {
	i := 0
	for i < len(p) {
		b := p[i]
		if ' ' <= b && b <= '~' || b == '\n' || b == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(p[i:])
		if size == 1 || unicode.IsControl(r) {
			break
		}
		i += size
	}
	return i
}

// handleControl handles the control code or invalid byte that p starts with, and
// returns its size.
func (c *cleaner) handleControl(p []byte) int {
	r, size := utf8.DecodeRune(p)
	switch r {
	case 0, utf8.RuneError:
		c.addReplacement()
	case escape:
		c.sequence = afterEscape
	case '\r':
		c.carriageReturn()
	case '\b':
		c.backspace()
	}
	return size
}

// addReplacement adds U+FFFD, once for each run of invalid bytes.
func (c *cleaner) addReplacement() {
	if !c.inInvalid {
		c.add([]byte(string(utf8.RuneError)))
		c.inInvalid = true
	}
}

// skip reports whether b belongs to the current escape sequence. A byte that cannot belong
// to it ends the sequence, so a broken sequence costs at most the rest of its line.
func (c *cleaner) skip(b byte) bool {
	was := c.sequence
	c.sequence = noSequence
	switch {
	case was == inString:
		if b == '\n' || b == escape {
			return false
		}
		if b != '\a' {
			c.sequence = inString
		}
	case b < ' ' || b > '~':
		return false
	case was == afterEscape && b == '[':
		c.sequence = inControl
	case was == afterEscape && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		c.sequence = inString
	case was == afterEscape || was == inShort:
		if b < '0' {
			c.sequence = inShort
		}
	case was == inControl && (b == '0' || b == '1'):
		c.sequence = inControlLow
	case was != inControlArgs && b == 'G': // to the first column, as spinners do
		c.carriageReturn()
	case b < '@':
		c.sequence = inControlArgs
	}
	return true
}
