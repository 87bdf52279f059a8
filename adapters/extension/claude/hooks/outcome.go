package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// outcome returns what a reply means at the handler's event.
func (h *handler) outcome(answer reply, out output, finished api.ToolFinished) (hook.Outcome, error) {
	ev := h.event
	unexplained := "The " + h.title() + " objected, and gave no reason."
	if answer.blocks { // standard output then counts only for want of a reason
		reason := cmp.Or(answer.stderr, out.reason, out.systemMessage, out.text, unexplained)
		if !ev.blocks {
			return hook.Outcome{Notice: reason}, nil
		}
		halts := h.ContinueOnBlock != nil && !bool(*h.ContinueOnBlock) && ev.hasCall()
		return hook.Outcome{Block: true, Halt: halts, Reason: reason}, nil
	}
	o := hook.Outcome{Context: out.context, Notice: lines(out.systemMessage, missingProgram(answer))}
	if ev.takesText() {
		o.Context = lines(out.text, o.Context)
	}
	if ev.name == postToolUse && out.toolOutput != nil {
		finished.Content = cmp.Or(*out.toolOutput, "(no output)")
		o.Finished = &finished
	}
	switch {
	case out.halt:
		o.Halt, o.Reason = true, cmp.Or(out.stopReason, out.reason, out.systemMessage, "The "+h.title()+" ended the turn.")
	case ev.blocks && out.block || ev.guards() && out.permission == api.ActionDeny:
		o.Block, o.Reason = true, cmp.Or(out.reason, out.systemMessage, unexplained)
	case ev.name == preSkillCommand && (out.permission == api.ActionAsk || out.input != nil):
		o.Block, o.Reason = true, cmp.Or(out.reason, unexplained)
	case (ev.guards() || h.blocksOnFailure()) && out.unknown != "":
		return hook.Outcome{}, fmt.Errorf("it decided %.40q; a decision is allow, ask or deny", out.unknown)
	case ev.guards() && ev.name != preSkillCommand:
		o.Permission, o.Reason, o.Input = out.permission, out.reason, out.input
	}
	if ev.stops() && o.Context != "" && !o.Halt { // the model hears it only if the turn goes on
		o.Block, o.Reason, o.Context = true, lines(o.Reason, o.Context), ""
	}
	saysNothing := !ev.takesText() && reflect.ValueOf(o).IsZero()
	if out.garbled && (saysNothing || h.blocksOnFailure() && !o.Block && !o.Halt) {
		return o, errors.New("its output starts like JSON but is not valid; print one JSON object")
	}
	return o, nil
}
