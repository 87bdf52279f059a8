package lsp

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// quietPeriod is how long a server must publish nothing before a file's diagnostics count
// as complete. Some servers publish them in parts.
const quietPeriod = 150 * time.Millisecond

// inbox holds what a server has sent without being asked.
type inbox struct {
	// offersPull says that the server has registered the request for a file's diagnostics.
	offersPull atomic.Bool
	// lastLoggedError is the last error in the server's log, which often says why it refuses a request.
	lastLoggedError atomic.Pointer[string]
	// changed gets a value when the server publishes diagnostics.
	changed chan struct{}

	mu        sync.Mutex
	published diagnosticsByFile
	// awaited has, for each file, the version about which nothing has been published yet.
	awaited map[string]int
	// userError is the latest error that the server wanted to show to the user.
	userError string
}

func newInbox() *inbox {
	return &inbox{changed: make(chan struct{}, 1), published: diagnosticsByFile{}, awaited: map[string]int{}}
}

// expect notes that the server is being sent a new version of a file.
func (b *inbox) expect(path string, version int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awaited[path] = version
}

// publish takes the parameters of textDocument/publishDiagnostics.
func (b *inbox) publish(params gjson.Result) {
	path := pathOf(params.Get("uri").Str)
	version := params.Get("version")
	diagnostics := diagnosticsOf(params.Get("diagnostics"))
	b.mu.Lock()
	defer b.mu.Unlock()
	if version.Type != gjson.Number || int(version.Int()) >= b.awaited[path] {
		delete(b.awaited, path)
	}
	if len(diagnostics) > 0 {
		b.published[path] = diagnostics
	} else {
		delete(b.published, path)
	}
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// diagnostics returns a copy of what is published now.
func (b *inbox) diagnostics() diagnosticsByFile {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.published)
}

// await waits for the diagnostics of a file's latest version.
func (b *inbox) await(ctx context.Context, path string) ([]diagnostic, error) {
	for {
		b.mu.Lock()
		_, awaited := b.awaited[path]
		b.mu.Unlock()
		var quiet <-chan time.Time
		if !awaited {
			quiet = time.After(quietPeriod)
		}
		select {
		case <-b.changed:
		case <-quiet:
			return b.diagnostics()[path], nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// showMessage takes the parameters of window/showMessage, and keeps only an error.
func (b *inbox) showMessage(params gjson.Result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if params.Get("type").Int() == severityError {
		b.userError = clip(params.Get("message").Str, maxMessageText)
	}
}

// takeUserError returns the latest error for the user, and forgets it.
func (b *inbox) takeUserError() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	message := b.userError
	b.userError = ""
	return message
}
