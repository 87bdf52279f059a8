package files

import (
	"io"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/system/images"
	"github.com/luc-harness/luc/adapters/tools/files/pdf"
)

// A call holds at most this many times its file's size. The tests compare these factors with the heap.
const (
	changeFactor   = 6
	notebookFactor = 20
	// wideFactor is for the decoded copies of UTF-16.
	wideFactor = 2
)

const (
	// diffMemory is the memory needed to compare linediff.WindowLines on each side. A smaller
	// file of short lines needs diffFactor times its size.
	diffMemory = 24 << 20
	diffFactor = 24
	// imageHeader is how much of an image is searched for its dimensions.
	imageHeader = 1 << 20
)

// fixedGrowth returns a change's maxGrowth for text that goes into the file once.
func fixedGrowth(text string) func(int64) int64 {
	return func(int64) int64 { return int64(len(text)) }
}

// changeMemory returns the tool.Call.Memory of a change.
func changeMemory(path string, maxGrowth func(size int64) int64) int64 {
	size, head := peek(path)
	if size > disk.MaxSize {
		return 0
	}
	size = min(size+maxGrowth(size), disk.MaxSize)
	factor := int64(changeFactor)
	switch {
	case isNotebook(path):
		factor = notebookFactor
	case text.Detect(head).Wide():
		factor *= wideFactor
	}
	return factor*size + min(diffFactor*size, diffMemory)
}

// readMemory returns the tool.Call.Memory of a Read.
func readMemory(path string) int64 {
	size, head := peek(path)
	switch {
	case pdf.Is(path, head):
		return pdf.Memory
	case images.Is(head) && size <= images.MaxInput:
		return size + images.Memory(head)
	case size > disk.MaxSize:
		return 0
	case isNotebook(path):
		return notebookFactor * size
	case text.Detect(head).Wide():
		return changeFactor * size
	}
	return size
}

// peek returns a file's size and enough of its start to tell its kind. If the file cannot
// be read, the call will fail without taking memory.
func peek(path string) (size int64, head []byte) {
	file, info, err := disk.Open(path)
	if err != nil {
		return 0, nil
	}
	defer file.Close()
	if info.Size() == 0 { // reading some files of the kernel consumes them
		return 0, nil
	}
	head, _ = disk.ReadUpTo(file, pdf.HeadSize, pdf.HeadSize)
	if images.Is(head) {
		head, _ = disk.ReadUpTo(io.NewSectionReader(file, 0, imageHeader), info.Size(), imageHeader)
	}
	return info.Size(), head
}
