package proc

import (
	"bytes"
	"strings"
	"sync"
)

const tailSize = 4 << 10

// Tail keeps the last 4 KiB that were written to it, for a message about a
// program that failed. The zero value is ready, and safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if extra := len(t.text) - tailSize; extra > 0 {
		t.text = append(t.text[:0], t.text[extra:]...)
		t.cut = true
	}
	return len(p), nil
}

// String returns valid UTF-8 without blanks around it. It leaves out a word that
// was cut, since the rest of a secret could no longer be found and removed.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		text = "..."
		if blank := bytes.IndexAny(t.text, " \t\r\n"); blank >= 0 {
			text += string(t.text[blank:])
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd"))
}
