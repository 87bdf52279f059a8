package loop

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

// stopCancelled marks a reply that the turn's end cut short.
const stopCancelled model.Stop = "cancelled"

// exchange is the attempts that it takes to get one reply. It is their
// model.Progress, and keeps their time.
type exchange struct {
	turn       *session.Turn
	start      time.Time
	generating time.Duration

	// Of the current attempt.
	sentAt   atomic.Pointer[time.Time]
	text     strings.Builder
	streamed bool
}

func (x *exchange) attempt(ctx context.Context, provider model.Provider, request model.Request) (model.Reply, error) {
	x.turn.Emit(api.TurnPhase{Phase: api.PhaseConnecting})
	reply, err := provider.Stream(ctx, request, x)
	if sent := x.sentAt.Swap(nil); sent != nil {
		x.generating += time.Since(*sent)
	}
	return reply, err
}

func (x *exchange) Sent() {
	if now := time.Now(); x.sentAt.CompareAndSwap(nil, &now) {
		x.turn.Emit(api.TurnPhase{Phase: api.PhaseGenerating})
	}
}

func (x *exchange) Delta(kind api.DeltaKind, text string) {
	x.streamed = true
	if kind == api.DeltaThinking {
		x.turn.Stream(api.MessageDelta{Kind: api.DeltaThinking}, text)
		return
	}
	x.text.WriteString(text)
	x.turn.Stream(api.MessageDelta{Kind: api.DeltaText}, text)
}

// discard takes back what a failed attempt streamed.
func (x *exchange) discard() {
	if x.streamed {
		x.turn.Emit(api.MessageDiscarded{})
	}
	x.streamed = false
	x.text.Reset()
}

func (x *exchange) times() (transportMS, modelMS float64) {
	return session.Milliseconds(time.Since(x.start) - x.generating), session.Milliseconds(x.generating)
}

// book accounts for an exchange that gave no reply.
func (x *exchange) book() { x.turn.BookRequest(x.times()) }

func (x *exchange) record(request model.Request, reply model.Reply) api.AssistantMessage {
	transportMS, modelMS := x.times()
	message := x.turn.Message(reply)
	message.Model, message.TransportMS, message.ModelMS = request.Source, transportMS, modelMS
	if message.Usage == (api.Usage{}) {
		message.Usage = estimate(request, reply)
	}
	x.turn.Record(message)
	return message
}

// recordPartial keeps the words that clients have seen of a cancelled reply.
func (x *exchange) recordPartial(request model.Request) {
	if strings.TrimSpace(x.text.String()) == "" {
		x.discard()
		x.book()
		return
	}
	x.record(request, model.Reply{Stop: stopCancelled, Blocks: []model.Block{{Type: api.BlockText, Text: x.text.String()}}})
}

// estimate stands in for the usage that a provider did not report.
func estimate(request model.Request, reply model.Reply) api.Usage {
	const bytesPerToken, bytesPerImage = 4, 6000
	size := func(blocks []model.Block) (n int) {
		for _, block := range blocks {
			n += len(block.Text) + len(block.Call.Name) + len(block.Call.Arguments)
		}
		return n
	}
	input := len(request.System)
	for _, spec := range request.Tools {
		input += len(spec.Description) + len(spec.InputSchema)
	}
	for _, m := range request.Messages {
		input += len(m.Text) + size(m.Blocks) + bytesPerImage*len(m.Images)
	}
	tokens := func(bytes int) int64 { return int64(bytes+bytesPerToken-1) / bytesPerToken }
	return api.Usage{InputTokens: tokens(input), OutputTokens: tokens(size(reply.Blocks)), Estimated: true}
}
