package files

import (
	"bytes"
	"slices"
	"unicode"
)

// This file finds the lines of a file that are most like a text that is not in it. Each
// search passes over the file once, and keeps nothing that grows with the file.

// maxCompared is how many lines of the text are looked for.
const maxCompared = 1000

// firstLines returns at most n lines of a text, without their endings.
func firstLines(text []byte, n int) [][]byte {
	var lines [][]byte
	for line := range bytes.Lines(text) {
		if len(lines) == n {
			break
		}
		lines = append(lines, bytes.TrimRight(line, "\r\n"))
	}
	return lines
}

// closest returns the index of the line of content at which wanted fits best, if it fits anywhere at all.
func closest(content []byte, wanted [][]byte) (start int, ok bool) {
	start, ok = alignByLines(content, wanted)
	if ok {
		return max(start, 0), true
	}
	longest := 0
	for i, line := range wanted {
		if len(bytes.TrimSpace(line)) > len(bytes.TrimSpace(wanted[longest])) {
			longest = i
		}
	}
	start, ok = mostSimilarLine(content, bytes.TrimSpace(wanted[longest]))
	return max(start-longest, 0), ok
}

// alignByLines lets each line of content that is among the wanted ones vote, with its length, for
// where they would then start. The winner needs the votes of a third of the wanted text.
func alignByLines(content []byte, wanted [][]byte) (start int, ok bool) {
	const maxRepeats = 8
	places := map[string][]int{}
	total := 0
	for i, line := range wanted {
		text := string(bytes.TrimSpace(line))
		if text != "" && len(places[text]) < maxRepeats {
			places[text] = append(places[text], i)
			total += len(text)
		}
	}
	// Only the last len(wanted) starts can still get votes, so they share a ring.
	votes := make([]int, len(wanted))
	best := 0
	index := 0
	for line := range bytes.Lines(content) {
		votes[index%len(votes)] = 0
		text := bytes.TrimSpace(line)
		for _, place := range places[string(text)] {
			slot := (index - place + len(votes)) % len(votes)
			votes[slot] += len(text)
			if votes[slot] > best {
				best = votes[slot]
				start = index - place
			}
		}
		index++
	}
	return start, best > 0 && best >= total/3
}

// mostSimilarLine returns the index of the line that has most of wanted's runs of three
// characters, apart from case, if that is about half of them or more. A shorter line wins a tie.
func mostSimilarLine(content, wanted []byte) (index int, ok bool) {
	const (
		absent       = -2
		notYetMet    = -1
		leastScore   = 0.45
		extraPenalty = 0.03
	)
	// lastMet holds, for each run of wanted, the last line that had it.
	lastMet := slices.Repeat([]int32{absent}, 1<<16)
	distinct := 0
	for i := range len(wanted) - 2 {
		if run := hashRun(wanted[i:]); lastMet[run] == absent {
			lastMet[run] = notYetMet
			distinct++
		}
	}
	if distinct == 0 {
		return 0, false
	}
	best := 0.0
	number := int32(0)
	for line := range bytes.Lines(content) {
		line = bytes.TrimSpace(line)
		shared := 0
		for i := range len(line) - 2 {
			if run := hashRun(line[i:]); lastMet[run] != absent && lastMet[run] != number {
				lastMet[run] = number
				shared++
			}
		}
		extra := max(len(line)-shared, 0)
		score := float64(shared) / (float64(distinct) + extraPenalty*float64(extra))
		if score > best {
			best = score
			index = int(number)
		}
		number++
	}
	return index, best >= leastScore
}

// hashRun hashes the first three bytes of text, alike for both cases of an ASCII letter.
func hashRun(text []byte) uint16 {
	const lowerCaseBits = 0x202020
	run := uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2]) | lowerCaseBits
	return uint16(run * 0x9E3779B1 >> 16)
}

// withoutSpaces returns a line with no white space in it.
func withoutSpaces(line []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, line)
}
