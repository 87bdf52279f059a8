package paint

import (
	"sort"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// minLikeness is the share of their text that two lines must have in common to be versions of one line.
	minLikeness = 0.5
	// maxPairedLines is the size of the largest replacement in which each line's partner is searched for.
	maxPairedLines = 100
	// pairingReach is how many added lines are tried as the partner of a removed line.
	pairingReach = 8
)

// A replacement is a run of removed lines, from start, and of the added lines after them, from middle up to end.
type replacement struct {
	start, middle, end int
	// partners maps the index of a line to the index of its other version. It is made on first use.
	partners map[int]int
}

// replacements are the replacements among the lines of a diff, in order.
type replacements []replacement

func findReplacements(lines []DiffLine) replacements {
	var found replacements
	at := 0
	skip := func(kind LineKind) int {
		for at < len(lines) && (lines[at].Kind == kind || lines[at].Kind == Remark) {
			at++
		}
		return at
	}
	for at < len(lines) {
		if lines[at].Kind != Removed {
			at++
			continue
		}
		r := replacement{start: at}
		r.middle = skip(Removed)
		r.end = skip(Added)
		found = append(found, r)
	}
	return found
}

// partner returns the index of the other version of a line, if it has one.
func (all replacements) partner(lines []DiffLine, index int) (int, bool) {
	i := sort.Search(len(all), func(i int) bool { return all[i].end > index })
	if i == len(all) || index < all[i].start {
		return 0, false
	}
	r := &all[i]
	removed := r.middle - r.start
	if r.end-r.start > maxPairedLines {
		// A large replacement has partners only if it replaces line for line.
		other := r.start + (index-r.start+removed)%(2*removed)
		return other, r.end-r.middle == removed
	}
	if r.partners == nil {
		r.pair(lines)
	}
	other, found := r.partners[index]
	return other, found
}

// pair gives each removed line the added line that is most like it, and keeps their order.
func (r *replacement) pair(lines []DiffLine) {
	r.partners = map[int]int{}
	next := r.middle
	for old := r.start; old < r.middle; old++ {
		best := -1
		bestLikeness := 0.0
		for candidate := next; candidate < min(next+pairingReach, r.end); candidate++ {
			likeness := compareWords(lines[old].Text, lines[candidate].Text).likeness
			if likeness >= minLikeness && likeness > bestLikeness {
				best = candidate
				bestLikeness = likeness
			}
		}
		if best >= 0 {
			r.partners[old] = best
			r.partners[best] = old
			next = best + 1
		}
	}
}

// A wordDiff holds the parts in which two lines differ.
type wordDiff struct {
	before, after []byteRange
	// likeness is the share of the lines' text, without their indentation, that is in both.
	likeness float64
}

func compareWords(before, after string) wordDiff {
	var diff wordDiff
	if max(len(before), len(after)) > maxLexedBytes {
		return diff
	}
	oldWords, oldOffsets := splitWords(before)
	newWords, newOffsets := splitWords(after)
	changed := 0
	for _, d := range lcs.DiffLines(oldWords, newWords) {
		removed := byteRange{oldOffsets[d.Start], oldOffsets[d.End]}
		added := byteRange{newOffsets[d.ReplStart], newOffsets[d.ReplEnd]}
		changed += countNonBlank(before[removed.start:removed.end]) + countNonBlank(after[added.start:added.end])
		diff.before = addRange(diff.before, removed, before)
		diff.after = addRange(diff.after, added, after)
	}
	diff.likeness = 1 - float64(changed)/float64(max(countNonBlank(before)+countNonBlank(after), 1))
	return diff
}

func countNonBlank(text string) int {
	return len(text) - strings.Count(text, " ") - strings.Count(text, "\t")
}

// addRange appends a range, and joins it to the one before if only blanks are between them.
func addRange(ranges []byteRange, r byteRange, text string) []byteRange {
	last := len(ranges) - 1
	switch {
	case r.start == r.end:
		return ranges
	case last >= 0 && countNonBlank(text[ranges[last].end:r.start]) == 0:
		ranges[last].end = r.end
		return ranges
	}
	return append(ranges, r)
}

// splitWords splits a line into words and single other graphemes. offsets holds the start
// of each, and then the end of the line.
func splitWords(line string) (words []string, offsets []int) {
	isSeparator := func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	inWord := false
	for at := 0; at < len(line); {
		grapheme, cells := firstGrapheme(line[at:])
		// Scripts of wide characters have no blanks between words.
		isLetter := cells == 1 && !strings.ContainsFunc(grapheme, isSeparator)
		if !isLetter || !inWord {
			offsets = append(offsets, at)
		}
		inWord = isLetter
		at += len(grapheme)
	}
	offsets = append(offsets, len(line))
	for i := range len(offsets) - 1 {
		words = append(words, line[offsets[i]:offsets[i+1]])
	}
	return words, offsets
}
