package run

import (
	"fmt"
	"io"
	"slices"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
)

// Records prints the JSON records that programs written for Claude Code expect. It is the
// format json, which prints only results, or with Stream the format stream-json. It can print
// several turns, one after the other. Each record is one Write.
type Records struct {
	Out    io.Writer
	Stream bool
	RecordOptions
	// Amend, if set, may change a record before it is printed.
	Amend func(Record)

	sessionID, model string
	// turnStarted keeps a turn that is resumed after a crash from making a second init record.
	turnStarted bool
	// pendingInit is the init record while it waits for the tools and servers of
	// turn.equipped. If another record comes first, it is printed as it is.
	pendingInit Record
	// hiddenCalls are the ids of the calls that the model did not make.
	hiddenCalls []string
	// reply is the reply that is being streamed, or nil.
	reply *partialReply
	// stopReason is that of the turn's last reply.
	stopReason string
	// bills has all that was spent so far, by model.
	bills map[string]api.Bill
	// runningTasks are the ids of the tasks that have started and not ended.
	runningTasks []string
	// openRequests are the ids of the approvals and questions that wait.
	openRequests []string
	// state is what the last session_state_changed has said.
	state string
}

// RecordOptions choose the records and blocks that are not always printed.
type RecordOptions struct {
	// Partial adds stream_event, and Hooks adds hook_started and hook_response.
	Partial, Hooks bool
	// SubagentText adds the text and thinking of subagents to their calls and results.
	SubagentText bool
	// OmitThinking empties the blocks of thinking.
	OmitThinking bool
	// States adds session_state_changed. With HostOnly, the Agent SDK keeps those from its program.
	States, HostOnly bool
}

// Event implements Format.
func (f *Records) Event(session api.Session, e api.Event) {
	if e.Seq == 0 && f.pendingInit == nil && !f.Partial {
		return // This spares the decoding of every delta.
	}
	f.sessionID = session.ID
	payload, _ := e.Payload() // An event that does not decode is not shown.
	switch p := payload.(type) {
	case api.TurnStarted:
		f.model = p.Model
		if !f.turnStarted && f.Stream {
			f.turnStarted = true
			f.SetState(session.ID, "running")
			f.pendingInit = initRecord(session, p)
		}
	case api.ModelSwitched:
		f.model = p.Model
	case api.TurnEquipped:
		if f.pendingInit != nil {
			addEquipment(f.pendingInit, p)
			f.flushInit()
		}
	case api.MessageDelta:
		if f.Partial && (p.Kind != api.DeltaThinking || !f.OmitThinking) {
			f.openReply().add(p.Kind, p.Text)
		}
	case api.MessageDiscarded:
		f.abandonReply()
	case api.AssistantMessage:
		f.stopReason = p.StopReason
		f.addBill(p.Model, p.Bill)
		f.printReply(e, p)
	case api.UsageAdded:
		f.addBill(p.Model, p.Bill)
	case api.ToolRequested:
		f.hiddenCalls = append(f.hiddenCalls, p.CallID)
	case api.ToolFinished:
		f.printResult(e, p, nil)
	case api.ContextCompacted:
		f.Print(compactionRecord(p))
	case api.TaskUpdated:
		f.printTask(p.Task)
	case api.HookRan:
		if f.Hooks {
			started, response := hookRecords(e, p)
			f.Print(started)
			f.Print(response)
		}
	case api.ApprovalRequested:
		f.noteRequest(p.ApprovalID, true)
	case api.ApprovalResolved:
		f.noteRequest(p.ApprovalID, false)
	case api.QuestionAsked:
		f.noteRequest(p.QuestionID, true)
	case api.QuestionAnswered:
		f.noteRequest(p.QuestionID, false)
	}
}

// SubagentEvent prints an event of the subagent that a call has started.
func (f *Records) SubagentEvent(callID string, e api.Event) {
	payload, _ := e.Payload()
	switch p := payload.(type) {
	case api.AssistantMessage:
		if !f.SubagentText {
			p.Text = ""
			p.Thinking = ""
		}
		if p.Text != "" || p.Thinking != "" || len(p.ToolCalls) > 0 {
			f.Print(assistantRecord(e, p, messageID(e), callID, f.OmitThinking))
		}
	case api.ToolRequested:
		f.hiddenCalls = append(f.hiddenCalls, p.CallID)
	case api.ToolFinished:
		f.printResult(e, p, callID)
	}
}

// End implements Format.
func (f *Records) End(o Outcome, err error) {
	f.Result(o, err)
	f.SetState(o.SessionID, "idle")
}

// Result prints the result of a turn.
func (f *Records) Result(o Outcome, err error) {
	if err != nil {
		o.Error = err.Error()
		switch ExitCodeOf(err) {
		case ExitCancelled:
			o.Status = api.TurnCancelled
		case ExitLimit:
			o.Status = api.TurnLimit
			o.Reason = api.ReasonTimeout
		default:
			o.Status = api.TurnFailed
		}
	}
	f.sessionID = o.SessionID
	f.abandonReply()
	result := resultRecord(o)
	if len(f.bills) > 0 || o.Requests == 0 { // A client that has only waited for the turn does not know the models.
		result["modelUsage"] = modelUsageRecord(f.bills)
	}
	if f.stopReason != "" {
		result["model_stop_reason"] = f.stopReason
	}
	f.flushInit()
	f.write(result)
	f.turnStarted = false
	f.stopReason = ""
	f.hiddenCalls = nil
}

// Spent returns what all the turns so far have used and cost, with their subagents.
func (f *Records) Spent() api.Bill {
	var total api.Bill
	for _, bill := range f.bills {
		total = total.Plus(bill)
	}
	return total
}

// SetState reports that the session is idle, is running, or requires_action, unless that was the last report.
func (f *Records) SetState(sessionID, state string) {
	f.sessionID = sessionID
	if !f.States || state == f.state {
		return
	}
	f.state = state
	change := systemRecord("session_state_changed", Record{"state": state})
	if f.HostOnly {
		change["sdk_host_only"] = true
	}
	f.Print(change)
}

// Print prints a record of the format stream-json, after the init record if that is still pending.
func (f *Records) Print(r Record) {
	if f.Stream {
		f.flushInit()
		f.write(r)
	}
}

func (f *Records) noteRequest(id string, open bool) {
	f.openRequests = slices.DeleteFunc(f.openRequests, func(other string) bool { return other == id })
	if open {
		f.openRequests = append(f.openRequests, id)
		f.SetState(f.sessionID, "requires_action")
	} else if len(f.openRequests) == 0 && f.state == "requires_action" {
		f.SetState(f.sessionID, "running")
	}
}

func (f *Records) addBill(model string, bill api.Bill) {
	if f.bills == nil {
		f.bills = map[string]api.Bill{}
	}
	f.bills[model] = f.bills[model].Plus(bill)
}

func (f *Records) printReply(e api.Event, p api.AssistantMessage) {
	id := messageID(e)
	if f.Partial {
		streamed := p
		if f.OmitThinking {
			streamed.Thinking = ""
		}
		id = f.openReply().id
		f.reply.finish(streamed)
		f.reply = nil
	}
	f.Print(assistantRecord(e, p, id, nil, f.OmitThinking))
}

func (f *Records) openReply() *partialReply {
	if f.reply == nil {
		f.reply = startReply(f.model, func(event Record) {
			f.Print(Record{"type": "stream_event", "parent_tool_use_id": nil, "event": event})
		})
	}
	return f.reply
}

func (f *Records) abandonReply() {
	if f.reply != nil {
		f.reply.abandon()
		f.reply = nil
	}
}

// printResult prints a tool's result. parentCall is a call's id, or nil.
func (f *Records) printResult(e api.Event, p api.ToolFinished, parentCall any) {
	if !slices.Contains(f.hiddenCalls, p.CallID) {
		f.Print(toolResultRecord(e, p, parentCall))
	}
}

func (f *Records) printTask(task api.Task) {
	if slices.Contains(f.runningTasks, task.ID) == task.Running() {
		return
	}
	f.runningTasks = slices.DeleteFunc(f.runningTasks, func(id string) bool { return id == task.ID })
	if task.Running() {
		f.runningTasks = append(f.runningTasks, task.ID)
	}
	f.Print(taskRecord(task))
}

func (f *Records) flushInit() {
	if f.pendingInit != nil {
		f.write(f.pendingInit)
		f.pendingInit = nil
	}
}

func (f *Records) write(r Record) {
	r["session_id"] = f.sessionID
	if r["uuid"] == nil {
		r["uuid"] = uuid.Must(uuid.NewV7())
	}
	if f.Amend != nil {
		f.Amend(r)
	}
	line, _ := api.Encode(r) // Every value was decoded from JSON, so it encodes.
	fmt.Fprintf(f.Out, "%s\n", line)
}
