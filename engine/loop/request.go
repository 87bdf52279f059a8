package loop

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/window"
)

// stopCancelled marks a reply that the turn's end cut short.
const stopCancelled model.Stop = "cancelled"

// exchange is the attempts that it takes to get one reply. It is their
// model.Progress, and keeps their time.
type exchange struct {
	turn       *session.Turn
	model      Model
	request    model.Request
	unseen     bool // clients get neither its text nor its phases
	start      time.Time
	generating time.Duration
	memory     largeExchange

	// Of the current attempt.
	sentAt   atomic.Pointer[time.Time]
	text     strings.Builder
	streamed bool
	// generated counts the bytes of its text, thinking and tool input, seen or not.
	generated int
	// cutOff says that the turn's end stopped it after the provider had the request.
	cutOff bool
	// reported is what the provider had counted when it failed.
	reported api.Usage
}

func (x *exchange) attempt(ctx context.Context) (model.Reply, error) {
	x.enter(api.PhaseConnecting)
	x.memory.beforeSending(ctx, x.model.Memory, window.RequestBytes(x.request))
	reply, err := x.model.Provider.Stream(ctx, x.request, x)
	x.memory.sent()
	if sent := x.sentAt.Swap(nil); sent != nil {
		x.generating += time.Since(*sent)
		x.cutOff = err != nil && ctx.Err() != nil
	}
	if err != nil {
		x.reported = reply.Usage
	}
	return reply, err
}

func (x *exchange) enter(phase api.Phase) {
	if !x.unseen {
		x.turn.Emit(api.TurnPhase{Phase: phase})
	}
}

func (x *exchange) Sent() {
	x.memory.sent()
	if now := time.Now(); x.sentAt.CompareAndSwap(nil, &now) {
		x.enter(api.PhaseGenerating)
	}
}

func (x *exchange) Delta(kind api.DeltaKind, text string) {
	x.count(text)
	if x.unseen {
		return
	}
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

func (x *exchange) Arguments(text string) { x.count(text) }

func (x *exchange) count(text string) {
	x.generated += len(text)
	x.memory.received(x.generated)
}

// billFailure estimates what an attempt without a reply has cost. A provider bills
// one that it had begun to answer, and one that luc hung up on.
func (x *exchange) billFailure() {
	if x.generated > 0 || x.cutOff || x.reported != (api.Usage{}) {
		usage := x.usageSoFar()
		x.turn.Record(api.UsageAdded{Purpose: "failed attempt", Model: x.model.Name, Bill: api.Bill{Usage: usage, CostUSD: x.model.Info.Price.Cost(usage)}})
	}
	x.generated = 0
	x.cutOff = false
	x.reported = api.Usage{}
}

// usageSoFar prefers the provider's count, but for output that comes only at the end.
func (x *exchange) usageSoFar() api.Usage {
	estimate := window.Estimate(x.request, x.generated)
	if x.reported == (api.Usage{}) {
		return estimate
	}
	usage := x.reported
	usage.OutputTokens = max(usage.OutputTokens, estimate.OutputTokens)
	usage.Estimated = true
	return usage
}

func (x *exchange) times() (transportMS, modelMS float64) {
	return session.Milliseconds(time.Since(x.start) - x.generating), session.Milliseconds(x.generating)
}

// book accounts for an exchange that gave no reply.
func (x *exchange) book() { x.turn.BookRequest(x.times()) }

// message returns the event for a reply, with its bill.
func (x *exchange) message(reply model.Reply) api.AssistantMessage {
	transportMS, modelMS := x.times()
	message := x.turn.Message(reply)
	message.Model, message.TransportMS, message.ModelMS = x.request.Source, transportMS, modelMS
	if message.Usage == (api.Usage{}) {
		message.Usage = window.Estimate(x.request, window.BlockBytes(reply.Blocks))
	}
	message.CostUSD = x.model.Info.Price.Cost(message.Usage)
	return message
}

func (x *exchange) record(reply model.Reply) api.AssistantMessage {
	message := x.message(reply)
	x.turn.Record(message)
	return message
}

// recordPartial keeps the words that clients have seen of a cancelled reply.
func (x *exchange) recordPartial() {
	if strings.TrimSpace(x.text.String()) == "" {
		x.discard()
		x.billFailure()
		x.book()
		return
	}
	x.record(model.Reply{Stop: stopCancelled, Usage: x.usageSoFar(), Blocks: []model.Block{{Type: api.BlockText, Text: x.text.String()}}})
}
