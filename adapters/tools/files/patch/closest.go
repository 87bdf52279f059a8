package patch

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	maxQuotedBytes = 400
	// linesAround is how many lines are quoted on each side of the first line that differs.
	linesAround = 4
)

// describeClosest tells of the part of the source that is most like some lines.
// Unless mayQuote, it gives only line numbers.
func (s *source) describeClosest(wanted []string, mayQuote bool) string {
	v := s.view(indentation)
	start, ok := closestByLines(v, wanted)
	if !ok {
		start, ok = closestByPrefix(v, wanted)
	}
	if !ok {
		return "Nothing in the file is like them; Read the file, and copy the lines exactly, without line numbers."
	}
	same := 0
	for same < len(wanted) && start+same < v.count() && v.line(start+same) == indentation.normalize(wanted[same]) {
		same++
	}
	if same == len(wanted) {
		return fmt.Sprintf("They are at line %d, which is above the line that its @@ names; correct that header or leave it out.", start+1)
	}
	differing := start + same
	description := fmt.Sprintf("The closest lines start at line %d, but line %d is not %s.", start+1, differing+1, quote(wanted[same]))
	if !mayQuote {
		return description
	}
	description += " The file has:"
	for i := max(differing-linesAround, 0); i < min(differing+linesAround+1, v.count()); i++ {
		line := s.view(exact).line(i)
		if len(line) > maxQuotedBytes {
			line = "(a long line)"
		}
		description += fmt.Sprintf("\n%d→%s", i+1, strings.ToValidUTF8(line, "\uFFFD"))
	}
	return description
}

// closestByLines returns the start at which the most text of the wanted lines is in its place.
func closestByLines(v *view, wanted []string) (start int, ok bool) {
	const maxRepeats = 4 // bounds the work for each line of the file
	positions := map[string][]int{}
	for i, line := range wanted {
		line = indentation.normalize(line)
		if line != "" && len(positions[line]) < maxRepeats {
			positions[line] = append(positions[line], i)
		}
	}
	scores := make([]int32, v.count())
	for i := range v.count() {
		line := v.line(i)
		for _, position := range positions[line] {
			candidate := max(i-position, 0)
			scores[candidate] += int32(len(line))
			if scores[candidate] > scores[start] {
				start = candidate
			}
			ok = true
		}
	}
	return start, ok
}

// closestByPrefix returns the start at which the first wanted line with text begins most like the file's line.
func closestByPrefix(v *view, wanted []string) (start int, ok bool) {
	position := 0
	for position < len(wanted)-1 && isBlank(wanted[position]) {
		position++
	}
	first := indentation.normalize(wanted[position])
	longest := 2 // so few characters are alike by chance
	for i := range v.count() {
		line := v.line(i)
		shared := 0
		for shared < min(len(line), len(first)) && line[shared] == first[shared] {
			shared++
		}
		if shared > longest {
			longest = shared
			start = max(i-position, 0)
			ok = true
		}
	}
	return start, ok
}

// lineList names the first few of some lines, which are counted from 0.
func lineList(lines []int) string {
	var numbers []string
	for _, line := range lines[:min(len(lines), maxPlaces-1)] {
		numbers = append(numbers, strconv.Itoa(line+1))
	}
	switch {
	case len(lines) == 1:
		return "line " + numbers[0]
	case len(lines) > len(numbers):
		return "lines " + strings.Join(numbers, ", ") + " and more"
	}
	return "lines " + strings.Join(numbers, ", ")
}
