// Package pdf shows the pages of a PDF to a model, as text and as pictures.
//
// PDFium does the reading, as WebAssembly, so a hostile file reaches nothing but its own
// bytes, in bounded memory and time. The parsers that are written in Go cannot be stopped
// or bounded, draw nothing, and lose the spaces between words in many files.
package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/tetratelabs/wazero"

	"github.com/luc-harness/luc/adapters/system/lease"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// Memory is about the most that Show holds at one time. Compiling PDFium takes that much.
	Memory = 384 << 20
	// HeadSize is how much of a file Is needs.
	HeadSize = 1024

	maxSize = 1 << 30
	// keepCode is how long PDFium stays compiled after its last use. Compiling takes seconds, and the code 30 MB.
	keepCode = 10 * time.Minute
)

// Is reports whether a file that starts with head is a PDF. One that is named so may have some junk first.
func Is(path string, head []byte) bool {
	at := bytes.Index(head[:min(len(head), HeadSize)], []byte("%PDF-"))
	return at == 0 || at > 0 && strings.EqualFold(filepath.Ext(path), ".pdf")
}

// Reader shows PDFs. It costs nothing until it is first used, and is safe for concurrent use.
type Reader struct {
	// timeLimit bounds the work on one request, apart from compiling PDFium.
	timeLimit time.Duration
	code      lease.Pool[struct{}, wazero.CompilationCache]
}

// NewReader returns a Reader.
func NewReader() *Reader { return &Reader{timeLimit: 30 * time.Second} }

// Request says which part of a PDF to show.
type Request struct {
	// Pages is empty to start at the first page.
	Pages Pages
	// FirstLine is where to start in the text of the first of Pages, from 1.
	FirstLine int
	// MaxLines bounds the lines of text, unless it is 0. MaxBytes bounds the whole result's text.
	MaxLines, MaxBytes int
}

// Show returns as many of the requested pages as fit, and says how to get the rest.
func (r *Reader) Show(ctx context.Context, file *io.SectionReader, request Request) (tool.Result, error) {
	if file.Size() > maxSize {
		return tool.Result{}, fmt.Errorf("the PDF has %d MiB, over the limit of 1 GiB; split it with qpdf --pages, and Read a part",
			file.Size()>>20)
	}
	compiles := false
	code := r.code.Acquire(struct{}{}, func() wazero.CompilationCache {
		compiles = true
		return wazero.NewCompilationCache()
	})
	defer r.code.Release(struct{}{}, keepCode, func() { go discard(code) })

	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	box, err := newSandbox(limited, code)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the PDF reader did not start: %w", err)
	}
	defer box.close()
	if compiles {
		debug.FreeOSMemory() // so that the pages' memory does not come on top of the compiler's garbage
	}
	timer := time.AfterFunc(r.timeLimit, func() { stop(fmt.Errorf("the limit of %v was reached", r.timeLimit)) })
	defer timer.Stop()

	result, err := showFile(limited, box.pool, file, request)
	if ctx.Err() != nil {
		return tool.Result{}, ctx.Err()
	}
	return result, err
}

func showFile(ctx context.Context, pool pdfium.Pool, file *io.SectionReader, request Request) (tool.Result, error) {
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the PDF reader did not start: %w", cmp.Or(context.Cause(ctx), err))
	}
	defer instance.Close()
	doc, err := openDocument(instance, file)
	if err != nil {
		return tool.Result{}, explainOpening(ctx, err, file)
	}
	if doc.pages == 0 {
		return tool.Result{}, errors.New("the PDF has no pages")
	}
	return showPages(ctx, doc, request)
}

// discard frees the compiled code, which only a collection of garbage unmaps.
func discard(code wazero.CompilationCache) {
	_ = code.Close(context.Background()) // nothing uses it any more
	debug.FreeOSMemory()
}
