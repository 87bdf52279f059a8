package search

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/api/render"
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
	links, binaries, notUTF8 pathSample
}

// notes returns a line for each kind. Paths are shown as seen from dir.
func (s *skipped) notes(dir string) string {
	notes := s.links.note(dir, "link", "give a link as path to follow it") +
		s.binaries.note(dir, "binary file", "grep -a in a shell searches those") +
		s.notUTF8.note(dir, "non-UTF-8 file", "only ASCII can match in those")
	ignored := s.ignored.Load()
	if ignored > 0 {
		notes += fmt.Sprintf("[Passed over %s that git ignores; give such a file or directory as path to search it.]\n",
			plural(ignored, "path"))
	}
	return notes
}

// pathSample counts paths and keeps the first few in sorted order, which do not depend on timing.
type pathSample struct {
	mu    sync.Mutex
	count int64
	first []string
}

func (s *pathSample) add(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	i, _ := slices.BinarySearch(s.first, path)
	s.first = slices.Insert(s.first, i, path)
	s.first = s.first[:min(len(s.first), maxNamed)]
}

func (s *pathSample) note(dir, noun, advice string) string {
	if s.count == 0 {
		return ""
	}
	var names []string
	for _, path := range s.first {
		names = append(names, printable(relativeTo(dir, path)))
	}
	all := strings.Join(names, ", ")
	list := render.Prefix(all, maxNamedBytes)
	if s.count > maxNamed || list != all {
		list += ", …"
	}
	return fmt.Sprintf("[Passed over %s (%s); %s.]\n", plural(s.count, noun), list, advice)
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
