package session

import (
	"context"

	"github.com/luc-harness/luc/api"
)

// claim is the part of an open or queued turn that lives only in memory: its plan,
// which holds a client's environment. After a restart a turn has no claim, and waits
// for a client to supply one.
type claim struct {
	plan Plan
	// disown, if set, stops the owner's end from cancelling the turn.
	disown func() bool
}

// claims holds those of one session. Its methods need the recorder's lock held.
type claims struct {
	recorder *recorder
	cancel   func(turnID, why string) (string, error)
	byTurn   map[string]claim
}

func (c *claims) has(turnID string) bool { return c.plan(turnID).Run != nil }

func (c *claims) plan(turnID string) Plan { return c.byTurn[turnID].plan }

func (c *claims) set(turnID string, plan Plan) {
	c.byTurn[turnID] = claim{plan: plan, disown: c.byTurn[turnID].disown}
}

func (c *claims) drop(turnID string) {
	if disown := c.byTurn[turnID].disown; disown != nil {
		disown()
	}
	delete(c.byTurn, turnID)
}

// setOwner has the turn cancelled when owner is done. A turn has at most one owner.
func (c *claims) setOwner(turnID string, owner context.Context) {
	if owner == nil {
		return
	}
	claim := c.byTurn[turnID]
	if claim.disown != nil {
		claim.disown()
	}
	claim.disown = context.AfterFunc(owner, func() {
		_, _ = c.cancel(turnID, "its client went away") // fails only if the turn cannot go on anyway
	})
	c.byTurn[turnID] = claim
}

// lend gives a turn the caller's environment, if that has the turn's provider.
func (c *claims) lend(turnID string, route api.Route, options api.TurnOptions, p *planner) {
	if plan, err := p.planOn(route, c.recorder.state, turnID, options); err == nil {
		c.set(turnID, plan)
	}
}

// lendToQueue passes over the prompts that have an owner, since only that may run them.
func (c *claims) lendToQueue(p *planner) {
	for _, in := range c.recorder.state.queue {
		if !in.CancelOnDisconnect && !c.has(in.InputID) {
			c.lend(in.InputID, in.Route, in.Options, p)
		}
	}
}

// lendToOpenTurn is for a turn that a restart left waiting; one that runs has a claim.
// It starts nothing: the turn goes on when its approval is answered.
func (c *claims) lendToOpenTurn(p *planner) {
	if open := c.recorder.state.turn; open != nil && !c.has(open.id) {
		c.lend(open.id, open.started.Route, open.started.Options, p)
	}
}

// reclaimQueued gives a queued prompt back to the client that sent it.
func (c *claims) reclaimQueued(req Request, p *planner) {
	for _, in := range c.recorder.state.queue {
		if in.IdempotencyKey == req.Key {
			c.lend(in.InputID, in.Route, in.Options, p)
			c.setOwner(in.InputID, req.Owner)
		}
	}
}
