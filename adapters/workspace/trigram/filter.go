// Package trigram lets a search pass over the files that cannot hold a pattern's literals. It keeps a small
// filter for each file: a bitmap with one bit set for each run of three bytes in the file's text.
//
// A filter is used only while its file has the stat data with which it was read. A search looks at that each time,
// unless a watch on the file itself says that nothing has happened to it. Both see a write through any of its names.
// A write through a memory mapping may show only when the file is closed.
// A file on a network or FUSE mount gets none, since its stat data may lag behind its content.
package trigram

import (
	"bytes"
	"io"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

const (
	hashBits = 17
	// maxWords is the size of the largest bitmap. Each size is a power of two.
	maxWords = 1 << hashBits / 64
	// bitsPerTrigram is the least room that a trigram should have, which leaves over half of a bitmap empty.
	bitsPerTrigram = 2
)

// filter is what is known of one file's content.
type filter struct {
	name string
	// stamp is that of the file's stat data.
	stamp  uint64
	bitmap []uint64
	// watch is the number of the watch that was on the file when it last had that stamp, or 0.
	watch           int32
	binary, notUTF8 bool
	// foldsToASCII says that the text has ſ or the Kelvin sign, which are other cases of s and k.
	foldsToASCII bool
}

// push adds a byte to a trigram. Both cases of an ASCII letter give the same.
func push(trigram uint32, b byte) uint32 { return trigram<<8 | uint32(b|0x20) }

// hash returns the bit for the last three bytes. A smaller bitmap uses the low bits of that number.
func hash(trigram uint32) uint32 { return (trigram << 8) * 0x9e3779b1 >> (32 - hashBits) }

// newFilter returns the filter for a file's content. Its bitmap is the start of full, and has at most room bytes.
func newFilter(content []byte, full *[maxWords]uint64, room int) (filter, error) {
	if !text.IsReadable(content) {
		return filter{binary: true}, nil
	}
	encoding := text.Detect(content)
	if encoding != text.Plain {
		decoded, err := io.ReadAll(encoding.Reader(content, bytes.NewReader(nil)))
		if err != nil {
			return filter{}, err
		}
		content = decoded
	}
	return filter{
		bitmap:       newBitmap(content, full, room),
		notUTF8:      !utf8.Valid(content),
		foldsToASCII: bytes.Contains(content, []byte("\u017f")) || bytes.Contains(content, []byte("\u212a")),
	}, nil
}

func newBitmap(content []byte, full *[maxWords]uint64, room int) []uint64 {
	clear(full[:])
	trigram := uint32(0)
	for _, b := range content {
		trigram = push(trigram, b)
		bit := hash(trigram)
		full[bit/64] |= 1 << (bit % 64)
	}
	trigrams := 0
	for _, word := range full {
		trigrams += bits.OnesCount64(word)
	}
	bitmap := full[:]
	for half := maxWords / 2; half > 0 && (half*64 >= bitsPerTrigram*trigrams || len(bitmap)*8 > room); half /= 2 {
		for i, word := range bitmap[half:] {
			bitmap[i] |= word
		}
		bitmap = bitmap[:half]
	}
	return bitmap
}

// Query says what a file must hold for a search to read it.
type Query struct {
	sets []literalSet
	// WantsNotUTF8 has the search read every text that is not UTF-8.
	WantsNotUTF8 bool
}

// literalSet has the bits of some literals, one of which is in each match.
type literalSet struct {
	literals [][]uint32
	folded   bool
}

// Require adds that each match has one of some literals. Their ASCII letters may be in either case.
// With folded, an s or a k may also be in its case beyond ASCII.
func (q *Query) Require(literals []string, folded bool) {
	set := literalSet{folded: folded}
	for _, literal := range literals {
		var needed []uint32
		for i := 0; i+3 <= len(literal); i++ {
			if !strings.ContainsAny(literal[i:i+3], "\r\n") { // a search may take CRLF for LF
				needed = append(needed, hash(push(push(push(0, literal[i]), literal[i+1]), literal[i+2])))
			}
		}
		if needed == nil {
			return // any file may hold this one
		}
		set.literals = append(set.literals, needed)
	}
	q.sets = append(q.sets, set)
}

// rulesOut reports whether a search would have nothing to say of a text with this filter.
func (q *Query) rulesOut(f *filter) bool {
	if f.notUTF8 && q.WantsNotUTF8 {
		return false
	}
	for _, set := range q.sets {
		unsure := set.folded && f.foldsToASCII
		if !unsure && !slices.ContainsFunc(set.literals, f.hasAll) {
			return true
		}
	}
	return false
}

func (f *filter) hasAll(needed []uint32) bool {
	for _, bit := range needed {
		if f.bitmap[int(bit/64)&(len(f.bitmap)-1)]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}
