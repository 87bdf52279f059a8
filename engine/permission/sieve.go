package permission

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// tailMask keeps five bits of each of three bytes. A letter has the same five bits in either case.
const tailMask = 1<<15 - 1

// sieve tells of most paths, in one pass, that no guard bears on reading them. A search asks about
// every file of a tree, and trying each guard in turn would take longer than the search itself.
type sieve struct {
	hints []string
	// tails marks the last three bytes of each hint.
	tails [tailMask + 1]bool
	// catchesAll is set if a guard has no hints that the sieve can use.
	catchesAll bool
}

func newSieve(guards []guard) *sieve {
	s := &sieve{}
	for _, g := range guards {
		if g.writesOnly {
			continue
		}
		s.catchesAll = s.catchesAll || len(g.hints) == 0
		for _, hint := range g.hints {
			s.catchesAll = s.catchesAll || len(hint) < 3
			tail := 0
			for _, b := range []byte(hint) {
				tail = nextTail(tail, b)
			}
			s.tails[tail] = true
			s.hints = append(s.hints, hint)
		}
	}
	return s
}

func nextTail(tail int, b byte) int { return (tail<<5 | int(b&31)) & tailMask }

// catches reports whether a guard may bear on reading a path.
func (s *sieve) catches(path string) bool {
	tail := 0
	for i := range len(path) {
		tail = nextTail(tail, path[i])
		if path[i] >= utf8.RuneSelf || (s.tails[tail] && s.endsWithHint(path[:i+1])) {
			return true // the lower case of a letter beyond ASCII may lie within it
		}
	}
	return s.catchesAll
}

func (s *sieve) endsWithHint(text string) bool {
	return slices.ContainsFunc(s.hints, func(hint string) bool {
		return len(text) >= len(hint) && strings.EqualFold(text[len(text)-len(hint):], hint)
	})
}
