package shell

import (
	"bytes"
	"unicode/utf8"
)

// maxHeld is the longest line that can still be overwritten.
const maxHeld = 4 << 10

// lines collects text and holds back the unfinished line, so that of a progress
// bar only the last frame is left.
type lines struct {
	buf      []byte
	taken    int  // buf[:taken] has been handed out
	start    int  // buf[start:] is held back
	shown    bool // part of this frame is final, so the next one needs a new line
	returned bool // the cursor is at the line's start: more text starts a new frame
	redrawn  bool // this line has had a carriage return
}

func (l *lines) add(text []byte) {
	if l.returned && text[0] != '\n' {
		l.buf = l.buf[:l.start]
		if l.shown {
			l.buf = append(l.buf, '\n')
			l.start, l.shown = len(l.buf), false
		}
	}
	l.returned = false
	l.buf = append(l.buf, text...)
	if i := bytes.LastIndexByte(text, '\n'); i >= 0 {
		l.start, l.shown, l.redrawn = len(l.buf)-len(text)+i+1, false, false
	}
	if l.shown || len(l.buf)-l.start > maxHeld {
		l.show()
	}
}

func (l *lines) carriageReturn() { l.returned, l.redrawn = true, true }

func (l *lines) backspace() {
	if !l.returned {
		_, size := utf8.DecodeLastRune(l.buf[l.start:])
		l.buf = l.buf[:len(l.buf)-size]
	}
}

func (l *lines) show() { l.start, l.shown = len(l.buf), true }

// holding reports whether reveal would return anything.
func (l *lines) holding() bool { return l.start < len(l.buf) && !l.redrawn }

// reveal returns the unfinished line, unless it is a progress bar.
func (l *lines) reveal() []byte {
	l.compact()
	if l.holding() {
		l.show()
	}
	return l.takeFinal()
}

func (l *lines) takeFinal() []byte {
	l.taken = l.start
	return l.buf[:l.start]
}

func (l *lines) takeAll() []byte {
	l.show()
	return l.takeFinal()
}

// compact frees what was handed out. It comes before anything that adds or takes.
func (l *lines) compact() {
	if l.taken > 0 {
		l.buf = append(l.buf[:0], l.buf[l.taken:]...)
		l.start, l.taken = l.start-l.taken, 0
	}
}
