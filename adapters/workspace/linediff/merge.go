package linediff

import (
	"bytes"
	"slices"
)

// maxMergeLines bounds the memory of a merge.
const maxMergeLines = 1_000_000

// Merge returns base with the changes of both ours and theirs. As in git, it fails if two changes
// overlap or touch, unless they are the same. Where repeated lines leave it open which lines a
// change is at, it counts as being at all of them. Merge also fails for texts of over a million
// lines, and if thousands of lines have moved.
func Merge(base, ours, theirs []byte) (merged []byte, ok bool) {
	return merge(base, ours, theirs, nil)
}

// merge puts what onConflict returns in the place of changes that overlap. Without onConflict it fails there.
func merge(base, ours, theirs []byte, onConflict func(ours, theirs []byte) []byte) (merged []byte, ok bool) {
	switch {
	case bytes.Equal(base, ours):
		return bytes.Clone(theirs), true
	case bytes.Equal(base, theirs), bytes.Equal(ours, theirs):
		return bytes.Clone(ours), true
	}
	original := split(base, maxMergeLines)
	one, ok := newBranch(original, ours)
	if !ok {
		return nil, false
	}
	other, ok := newBranch(original, theirs)
	if !ok {
		return nil, false
	}
	ourBranch := one
	done := 0 // how many lines of base are dealt with
	for len(one.edits)+len(other.edits) > 0 {
		if len(one.edits) == 0 || len(other.edits) > 0 && other.edits[0].start < one.edits[0].start {
			one, other = other, one
		}
		start := one.edits[0].start
		startOne := start + one.shift
		startOther := start + other.shift
		end, _ := one.takeUpTo(start)
		byBoth := false
		for {
			var more bool
			end, more = other.takeUpTo(end)
			if !more {
				break
			}
			byBoth = true
			end, _ = one.takeUpTo(end)
		}
		replacement := one.slice(startOne, end+one.shift)
		if byBoth {
			rival := other.slice(startOther, end+other.shift)
			// Git may see even the same change at different lines in the two texts.
			agreed := bytes.Equal(replacement, rival) && !slices.Contains(one.ambiguous[start:end], true)
			switch {
			case agreed:
			case onConflict == nil:
				return nil, false
			case one == ourBranch:
				replacement = onConflict(replacement, rival)
			default:
				replacement = onConflict(rival, replacement)
			}
		}
		merged = append(merged, original.slice(done, start)...)
		merged = append(merged, replacement...)
		done = end
	}
	return append(merged, original.slice(done, original.count())...), true
}

// branch is one of the two changed texts of a merge.
type branch struct {
	lines
	// edits are those that have not been taken yet, and shift is how many lines the others have added.
	edits []edit
	shift int
	// ambiguous marks the lines of the base that the shortest edits disagree about.
	ambiguous []bool
}

// takeUpTo takes the edits that start at or before a line of the base. It returns that line, or
// the end of those edits if that is later.
func (b *branch) takeUpTo(line int) (end int, found bool) {
	for len(b.edits) > 0 && b.edits[0].start <= line {
		line = max(line, b.edits[0].end)
		b.shift = b.edits[0].newEnd - b.edits[0].end
		b.edits = b.edits[1:]
		found = true
	}
	return line, found
}

func newBranch(base lines, text []byte) (_ *branch, ok bool) {
	changed := split(text, maxMergeLines)
	if !base.isWhole() || !changed.isWhole() {
		return nil, false
	}
	left, right := newSides(base, changed)
	kept, ambiguous, ok := surelyKept(left, right)
	if !ok {
		return nil, false
	}
	edits := editsAround(kept, pair{int32(base.count()), int32(changed.count())})
	for i, e := range edits {
		// A block that is only added or only removed may fit in several places. Git takes the last.
		n := min(e.end-e.start, e.newEnd-e.newStart)
		if slices.Equal(left.numbers[e.start:][:n], right.numbers[e.newStart:][:n]) {
			clear(ambiguous[e.start:e.end])
			edits[i].start += n
			edits[i].newStart += n
		}
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.start == e.end && e.newStart == e.newEnd })
	return &branch{lines: changed, edits: edits, ambiguous: ambiguous}, true
}

// surelyKept returns the lines that every shortest edit keeps, and not by chance. It also marks
// lines of the left side that those edits disagree about.
func surelyKept(left, right side) (kept []pair, ambiguous []bool, ok bool) {
	steps := maxSteps
	s := newSearch(left.shared, right.shared, &steps)
	if !s.isDone() {
		return nil, nil, false
	}
	ambiguous = make([]bool, len(left.numbers))
	doubtedLeft := left.amidNewLines()
	doubtedRight := right.amidNewLines()
	others := s.kept(insertLate)
	for i, p := range s.kept(deleteLate) {
		line := pair{left.at[p.a], right.at[p.b]}
		ambiguous[line.a] = p != others[i]
		if p == others[i] && !doubtedLeft[line.a] && !doubtedRight[line.b] {
			kept = append(kept, line)
		}
	}
	return kept, ambiguous, true
}

// amidNewLines marks the commonplace lines, such as a closing brace, in a passage that mostly has
// lines which the other text lacks. Such a passage is one change, for git too.
func (s side) amidNewLines() []bool {
	marked := make([]bool, len(s.numbers))
	first := 0
	fresh := 0
	for i, n := range s.numbers {
		count := int(s.inOther[n])
		switch {
		case count == 0:
			if fresh == 0 {
				first = i
			}
			fresh++
			commonplace := i + 1 - first - fresh
			for j := i - 1; j > first && !marked[j] && fresh > 3*commonplace; j-- {
				marked[j] = true
			}
		case count*count < len(s.numbers):
			fresh = 0
		}
	}
	return marked
}
