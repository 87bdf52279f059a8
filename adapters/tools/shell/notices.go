package shell

import (
	"strings"
	"sync"
)

// notices are what the sandbox has to say of a command. They are kept for the call's result,
// until the command becomes a job.
type notices struct {
	mu   sync.Mutex
	kept []string
	to   func(text string)
}

func (n *notices) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.to != nil {
		n.to(text)
		return
	}
	n.kept = append(n.kept, text)
}

// sendTo passes on those that were kept, and all later ones.
func (n *notices) sendTo(to func(text string)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.to = to
	for _, text := range n.kept {
		to(text)
	}
	n.kept = nil
}

// take returns those that were kept, as whole lines.
func (n *notices) take() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var lines strings.Builder
	for _, text := range n.kept {
		lines.WriteString("[" + text + "]\n")
	}
	n.kept = nil
	return lines.String()
}
