package loop

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// hostGate decides on the connections that one sandboxed command makes.
type hostGate struct {
	call *call

	mu        sync.Mutex
	questions map[hostQuestion]*hostAnswer
}

// hostQuestion is what a person is asked. A yes to a name is no yes to a private address behind it.
type hostQuestion struct {
	host    string
	private bool
}

// hostAnswer is ready when done is closed. Its err is nil for a yes.
type hostAnswer struct {
	done chan struct{}
	err  error
}

// newHostGate copies what it needs of a call, since a job outlasts that.
func newHostGate(c *call) tool.HostGate {
	own := &call{Pipeline: c.Pipeline, ToolCall: c.ToolCall, turn: c.turn, neverAsk: c.neverAsk}
	gate := &hostGate{call: own, questions: map[hostQuestion]*hostAnswer{}}
	return gate.decide
}

func (g *hostGate) judge(request tool.HostRequest) api.Verdict {
	policy, err := g.call.policy()
	if err != nil {
		return api.Verdict{Action: api.ActionDeny, Reason: err.Error(), Source: "built in"}
	}
	return policy.DecideHost(request, g.call.turn.Mode())
}

func (g *hostGate) decide(ctx context.Context, request tool.HostRequest) error {
	verdict := g.judge(request)
	switch {
	case verdict.Action == api.ActionAllow:
		return nil
	case verdict.Action == api.ActionDeny:
		return errors.New("it is denied: " + verdict.String())
	case g.call.neverAsk:
		return errors.New("it would need an approval: " + verdict.String())
	}
	answer, isNew := g.answerFor(request, verdict)
	if isNew {
		answer.err = g.ask(ctx, request, verdict)
		close(answer.done)
	}
	select {
	case <-answer.done:
		return answer.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// answerFor returns the answer that holds for a request, which the first to ask must fill in. It
// stands for the host's companions too, unless an ask rule wants a question of its own.
func (g *hostGate) answerFor(request tool.HostRequest, verdict api.Verdict) (answer *hostAnswer, isNew bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	question := hostQuestion{request.Host, request.Private}
	if request.Private { // each port there is another service
		question.host = request.Address()
	}
	if verdict.Rule != "" {
		question.host += " " + verdict.Rule
	}
	if earlier := g.questions[question]; earlier != nil {
		return earlier, false
	}
	answer = &hostAnswer{done: make(chan struct{})}
	g.questions[question] = answer
	for _, companion := range request.Companions {
		if other := (hostQuestion{companion, request.Private}); g.questions[other] == nil {
			g.questions[other] = answer
		}
	}
	return answer, true
}

func (g *hostGate) ask(ctx context.Context, request tool.HostRequest, verdict api.Verdict) error {
	if len(request.Companions) > 0 && !request.Private {
		verdict.Reason += "; a yes also covers " + strings.Join(request.Companions, ", ")
	}
	approval := api.ApprovalRequested{
		CallID:         g.call.CallID,
		Tool:           g.call.Tool,
		Input:          g.call.Input,
		Host:           request.Address(),
		Reason:         verdict.String(),
		SuggestedRules: append([]string{}, verdict.SuggestedRules...),
	}
	answer, err := g.call.turn.ApproveConnection(ctx, approval, func() string {
		if again := g.judge(request); again.Action == api.ActionAllow {
			return cmp.Or(again.Rule, again.Source)
		}
		return ""
	})
	switch {
	case err != nil:
		return err
	case answer.By == api.ByPolicy:
		return errors.New("it needs an approval, and nobody is there to give one; the user can add the host to sandbox.allowed_hosts")
	case answer.Decision != api.Allow:
		return errors.New(strings.TrimSpace("the user denied it. " + answer.Reason))
	}
	return nil
}
