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
	// folded means that text is in lower case, and that its ASCII letters match in either.
	folded bool
}

func newNeedle(text string, foldCase bool) needle {
	n := needle{text: []byte(text)}
	best := -1
	for i, b := range n.text {
		if foldCase && lower(b) >= 'a' && lower(b) <= 'z' {
			b = lower(b)
			n.text[i] = b
			n.folded = true
		}
		rank := strings.IndexByte(commonBytes, b)
		if rank < 0 {
			rank = len(commonBytes)
		}
		if rank >= best { // a tie goes to the later byte, since the last byte of a character varies the most
			n.rare = i
			best = rank
		}
	}
	return n
}

// index returns where the needle first occurs at or after from, or len(haystack). It hops
// between occurrences of the rare byte, and turns to bytes.Index if that byte proves common.
func (n needle) index(haystack []byte, from int) int {
	if n.folded {
		return n.indexFolded(haystack, from)
	}
	misses := 0
	for at := from; at+len(n.text) <= len(haystack); at++ {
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
		at += i
		if haystack[at] == n.text[0] && bytes.HasPrefix(haystack[at:], n.text) {
			return at
		}
		misses++
	}
	return len(haystack)
}

// indexFolded is index for a folded needle. It rules out eight positions at a time, by
// comparing the rare byte and the end of the needle that is farther from it.
func (n needle) indexFolded(haystack []byte, from int) int {
	const (
		eachByte = 0x0101010101010101 // times a byte, it repeats that byte eight times
		caseBits = 0x20 * eachByte    // the bit in which upper and lower case differ
		highBits = 0x80 * eachByte
	)
	last := len(haystack) - len(n.text) // the last position at which the needle fits
	end := 0
	if n.rare < len(n.text)/2 {
		end = len(n.text) - 1
	}
	wantRare := uint64(n.text[n.rare])*eachByte | caseBits
	wantEnd := uint64(n.text[end])*eachByte | caseBits
	for at := from; at <= last; {
		rares := haystack[at+n.rare : last+n.rare+1]
		ends := haystack[at+end : last+end+1]
		for len(rares) > 8 && len(ends) > 8 {
			differences := (binary.LittleEndian.Uint64(rares) | caseBits) ^ wantRare
			differences |= (binary.LittleEndian.Uint64(ends) | caseBits) ^ wantEnd
			hasZeroByte := (differences-eachByte)&^differences&highBits != 0
			if hasZeroByte {
				break
			}
			rares = rares[8:]
			ends = ends[8:]
			at += 8
		}
		for stop := min(at+8, last+1); at < stop; at++ {
			if slices.EqualFunc(haystack[at:at+len(n.text)], n.text, func(have, want byte) bool { return lower(have) == want }) {
				return at
			}
		}
	}
	return len(haystack)
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}
