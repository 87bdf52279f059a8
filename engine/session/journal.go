package session

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/model"
)

// These make the calls that run the command of --verify, and the one that sets a worktree up.
const (
	ByVerify = "--verify"
	BySetup  = "worktree.setup"
)

// progress is what a turn has done besides the model's own calls. A turn that
// resumes it starts with a copy, and so repeats none of it.
type progress struct {
	// origin is the first turn in the chain of resumes, which had the prompt.
	origin string
	// calls and agents are those that commands, hooks and --verify have started
	// since the last reply.
	calls  []asideCall
	agents []string // task ids
	// granted are the rules that its commands and skills have added.
	granted []api.Granted
	// final is the last reply, if it called no tool and nothing has been said since.
	final *api.AssistantMessage
	// reply is the last reply, and replySeq its event.
	reply    api.AssistantMessage
	replySeq uint64
	// answer is the text of the last reply, after that of the replies which it continues
	// because they were cut off at the output limit.
	answer string

	verifyFailures, stopBlocks int
	// denied counts the calls and the connections that were refused.
	denied int
}

// asideCall is a call that is not the model's.
type asideCall struct {
	api.ToolRequested
	started bool
	result  *api.ToolFinished
}

func (p *progress) apply(e api.Event, payload api.Payload) {
	switch payload := payload.(type) {
	case api.AssistantMessage:
		p.calls = nil
		p.agents = nil
		p.final = nil
		if p.reply.StopReason != string(model.StopMaxTokens) || len(p.reply.ToolCalls) > 0 {
			p.answer = ""
		}
		p.answer += payload.Text
		p.reply = payload
		p.replySeq = e.Seq
		if len(payload.ToolCalls) == 0 && payload.StopReason == string(model.StopEnd) {
			p.final = &payload
		}
	case api.UserMessage:
		p.final = nil
	case api.Granted:
		p.granted = append(slices.Clip(p.granted), payload)
	case api.ToolRequested:
		p.calls = append(p.calls, asideCall{ToolRequested: payload})
	case api.ToolStarted:
		if call := p.call(payload.CallID); call != nil {
			call.started = true
		}
	case api.ToolFinished:
		if payload.Status == api.ToolDenied {
			p.denied++
		}
		if call := p.call(payload.CallID); call != nil && call.started {
			call.result = &payload
			if call.By == ByVerify && (payload.Status != api.ToolOK || payload.ExitCode != 0) {
				p.verifyFailures++
			}
		}
	case api.TaskUpdated:
		if payload.Kind == api.TaskAgent && payload.CallID == "" && !slices.Contains(p.agents, payload.ID) {
			p.agents = append(p.agents, payload.ID)
		}
	case api.HookRan:
		atStop := payload.Point == string(hook.Stop) || payload.Point == string(hook.SubagentStop)
		if atStop && payload.Verdict.Block && !payload.Verdict.Halt {
			p.stopBlocks++
		}
	}
}

func (p *progress) call(id string) *asideCall {
	for i := range p.calls {
		if p.calls[i].CallID == id {
			return &p.calls[i]
		}
	}
	return nil
}

func (p *progress) clone() progress {
	clone := *p
	clone.calls = slices.Clone(p.calls)
	clone.agents = slices.Clone(p.agents)
	return clone
}

// progressToResume returns the progress that a turn which resumes this one starts with.
// After anything but an accident, the user asks for a fresh try at ending the turn.
func (t lastTurn) progressToResume() progress {
	p := t.progress.clone()
	if !t.ended.Reason.Accident() {
		p.final = nil
		p.calls = slices.DeleteFunc(p.calls, func(call asideCall) bool { return call.By == ByVerify })
		p.verifyFailures = 0
		p.stopBlocks = 0
	}
	if t.ended.Reason == api.ReasonSetup || t.ended.Status == api.TurnCancelled {
		p.calls = slices.DeleteFunc(p.calls, func(call asideCall) bool { return call.By == BySetup })
	}
	return p
}

// hookKey names one run of a point's hooks.
type hookKey struct{ point, subject string }

// applyHookRuns keeps the runs of hooks that a later turn could come to again. A
// nil verdict is a run that began and has no end. It must see a turn's end while
// the turn is still open.
func (st *state) applyHookRuns(payload api.Payload) {
	switch p := payload.(type) {
	case api.HookStarted:
		st.hookRuns[hookKey{p.Point, p.Subject}] = nil
	case api.HookRan:
		if p.Subject != "" {
			st.hookRuns[hookKey{p.Point, p.Subject}] = &p.Verdict
		}
	case api.TurnEnded:
		if p.Reason == api.ReasonHook && st.turn != nil { // the user has been told, so a resume is their wish to try again
			delete(st.hookRuns, hookKey{string(hook.Input), st.turn.progress.origin})
		}
		if p.Status == api.TurnFailed {
			maps.DeleteFunc(st.hookRuns, func(key hookKey, _ *api.HookVerdict) bool { return key.point != string(hook.Input) })
		}
	case api.AssistantMessage:
		maps.DeleteFunc(st.hookRuns, func(key hookKey, _ *api.HookVerdict) bool {
			return !slices.ContainsFunc(st.queue, func(in api.InputQueued) bool { return in.InputID == key.subject })
		})
	}
}

// Journal tells a turn what was done for it before a crash or a cancel, so that
// nothing with a side effect is done twice.
type Journal struct {
	turn *Turn
	// earlier is the turn's progress as it began to run. What is taken from it is
	// removed. It is guarded by the recorder's lock.
	earlier progress
	// asked counts the subjects that SubjectOf has given out.
	asked map[string]int
}

// current returns what is left of the earlier progress: nothing, once there has been another reply.
func (j *Journal) current() *progress {
	if j.turn.open.progress.replySeq != j.earlier.replySeq {
		j.earlier = progress{}
	}
	return &j.earlier
}

// Origin returns the turn that had the prompt, which this one may resume.
func (j *Journal) Origin() string {
	return read(j.turn, func(*state) string { return j.turn.open.progress.origin })
}

// ReplySeq returns the event of the last reply.
func (j *Journal) ReplySeq() uint64 {
	return read(j.turn, func(*state) uint64 { return j.turn.open.progress.replySeq })
}

// TakeFinalReply returns, once, the reply with which the model had ended the turn
// when an accident cut off what follows it.
func (j *Journal) TakeFinalReply() *api.AssistantMessage {
	return read(j.turn, func(*state) *api.AssistantMessage {
		final := j.current().final
		j.earlier.final = nil
		return final
	})
}

// TakeResult returns, once, the result of an earlier call like this one that had started.
func (j *Journal) TakeResult(request api.ToolRequested) *api.ToolFinished {
	request.Input = j.turn.Own().Secrets().RedactJSON(request.Input) // as the log has it
	return read(j.turn, func(*state) *api.ToolFinished {
		earlier := j.current()
		for i, call := range earlier.calls {
			if call.result != nil && call.By == request.By && call.Tool == request.Tool && bytes.Equal(call.Input, request.Input) {
				earlier.calls = slices.Delete(earlier.calls, i, i+1)
				return call.result
			}
		}
		return nil
	})
}

// HasResultBy reports whether TakeResult has a result left for a call by someone, such as BySetup.
func (j *Journal) HasResultBy(by string) bool {
	return read(j.turn, func(*state) bool {
		return slices.ContainsFunc(j.current().calls, func(call asideCall) bool { return call.By == by && call.result != nil })
	})
}

// SubjectOf names a call that is not the model's, alike in this turn and in one that resumes it.
func (j *Journal) SubjectOf(request api.ToolRequested) string {
	return read(j.turn, func(*state) string {
		p := j.turn.open.progress
		input := j.turn.Own().Secrets().RedactJSON(request.Input)
		subject := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s %d %s %s %s", p.origin, p.replySeq, request.By, request.Tool, input)))
		j.asked[subject]++
		return fmt.Sprint("call ", subject, " ", j.asked[subject])
	})
}

// TakeAgent returns, once, an earlier subagent that a command started for the same task.
func (j *Journal) TakeAgent(like api.Task) *api.Task {
	return read(j.turn, func(st *state) *api.Task {
		earlier := j.current()
		for i, id := range earlier.agents {
			task, found := st.task(id)
			if found && task.AgentType == like.AgentType && task.Description == like.Description {
				earlier.agents = slices.Delete(earlier.agents, i, i+1)
				return &task
			}
		}
		return nil
	})
}

// HookRun reports whether a point's hooks have begun for a subject. The verdict is
// nil if they were cut off.
func (j *Journal) HookRun(point hook.Point, subject string) (verdict *api.HookVerdict, begun bool) {
	verdict = read(j.turn, func(st *state) *api.HookVerdict {
		verdict, begun = st.hookRuns[hookKey{string(point), subject}]
		return verdict
	})
	return verdict, begun
}

// VerifyFailures returns how often the command of --verify has failed or been cut off.
func (j *Journal) VerifyFailures() int {
	return read(j.turn, func(*state) int { return j.turn.open.progress.verifyFailures })
}

// StopBlocks returns how often hooks have refused to let the turn end.
func (j *Journal) StopBlocks() int {
	return read(j.turn, func(*state) int { return j.turn.open.progress.stopBlocks })
}
