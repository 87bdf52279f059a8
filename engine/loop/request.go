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

// modelRequest is the attempts that it takes to get one reply. It is their
// model.Progress, and keeps their time.
type modelRequest struct {
	turn       *session.Turn
	model      Model
	request    model.Request
	hidden     bool // clients get neither its text nor its phases
	start      time.Time
	generating time.Duration
	memory     memoryReservation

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

func (x *modelRequest) attempt(ctx context.Context) (model.Reply, error) {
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

func (x *modelRequest) enter(phase api.Phase) {
	if !x.hidden {
		x.turn.Emit(api.TurnPhase{Phase: phase})
	}
}

func (x *modelRequest) Sent() {
	x.memory.sent()
	if now := time.Now(); x.sentAt.CompareAndSwap(nil, &now) {
		x.enter(api.PhaseGenerating)
	}
}

func (x *modelRequest) Delta(kind api.DeltaKind, text string) {
	x.count(text)
	if x.hidden {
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
func (x *modelRequest) discard() {
	if x.streamed {
		x.turn.Emit(api.MessageDiscarded{})
	}
	x.streamed = false
	x.text.Reset()
}

func (x *modelRequest) Arguments(text string) { x.count(text) }

func (x *modelRequest) count(text string) {
	x.generated += len(text)
	x.memory.received(x.generated)
}

// billFailure estimates what an attempt without a reply has cost. A provider bills
// one that it had begun to answer, and one that luc hung up on.
func (x *modelRequest) billFailure() {
	if x.generated > 0 || x.cutOff || x.reported != (api.Usage{}) {
		usage := x.usageSoFar()
		x.turn.Record(api.UsageAdded{
			Purpose: "failed attempt",
			Model:   x.model.Name,
			Bill:    api.Bill{Usage: usage, CostUSD: x.model.Info.Price.Cost(usage)},
		})
	}
	x.generated = 0
	x.cutOff = false
	x.reported = api.Usage{}
}

// usageSoFar prefers the provider's count, but for output that comes only at the end.
func (x *modelRequest) usageSoFar() api.Usage {
	estimate := window.Estimate(x.request, x.generated)
	if x.reported == (api.Usage{}) {
		return estimate
	}
	usage := x.reported
	usage.OutputTokens = max(usage.OutputTokens, estimate.OutputTokens)
	usage.Estimated = true
	return usage
}

func (x *modelRequest) times() (transportMS, modelMS float64) {
	return session.Milliseconds(time.Since(x.start) - x.generating), session.Milliseconds(x.generating)
}

// addTime accounts for a request that gave no reply.
func (x *modelRequest) addTime() { x.turn.AddRequestTime(x.times()) }

// message returns the event for a reply, with its bill.
func (x *modelRequest) message(reply model.Reply) api.AssistantMessage {
	transportMS, modelMS := x.times()
	message := x.turn.Calls.MessageFor(reply)
	message.Model = x.request.Source
	message.TransportMS = transportMS
	message.ModelMS = modelMS
	if message.Usage == (api.Usage{}) {
		message.Usage = window.Estimate(x.request, window.BlockBytes(reply.Blocks))
	}
	message.CostUSD = x.model.Info.Price.Cost(message.Usage)
	return message
}

func (x *modelRequest) record(reply model.Reply) api.AssistantMessage {
	message := x.message(reply)
	message.CacheMiss = x.turn.Conversation.Cache().Miss(message, x.model.Info.Price, time.Now().Add(-x.generating))
	x.turn.Record(message)
	return message
}

// recordPartial keeps the words that clients have seen of a cancelled reply.
func (x *modelRequest) recordPartial() {
	if strings.TrimSpace(x.text.String()) == "" {
		x.discard()
		x.billFailure()
		x.addTime()
		return
	}
	x.record(model.Reply{Stop: stopCancelled, Usage: x.usageSoFar(), Blocks: []model.Block{{Type: api.BlockText, Text: x.text.String()}}})
}
