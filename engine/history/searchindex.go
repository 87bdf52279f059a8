package history

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// The search index cuts a log into chunks, and has for each a Bloom filter of every run of four bytes in
// its events, in lower case. A search reads only the chunks whose filters have all the runs of its text.
const (
	gramBytes        = 4
	searchChunkBytes = 32 << 10
	// A filter begins with mostFilterBytes, and is halved for as long as it then stays under maxFill.
	mostFilterBytes = 32 << 10
	maxFill         = 0.4
)

type searchIndex struct {
	chunks []chunk
	// openBytes is the size of the last chunk while it takes more events, and else 0.
	openBytes int
}

// chunk is the events after the chunk before it, up to lastSeq.
type chunk struct {
	lastSeq uint64
	filter  []byte
}

func searchFold() fold[searchIndex] {
	return fold[searchIndex]{name: "search-1", step: (*searchIndex).add, finish: (*searchIndex).closeChunk}
}

// UpdateSearchIndex brings a session's part of the search index up to date.
func UpdateSearchIndex(ctx context.Context, log session.Log, id string) error {
	s, err := log.Find(id)
	if err == nil {
		_, err = searchFold().of(ctx, log, s)
	}
	return err
}

func isSpoken(eventType string) bool {
	return isOneOf(eventType, api.UserMessage{}, api.InputQueued{}, api.ToolFinished{}, api.AssistantMessage{})
}

func (x *searchIndex) add(seq uint64, eventType string, encoded []byte) int {
	if !isSpoken(eventType) {
		return skipped(encoded)
	}
	if x.openBytes == 0 {
		x.chunks = append(x.chunks, chunk{filter: make([]byte, mostFilterBytes)})
	}
	open := &x.chunks[len(x.chunks)-1]
	open.lastSeq = seq
	text := bytes.ToLower(encoded)
	for i := range len(text) - gramBytes + 1 {
		at, bit := open.place(text[i:])
		open.filter[at] |= bit
	}
	x.openBytes += len(encoded)
	if x.openBytes >= searchChunkBytes {
		x.closeChunk()
	}
	return len(encoded)
}

func (x *searchIndex) closeChunk() {
	if x.openBytes == 0 {
		return
	}
	x.openBytes = 0
	last := &x.chunks[len(x.chunks)-1]
	for len(last.filter) > 1 {
		half := make([]byte, len(last.filter)/2)
		set := 0
		for i := range half {
			half[i] = last.filter[i] | last.filter[len(half)+i]
			set += bits.OnesCount8(half[i])
		}
		if float64(set) > maxFill*float64(8*len(half)) {
			return
		}
		last.filter = half
	}
}

// place returns the bit for the run at the start of a text. The size of a filter is a power of two.
func (c *chunk) place(text []byte) (at int, bit byte) {
	const spread = 0x9E3779B97F4A7C15
	hash := uint64(binary.LittleEndian.Uint32(text)) * spread >> 40
	return int(hash>>3) & (len(c.filter) - 1), 1 << (hash & 7)
}

// mayHold reports whether the chunk may have a text, which is in lower case and encoded as in an event.
func (c *chunk) mayHold(text []byte) bool {
	for i := range len(text) - gramBytes + 1 {
		if at, bit := c.place(text[i:]); c.filter[at]&bit == 0 {
			return false
		}
	}
	return true
}
