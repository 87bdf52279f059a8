package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// outcome returns what a response means at the handler's event.
func (h *handler) outcome(resp response, out output, finished api.ToolFinished) (hook.Outcome, error) {
	if resp.blocks {
		return h.objection(resp, out), nil
	}
	ev := h.event
	o := hook.Outcome{Context: out.context, Notice: joinLines(out.systemMessage, missingProgramWarning(resp))}
	if ev.takesPlainText() {
		o.Context = joinLines(out.text, o.Context)
	}
	if ev.name == postToolUse && out.toolOutput != nil {
		finished.Content = cmp.Or(*out.toolOutput, "(no output)")
		o.Finished = &finished
	}
	deniesCall := ev.guardsCalls() && out.permission == api.ActionDeny
	switch {
	case out.halt:
		o.Halt = true
		o.Reason = cmp.Or(out.stopReason, out.reason, out.systemMessage, "The "+h.title()+" ended the turn.")
	case (ev.canBlock && out.block) || deniesCall:
		o.Block = true
		o.Reason = cmp.Or(out.reason, out.systemMessage, h.noReason())
	case ev.name == preSkillCommand && (out.permission == api.ActionAsk || out.input != nil):
		o.Block = true
		o.Reason = cmp.Or(out.reason, h.noReason())
	case (ev.guardsCalls() || h.blocksOnFailure()) && out.unknownDecision != "":
		return hook.Outcome{}, fmt.Errorf("it decided %.40q; a decision is allow, ask or deny", out.unknownDecision)
	case ev.guardsCalls() && ev.name != preSkillCommand:
		o.Permission = out.permission
		o.Reason = out.reason
		o.Input = out.input
	}
	if ev.isStop() && o.Context != "" && !o.Halt {
		// The model sees the context only if the turn goes on.
		o.Block = true
		o.Reason = joinLines(o.Reason, o.Context)
		o.Context = ""
	}
	saysNothing := !ev.takesPlainText() && reflect.ValueOf(o).IsZero()
	mayHideObjection := h.blocksOnFailure() && !o.Block && !o.Halt
	if out.malformed && (saysNothing || mayHideObjection) {
		return o, errors.New("its output starts like JSON but is not valid; print one JSON object")
	}
	return o, nil
}

// objection returns what exit code 2 means. Standard output counts only if standard error gives no reason.
func (h *handler) objection(resp response, out output) hook.Outcome {
	reason := cmp.Or(resp.stderr, out.reason, out.systemMessage, out.text, h.noReason())
	if !h.event.canBlock {
		return hook.Outcome{Notice: reason}
	}
	halts := h.ContinueOnBlock != nil && !bool(*h.ContinueOnBlock) && h.event.hasCall()
	return hook.Outcome{Block: true, Halt: halts, Reason: reason}
}

func (h *handler) noReason() string { return "The " + h.title() + " objected, and gave no reason." }

// interruptedError is the failure of a hook that was kept from giving its answer, as opposed
// to a hook that failed by itself.
type interruptedError struct {
	error
	// closed says that the hook's session or instance has ended.
	closed bool
}

// failureOutcome returns what a failed run means. It returns the error if the hook is simply skipped.
func (h *handler) failureOutcome(resp response, err error) (hook.Outcome, error) {
	if !h.canObject() {
		return hook.Outcome{}, err
	}
	out := parseOutput(resp.stdout)
	objected := out.block || out.halt || out.permission == api.ActionDeny
	if h.event.isGuard() && objected {
		reason := joinLines(cmp.Or(out.reason, out.stopReason), "The "+h.title()+" objected, and then failed: "+err.Error())
		return hook.Outcome{Block: true, Reason: reason}, nil
	}
	if h.blocksOnFailure() || h.isUnansweredGuard(err) {
		return hook.Outcome{Block: true, Reason: "The " + h.title() + " failed, which counts as an objection: " + err.Error()}, nil
	}
	return hook.Outcome{}, err
}

// isUnansweredGuard reports whether the handler is a guard that must block because err kept it from answering.
// "onFailure": "continue" waives that, except for a guard that has been closed.
func (h *handler) isUnansweredGuard(err error) bool {
	if !h.event.isGuard() {
		return false
	}
	interruption, interrupted := errors.AsType[interruptedError](err)
	if interruption.closed {
		return true
	}
	_, panicked := errors.AsType[*rescue.Panic](err)
	return (interrupted || panicked) && h.OnFailure != onFailureContinue
}
