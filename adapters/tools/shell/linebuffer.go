package shell

import (
	"bytes"
	"unicode/utf8"
)

// maxHeld is the longest line that can still be overwritten.
const maxHeld = 4 << 10

// lineBuffer collects text and holds back the unfinished line, so that only the last
// frame of a progress bar is left. A frame is what is drawn between two carriage returns.
type lineBuffer struct {
	buf      []byte
	taken    int  // buf[:taken] has been handed out
	start    int  // buf[start:] is held back
	shown    bool // part of this frame is final, so the next frame needs a new line
	returned bool // the cursor is at the line's start: more text starts a new frame
	redrawn  bool // this line has had a carriage return
}

func (b *lineBuffer) add(text []byte) {
	if b.returned && text[0] != '\n' {
		b.buf = b.buf[:b.start]
		if b.shown {
			b.buf = append(b.buf, '\n')
			b.start = len(b.buf)
			b.shown = false
		}
	}
	b.returned = false
	b.buf = append(b.buf, text...)
	if i := bytes.LastIndexByte(text, '\n'); i >= 0 {
		b.start = len(b.buf) - len(text) + i + 1
		b.shown = false
		b.redrawn = false
	}
	if b.shown || len(b.buf)-b.start > maxHeld {
		b.show()
	}
}

func (b *lineBuffer) carriageReturn() {
	b.returned = true
	b.redrawn = true
}

func (b *lineBuffer) backspace() {
	if !b.returned {
		_, size := utf8.DecodeLastRune(b.buf[b.start:])
		b.buf = b.buf[:len(b.buf)-size]
	}
}

// show makes all the text so far final.
func (b *lineBuffer) show() {
	b.start = len(b.buf)
	b.shown = true
}

// holding reports whether reveal would return anything.
func (b *lineBuffer) holding() bool { return b.start < len(b.buf) && !b.redrawn }

// reveal returns the unfinished line, unless it is a progress bar.
func (b *lineBuffer) reveal() []byte {
	b.compact()
	if b.holding() {
		b.show()
	}
	return b.takeFinal()
}

func (b *lineBuffer) takeFinal() []byte {
	b.taken = b.start
	return b.buf[:b.start]
}

func (b *lineBuffer) takeAll() []byte {
	b.show()
	return b.takeFinal()
}

// compact frees the text that was handed out. It must be called before text is added or taken.
func (b *lineBuffer) compact() {
	if b.taken > 0 {
		b.buf = append(b.buf[:0], b.buf[b.taken:]...)
		b.start -= b.taken
		b.taken = 0
	}
}
