package search

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	// maxNamed paths of each kind are named, in at most maxNamedBytes.
	maxNamed      = 3
	maxNamedBytes = 150
)

// skipped records what a search passes over by design, so that its result can say so.
// Many goroutines may add to it.
type skipped struct {
	ignored                  atomic.Int64
	links, binaries, foreign examples
}

// notes returns a line for each kind. Paths are shown as seen from dir.
func (s *skipped) notes(dir string) string {
	notes := s.links.note(dir, "link", "give a link as path to follow it") +
		s.binaries.note(dir, "binary file", "grep -a in a shell searches those") +
		s.foreign.note(dir, "non-UTF-8 file", "only ASCII can match in those")
	ignored := s.ignored.Load()
	if ignored > 0 {
		notes += fmt.Sprintf("[Passed over %s that git ignores; give such a file or directory as path to search it.]\n", plural(ignored, "path"))
	}
	return notes
}

// examples counts paths and keeps the least few, which do not depend on timing.
type examples struct {
	mu    sync.Mutex
	count int64
	least []string
}

func (e *examples) add(path string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.count++
	i, _ := slices.BinarySearch(e.least, path)
	e.least = slices.Insert(e.least, i, path)
	e.least = e.least[:min(len(e.least), maxNamed)]
}

func (e *examples) note(dir, noun, advice string) string {
	if e.count == 0 {
		return ""
	}
	var names []string
	for _, path := range e.least {
		names = append(names, printable(below(dir, path)))
	}
	all := strings.Join(names, ", ")
	list := string(text.Prefix([]byte(all), maxNamedBytes))
	if e.count > maxNamed || list != all {
		list += ", …"
	}
	return fmt.Sprintf("[Passed over %s (%s); %s.]\n", plural(e.count, noun), list, advice)
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
