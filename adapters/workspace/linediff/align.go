// Package linediff compares and merges texts by lines, in bounded time and memory.
//
// It has its own search, after Myers, for two reasons. The libraries give one shortest edit
// script, and a safe merge needs to know where all of them agree. And go-udiff gives up after a
// hundred changed lines, so that sixty new lines at each end of a file count as a rewrite of it.
package linediff

import (
	"bytes"
	"slices"
)

const (
	// maxDistance is how many edits one search looks at. Its memory grows with the square of this.
	maxDistance = 2048
	// maxSteps bounds the time of all the searches for one pair of texts.
	maxSteps = 50_000_000
)

// lines is the start of a text, split after each newline.
type lines struct {
	text []byte
	// offsets has the start of each line, and then the end of the last.
	offsets []int
}

func split(text []byte, limit int) lines {
	offsets := []int{0}
	for line := range bytes.Lines(text) {
		if len(offsets) > limit {
			break
		}
		offsets = append(offsets, offsets[len(offsets)-1]+len(line))
	}
	return lines{text, offsets}
}

func (l lines) count() int                  { return len(l.offsets) - 1 }
func (l lines) isWhole() bool               { return l.offsets[l.count()] == len(l.text) }
func (l lines) slice(start, end int) []byte { return l.text[l.offsets[start]:l.offsets[end]] }

// side is one of two texts, with a number for each line. Equal lines have equal numbers.
type side struct {
	numbers []int32
	// inOther says, by number, how often the other text has a line.
	inOther []int32
	// shared are the numbers of the lines that the other text has too, and at has their indexes.
	// Only those are searched, which leaves little to do for most real changes.
	shared, at []int32
}

func newSides(a, b lines) (left, right side) {
	known := map[string]int32{}
	number := func(l lines) []int32 {
		text := string(l.slice(0, l.count()))
		numbers := make([]int32, l.count())
		for i := range numbers {
			line := text[l.offsets[i]:l.offsets[i+1]]
			n, ok := known[line]
			if !ok {
				n = int32(len(known))
				known[line] = n
			}
			numbers[i] = n
		}
		return numbers
	}
	inA := number(a)
	inB := number(b)
	return newSide(inA, inB, len(known)), newSide(inB, inA, len(known))
}

func newSide(numbers, other []int32, distinct int) side {
	s := side{numbers: numbers, inOther: make([]int32, distinct)}
	for _, n := range other {
		s.inOther[n]++
	}
	for i, n := range numbers {
		if s.inOther[n] > 0 {
			s.shared = append(s.shared, n)
			s.at = append(s.at, int32(i))
		}
	}
	return s
}

// pair is a line of one text and a line of the other, by their indexes.
type pair struct{ a, b int32 }

// search holds the shortest ways to edit a into b.
type search struct {
	a, b []int32
	// reach[d][i] is the most lines of a that d edits get past, when i of them are deletions.
	reach [][]int32
	// end is the ends of both, or as far as the search got.
	end pair
}

// newSearch searches until it is done, is maxDistance edits deep, or has used up the steps.
func newSearch(a, b []int32, steps *int) *search {
	s := &search{a: a, b: b}
	var last []int32
	for d := 0; ; d++ {
		row := make([]int32, d+1)
		s.reach = append(s.reach, row)
		for i := range row {
			x := 0
			if i < d {
				x = int(last[i])
			}
			if i > 0 {
				x = max(x, int(last[i-1])+1)
			}
			y := x - (2*i - d)
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x++
				y++
				*steps--
			}
			row[i] = int32(x)
			if x <= len(a) && y <= len(b) && x+y > int(s.end.a+s.end.b) {
				s.end = pair{int32(x), int32(y)}
			}
		}
		*steps -= len(row)
		if s.isDone() || d == maxDistance || *steps < 0 {
			return s
		}
		last = row
	}
}

func (s *search) isDone() bool { return int(s.end.a) == len(s.a) && int(s.end.b) == len(s.b) }

// reaches reports whether d edits get to a point.
func (s *search) reaches(d int, p pair) bool {
	twice := int(p.a-p.b) + d
	return p.a >= 0 && p.b >= 0 && twice >= 0 && twice <= 2*d && twice%2 == 0 && s.reach[d][twice/2] >= p.a
}

// route says which of the shortest ways to take.
type route int

const (
	// editLate keeps each line as early as it can.
	editLate route = iota
	// All the other ways lie between deleteLate and insertLate.
	deleteLate
	insertLate
)

// kept returns the lines that one shortest way to s.end keeps.
func (s *search) kept(r route) []pair {
	d := 0
	for !s.reaches(d, s.end) {
		d++
	}
	var kept []pair
	for p := s.end; p.a > 0 && p.b > 0; {
		canKeep := s.a[p.a-1] == s.b[p.b-1]
		switch {
		case (r != insertLate || !canKeep && !s.reaches(d-1, pair{p.a, p.b - 1})) && s.reaches(d-1, pair{p.a - 1, p.b}):
			p.a--
			d--
		case (r != deleteLate || !canKeep) && s.reaches(d-1, pair{p.a, p.b - 1}):
			p.b--
			d--
		default:
			p = pair{p.a - 1, p.b - 1}
			kept = append(kept, p)
		}
	}
	slices.Reverse(kept)
	return kept
}

// edit replaces the lines from start up to end by the other text's from newStart up to newEnd.
type edit struct{ start, end, newStart, newEnd int }

// editsAround returns the edits that keep just some lines of two texts, up to the point end.
func editsAround(kept []pair, end pair) []edit {
	var edits []edit
	var next pair
	for _, p := range append(kept, end) {
		if p != next {
			edits = append(edits, edit{int(next.a), int(p.a), int(next.b), int(p.b)})
		}
		next = pair{p.a + 1, p.b + 1}
	}
	return edits
}
