package review

import "github.com/luc-harness/luc/clients/tui/paint"

// An anchor finds a line again after the diff has changed.
type anchor struct {
	line paint.DiffLine
	// around holds the texts of the nearest lines of the same version of the file, by their distance from it.
	around map[int]string
}

func newAnchor(lines []paint.DiffLine, index int) *anchor {
	const reach = 2
	a := &anchor{line: lines[index], around: map[int]string{}}
	// A replacement puts the other version's lines in between, but a search for its end could take long.
	const maxSteps = 50
	for _, direction := range []int{-1, 1} {
		distance := 0
		for step := 1; step <= maxSteps && distance < reach; step++ {
			i := index + step*direction
			if i < 0 || i >= len(lines) || lines[i].Kind == paint.Gap {
				break
			}
			if lines[i].Kind == paint.Unchanged || sameVersion(lines[i], a.line) {
				distance++
				a.around[distance*direction] = lines[i].Text
			}
		}
	}
	return a
}

// sameVersion reports whether two lines are both numbered by the old file, or both by the new.
func sameVersion(a, b paint.DiffLine) bool {
	return (a.Kind == paint.Removed) == (b.Kind == paint.Removed) && (a.Number == 0) == (b.Number == 0)
}

func (a *anchor) distance(line paint.DiffLine) int {
	return max(line.Number-a.line.Number, a.line.Number-line.Number)
}

// find returns the index of the anchor's line, or -1. A line with the same text counts if it
// has the same number or half of the same neighbours, since many lines are just a brace.
func (a *anchor) find(lines []paint.DiffLine) int {
	best := -1
	bestShared := -1
	for i, line := range lines {
		if line.Text != a.line.Text || !sameVersion(line, a.line) {
			continue
		}
		shared := 0
		for distance, text := range newAnchor(lines, i).around {
			known, exists := a.around[distance]
			if exists && known == text {
				shared++
			}
		}
		if a.distance(line) > 0 && 2*shared < len(a.around) {
			continue
		}
		if shared > bestShared || shared == bestShared && a.distance(line) < a.distance(lines[best]) {
			best = i
			bestShared = shared
		}
	}
	return best
}

// lineLike returns the line of this section that best stands for a line of its earlier form.
func (s *section) lineLike(before *section, line int) int {
	if line == headingLine || s.file.Patch == before.file.Patch {
		return min(line, len(s.lines())+len(s.uncovered))
	}
	a := newAnchor(before.lines(), line-1)
	lines := s.lines()
	index := a.find(lines)
	if index >= 0 {
		return index + 1
	}
	for i := range lines {
		if index < 0 || a.distance(lines[i]) < a.distance(lines[index]) {
			index = i
		}
	}
	return index + 1
}
