package web

import (
	"bytes"
	"context"

	"github.com/luc-harness/luc/adapters/system/images"
)

// These constants bound the memory that it takes to show a document. A test compares them with the real heap.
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

// reserveMemory waits for the memory that it takes to show a document. The document's body
// is the start of the answer, and size is the largest that the whole answer can be. A call
// cannot declare this memory in advance, and must not hold it while it waits for the
// approval of a redirect.
func (f *fetcher) reserveMemory(ctx context.Context, doc document, size int64) error {
	release, err := f.env.Memory.Reserve(ctx, doc.memory(size))
	f.release = release
	return err
}

func (f *fetcher) releaseMemory() {
	if f.release != nil {
		f.release()
	}
}

// memory returns the most memory that it takes to show a document of size bytes, of which d holds the start.
func (d document) memory(size int64) int64 {
	switch d.kind() {
	case image:
		return 2*size + images.Memory(d.body)
	case webPage:
		unread := size - int64(len(d.body))
		tags := int64(bytes.Count(d.body, []byte("<"))) + unread/int64(len("<p>"))
		var escaped int64
		for _, special := range []byte(`"'&<>`) {
			escaped += int64(bytes.Count(d.body, []byte{special}))
		}
		return pageFactor*size + escapeMemory*escaped + tagMemory*min(tags, maxTags)
	}
	return textFactor * size
}
