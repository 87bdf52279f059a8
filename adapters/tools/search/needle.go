package search

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// commonBytes are the most frequent bytes of source code, the commonest first.
const commonBytes = " \te\nt0rnaiso,lcdu.p_fmx)(1\"h/g=:b2-vyTSEAC*I3R4wk}{NPD68O5LMF;97B'[]UV><GH"

// needle is a string to look for.
type needle struct {
	text []byte
	rare int // the index of its least common byte
}

func newNeedle(text []byte) needle {
	n, best := needle{text: text}, -1
	for i, b := range text {
		rank := strings.IndexByte(commonBytes, b)
		if rank < 0 {
			rank = len(commonBytes)
		}
		if rank >= best { // of a character's bytes, the last tells the most
			n.rare, best = i, rank
		}
	}
	return n
}

// index returns where the needle first occurs at or after from, or len(haystack).
// It hops between occurrences of the rare byte for as long as that is rare.
func (n needle) index(haystack []byte, from int) int {
	for at, misses := from, 0; at+len(n.text) <= len(haystack); at, misses = at+1, misses+1 {
		if misses > 16+(at-from)/16 {
			if i := bytes.Index(haystack[at:], n.text); i >= 0 {
				return at + i
			}
			break
		}
		i := bytes.IndexByte(haystack[at+n.rare:], n.text[n.rare])
		if i < 0 {
			break
		}
		if at += i; haystack[at] == n.text[0] && bytes.HasPrefix(haystack[at:], n.text) {
			return at
		}
	}
	return len(haystack)
}

// sieve finds the places in one text where a pattern's literals occur.
type sieve struct {
	literals
	haystack []byte
	lowered  []byte // reused from text to text
	found    []int  // for each needle of the first set, its latest place
}

func (s *sieve) reset(text []byte) {
	if s.haystack = text; s.folded {
		s.lowered = lowerASCII(s.lowered, text)
		s.haystack = s.lowered
	}
	s.found = s.found[:0]
	if len(s.sets) > 0 {
		for range s.sets[0] {
			s.found = append(s.found, -1)
		}
	}
}

// next returns the first place of the first set at or after from, which must never
// decrease, or the text's length. Without literals, every place is one.
func (s *sieve) next(from int) int {
	if len(s.sets) == 0 {
		return from
	}
	for i, n := range s.sets[0] {
		if s.found[i] < from {
			s.found[i] = n.index(s.haystack, from)
		}
	}
	return slices.Min(s.found)
}

// holdsOthers reports whether a part of the text has a member of each later set.
func (s *sieve) holdsOthers(start, end int) bool {
	for i := 1; i < len(s.sets); i++ {
		if !slices.ContainsFunc(s.sets[i], func(n needle) bool { return n.index(s.haystack[:end], start) < end }) {
			return false
		}
	}
	return true
}

// lowerASCII copies text into buf with A-Z in lower case, eight bytes at a time.
func lowerASCII(buf, text []byte) []byte {
	const each = 0x0101010101010101
	buf = slices.Grow(buf[:0], len(text))[:len(text)]
	out := buf
	for ; len(text) >= 8 && len(out) >= 8; text, out = text[8:], out[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word & (0x7f * each)
		// A byte's top bit ends up set if it is ASCII, at least A, and not past Z.
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & (0x80 * each)
		binary.LittleEndian.PutUint64(out, word|upper>>2)
	}
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		out[i] = b
	}
	return buf
}
