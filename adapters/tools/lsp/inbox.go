package lsp

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// settle is how long a server must be silent, since some publish a file's diagnostics in parts.
const settle = 150 * time.Millisecond

// board holds what a server says unasked.
type board struct {
	// pulled says that it has offered to be asked for diagnostics.
	pulled atomic.Bool
	// logged is the last error in its log, which often says why it refuses.
	logged atomic.Pointer[string]
	posted chan struct{}

	mu        sync.Mutex
	published findings
	// awaited has the version of each text about which nothing has been published yet.
	awaited   map[string]int
	complaint string
}

func newBoard() *board {
	return &board{posted: make(chan struct{}, 1), published: findings{}, awaited: map[string]int{}}
}

func (b *board) expect(path string, version int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awaited[path] = version
}

func (b *board) post(params gjson.Result) {
	path, version := pathOf(params.Get("uri").Str), params.Get("version")
	b.mu.Lock()
	defer b.mu.Unlock()
	if version.Type != gjson.Number || int(version.Int()) >= b.awaited[path] {
		delete(b.awaited, path)
	}
	if b.published[path] = diagnosticsOf(params.Get("diagnostics")); len(b.published[path]) == 0 {
		delete(b.published, path)
	}
	select {
	case b.posted <- struct{}{}:
	default:
	}
}

func (b *board) all() findings {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.published)
}

// await returns what is published about a file's latest text.
func (b *board) await(ctx context.Context, path string) ([]diagnostic, error) {
	for {
		b.mu.Lock()
		_, awaited := b.awaited[path]
		b.mu.Unlock()
		var silence <-chan time.Time
		if !awaited {
			silence = time.After(settle)
		}
		select {
		case <-b.posted:
		case <-silence:
			return b.all()[path], nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// complain keeps the latest error that was meant for the user.
func (b *board) complain(params gjson.Result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if params.Get("type").Int() == severityError {
		b.complaint = clip(params.Get("message").Str, maxMessageText)
	}
}

// takeComplaint returns that once.
func (b *board) takeComplaint() (complaint string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	complaint, b.complaint = b.complaint, ""
	return complaint
}
