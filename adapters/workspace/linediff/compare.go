package linediff

import (
	"bytes"
	"slices"
)

// WindowLines is how many lines of each text are compared at a time, which bounds the memory.
const WindowLines = 100_000

// maxChanges is about how many changes are told apart. Whatever follows them is one more.
const maxChanges = 100_000

// Comparison is the changes from one text to another. They are always complete. They are the
// fewest possible too, unless thousands of lines have moved or the texts are huge.
type Comparison struct {
	before, after []byte
	changes       []change
}

type change struct{ removed, added span }

// span is some whole lines of a text.
type span struct{ start, end position }

// position is the start of a line, or the end of the text.
type position struct{ offset, line int }

func (s span) lines() int { return s.end.line - s.start.line }

// past returns the position after some whole lines that start at p.
func (p position) past(text []byte) position {
	p.offset += len(text)
	p.line += bytes.Count(text, []byte("\n"))
	if !startsLine(text, len(text)) {
		p.line++
	}
	return p
}

// in returns the position of one of some lines that start at p.
func (p position) in(l lines, index int) position {
	return position{p.offset + l.offsets[index], p.line + index}
}

func startsLine(text []byte, offset int) bool { return offset == 0 || text[offset-1] == '\n' }

// Compare finds the changes from before to after.
func Compare(before, after []byte) Comparison {
	c := Comparison{before: before, after: after}
	head, tail := sharedLines(before, after)
	before = before[:len(before)-tail]
	after = after[:len(after)-tail]
	atA := position{}.past(before[:head])
	atB := atA
	steps := maxSteps
	for atA.offset < len(before) && atB.offset < len(after) && steps > 0 && len(c.changes) < maxChanges {
		a := split(before[atA.offset:], WindowLines)
		b := split(after[atB.offset:], WindowLines)
		edits, end := compareWindow(a, b, &steps)
		for _, e := range edits {
			c.add(span{atA.in(a, e.start), atA.in(a, e.end)}, span{atB.in(b, e.newStart), atB.in(b, e.newEnd)})
		}
		atA = atA.in(a, int(end.a))
		atB = atB.in(b, int(end.b))
	}
	c.add(span{atA, atA.past(before[atA.offset:])}, span{atB, atB.past(after[atB.offset:])})
	return c
}

// add appends a change, and joins it to the last if nothing is between them.
func (c *Comparison) add(removed, added span) {
	last := len(c.changes) - 1
	switch {
	case removed.lines()+added.lines() == 0:
	case last >= 0 && c.changes[last].removed.end == removed.start:
		c.changes[last].removed.end = removed.end
		c.changes[last].added.end = added.end
	default:
		c.changes = append(c.changes, change{removed, added})
	}
}

// Counts returns how many lines are added and removed.
func (c Comparison) Counts() (added, removed int) {
	for _, change := range c.changes {
		added += change.added.lines()
		removed += change.removed.lines()
	}
	return added, removed
}

// compareWindow returns the edits up to some point, from which the next window goes on.
func compareWindow(a, b lines, steps *int) (edits []edit, end pair) {
	const stepsPerLine = 5 // numbering a line takes about as long as this many steps of a search
	*steps -= stepsPerLine * (a.count() + b.count())
	left, right := newSides(a, b)
	var kept []pair
	var from pair
	for int(from.a) < len(left.shared) && int(from.b) < len(right.shared) {
		s := newSearch(left.shared[from.a:], right.shared[from.b:], steps)
		for _, p := range s.kept(editLate) {
			kept = append(kept, pair{left.at[from.a+p.a], right.at[from.b+p.b]})
		}
		from = pair{from.a + s.end.a, from.b + s.end.b}
		if *steps < 0 {
			break
		}
	}
	end = pair{int32(a.count()), int32(b.count())}
	if len(kept) > WindowLines/4 && (!a.isWhole() || !b.isWhole()) {
		// The lines after the last one that is kept may have their partners beyond the window.
		last := kept[len(kept)-1]
		end = pair{last.a + 1, last.b + 1}
	}
	return joinSplit(editsAround(kept, end), left.numbers, right.numbers), end
}

// joinSplit joins the parts of a new or a removed block that the search has split at a line,
// such as an empty one, which also follows that block.
func joinSplit(edits []edit, a, b []int32) []edit {
	joined := edits[:0]
	for _, e := range edits {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			gap := e.start - last.end
			between := a[last.end:e.start]
			if slices.Equal(between, a[e.end-gap:e.end]) && slices.Equal(between, b[e.newEnd-gap:e.newEnd]) {
				last.end = e.end - gap
				last.newEnd = e.newEnd - gap
				continue
			}
		}
		joined = append(joined, e)
	}
	return joined
}

// sharedLines is SharedEnds for whole lines.
func sharedLines(a, b []byte) (head, tail int) {
	head, _ = SharedEnds(a, b)
	head = bytes.LastIndexByte(a[:head], '\n') + 1
	tail = sharedTail(a[head:], b[head:])
	if !startsLine(a, len(a)-tail) || !startsLine(b, len(b)-tail) {
		_, rest, _ := bytes.Cut(a[len(a)-tail:], []byte("\n"))
		tail = len(rest)
	}
	return head, tail
}

// SharedEnds returns how many bytes at the start, and how many more at the end, are the same.
func SharedEnds(a, b []byte) (head, tail int) {
	for _, step := range []int{1024, 1} {
		for head+step <= min(len(a), len(b)) && bytes.Equal(a[head:][:step], b[head:][:step]) {
			head += step
		}
	}
	return head, sharedTail(a[head:], b[head:])
}

func sharedTail(a, b []byte) (tail int) {
	for _, step := range []int{1024, 1} {
		for tail+step <= min(len(a), len(b)) && bytes.Equal(a[len(a)-tail-step:][:step], b[len(b)-tail-step:][:step]) {
			tail += step
		}
	}
	return tail
}
