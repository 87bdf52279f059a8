package pdf

import (
	"context"
	"io"
	"runtime"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	wasm "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

const (
	// maxHeap is all the memory that PDFium can address.
	maxHeap      = 256 << 20
	wasmPageSize = 64 << 10
)

// sandbox runs PDFium with no files, network or clock. It serves one goroutine.
type sandbox struct {
	pool pdfium.Pool
	// mapped holds the heaps of its instances.
	mapped [][]byte
}

// newSandbox compiles PDFium, unless code has it already. Whatever runs in the sandbox stops when ctx ends.
func newSandbox(ctx context.Context, code wazero.CompilationCache) (*sandbox, error) {
	s := &sandbox{}
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(wasm.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxHeap / wasmPageSize).
		WithCloseOnContextDone(true).
		WithCompilationCache(code)
	// With a single worker, wazero's compiler would not notice the end of ctx.
	ctx = experimental.WithCompilationWorkers(ctx, min(max(runtime.GOMAXPROCS(0), 2), 4))
	var err error
	s.pool, err = webassembly.Init(webassembly.Config{
		Context:       experimental.WithMemoryAllocator(ctx, s),
		MaxTotal:      1,
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(),
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	return s, err
}

// Allocate implements experimental.MemoryAllocator. A mapping takes only the memory that is touched,
// and gives it back at once. A slice that grows leaves several times its size as garbage.
func (s *sandbox) Allocate(_, size uint64) experimental.LinearMemory {
	memory, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return heap(nil)
	}
	s.mapped = append(s.mapped, memory)
	return heap(memory)
}

func (s *sandbox) close() {
	_ = s.pool.Close() // it fails only if it was closed before
	for _, memory := range s.mapped {
		_ = unix.Munmap(memory) // it fails only for what Mmap did not return
	}
}

// heap is the memory of one instance of PDFium.
type heap []byte

// Reallocate implements experimental.LinearMemory.
func (h heap) Reallocate(size uint64) []byte {
	if size > uint64(len(h)) {
		return nil
	}
	return h[:size]
}

// Free leaves the memory to sandbox.close, since a page's picture may still point into it.
func (heap) Free() {}
