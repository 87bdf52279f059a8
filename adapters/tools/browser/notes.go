package browser

import (
	"fmt"
	"slices"
	"sync"
)

const (
	maxNotes = 8
	// A longer note is left out, since a cut could part a secret before it is looked for.
	maxNoteBytes = 64 << 10
)

// notes keep what happened beside the page until the next result tells the model.
type notes struct {
	mu   sync.Mutex
	list []string
}

func (n *notes) add(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if note := fmt.Sprintf(format, args...); len(note) <= maxNoteBytes && !slices.Contains(n.list, note) {
		n.list = append(n.list[max(0, len(n.list)+1-maxNotes):], note)
	}
}

// take returns the notes as lines, and forgets them.
func (n *notes) take(s secrets) (text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, note := range n.list {
		text += s.show(note, 500) + "\n"
	}
	n.list = nil
	return text
}
