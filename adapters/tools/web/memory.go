package web

import (
	"bytes"
	"context"

	"github.com/luc-harness/luc/adapters/system/images"
)

// What showing a document takes at most. The tests hold these against the heap.
const (
	// textFactor and pageFactor are for each byte of the body.
	textFactor = 12
	pageFactor = 16
	// escapeMemory is for each character that is written as an entity on its way to the parser.
	escapeMemory = 24
	// tagMemory is for each tag of a page that is converted to Markdown.
	tagMemory = 600
)

// smallBody is how much of an answer is read before memory is reserved for it.
const smallBody = 512 << 10

// reserve waits for the memory that it takes to show a document. Its body holds the start
// of the answer, and size is the most that all of it can be. A call cannot declare that in
// advance, and must not hold it while it waits for the approval of a redirect.
func (v *visit) reserve(ctx context.Context, doc document, size int64) error {
	release, err := v.env.Memory.Reserve(ctx, doc.memory(size))
	v.release = release
	return err
}

func (d document) memory(size int64) int64 {
	switch d.kind() {
	case image:
		return 2*size + images.Memory(d.body)
	case webPage:
		tags := int64(bytes.Count(d.body, []byte("<")))
		unread := size - int64(len(d.body))
		var escaped int64
		for _, special := range []byte(`"'&<>`) {
			escaped += int64(bytes.Count(d.body, []byte{special}))
		}
		return pageFactor*size + escapeMemory*escaped + tagMemory*min(tags+unread/int64(len("<p>")), maxTags)
	}
	return textFactor * size
}
