package loop

import (
	"context"
	"sync/atomic"

	"github.com/luc-harness/luc/engine/tool"
)

const (
	// largeReply is far past what a model usually says. From there on, luc reserves
	// replyMemory: what the largest reply that it accepts takes on its way to the log.
	largeReply  = 1 << 20
	replyMemory = 192 << 20
)

// memoryReservation holds a request or a reply to the budget for large buffers, one at a
// time. If a wait ends with its context, so does the request.
type memoryReservation struct {
	ctx    context.Context
	budget *tool.MemoryBudget
	// releaseRequest may be called from the goroutine that writes the request.
	releaseRequest atomic.Pointer[func()]
	releaseReply   func()
}

// beforeSending waits for room to encode a request of so many bytes.
func (l *memoryReservation) beforeSending(ctx context.Context, budget *tool.MemoryBudget, requestBytes int) {
	const copies = 4
	l.done()
	l.ctx = ctx
	l.budget = budget
	release, _ := budget.Reserve(ctx, copies*int64(requestBytes))
	l.releaseRequest.Store(&release)
}

func (l *memoryReservation) sent() {
	if release := l.releaseRequest.Swap(nil); release != nil {
		(*release)()
	}
}

// received waits for room once a reply has grown large, which holds up its stream.
func (l *memoryReservation) received(bytes int) {
	if bytes >= largeReply && l.releaseReply == nil {
		l.sent()
		l.releaseReply, _ = l.budget.Reserve(l.ctx, replyMemory)
	}
}

// holdsReply reports whether the reply is a large one.
func (l *memoryReservation) holdsReply() bool { return l.releaseReply != nil }

func (l *memoryReservation) done() {
	if l.releaseReply != nil {
		l.releaseReply()
		l.releaseReply = nil
	}
}
