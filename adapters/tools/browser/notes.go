package browser

import (
	"fmt"
	"slices"
	"sync"
)

const (
	maxNotes = 8
	// maxNoteBytes is the size above which a note is left out. Cutting the note instead
	// could split a secret, which would then not be found and redacted.
	maxNoteBytes = 64 << 10
)

// notes keeps events that a snapshot does not show, such as dialogs and refused requests,
// until the next result tells the model of them.
type notes struct {
	mu   sync.Mutex
	list []string
}

func (n *notes) add(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	note := fmt.Sprintf(format, args...)
	if len(note) > maxNoteBytes || slices.Contains(n.list, note) {
		return
	}
	if len(n.list) == maxNotes {
		n.list = n.list[1:]
	}
	n.list = append(n.list, note)
}

// take returns the notes as lines, and forgets them.
func (n *notes) take(s secrets) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	text := ""
	for _, note := range n.list {
		text += s.oneLine(note, 500) + "\n"
	}
	n.list = nil
	return text
}
