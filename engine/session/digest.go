package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// This file derives the fields of the summary that let a listing say how a session stands.

const (
	lineWidth = 200
	// maxCrashes is how often in a row a turn goes on after a crash without getting anywhere.
	// The turn may be what brings the daemon down.
	maxCrashes = 5
)

// applyOutcome must see a turn's end while the turn is still open.
func (st *state) applyOutcome(e api.Event, payload api.Payload) {
	s := &st.summary
	background := s.Origin == api.OriginBackground
	switch p := payload.(type) {
	case api.TurnStarted:
		if p.Immediate {
			return
		}
		s.Resumes = false
		if p.Resumes == "" {
			s.PausedUntil = time.Time{}
			st.crashes = 0
		}
		if background {
			s.LastLine = ""
		}
	case api.TurnPaused:
		s.PausedUntil = p.Until
		st.crashes = 0
	case api.AssistantMessage:
		s.PausedUntil = time.Time{}
		st.crashes = 0
		if background {
			s.LastLine = cmp.Or(lineOfReply(p), s.LastLine)
		}
	case api.ToolRequested:
		if background {
			s.LastLine = render.Line(p.By+": "+render.Subject(p.ToolCall), lineWidth)
		}
	case api.ChangeCount:
		s.Changes = &p
	case api.SessionRewound:
		s.Resumes = false
		s.Verified = nil // of files that may be gone
	case api.TurnEnded:
		if st.turn != nil && st.turn.id == e.TurnID && !st.turn.started.Immediate {
			st.applyEnd(p)
		}
	}
}

func (st *state) applyEnd(ended api.TurnEnded) {
	s := &st.summary
	s.LastTurnStatus = ended.Status
	s.LastTurnDenials = st.turn.progress.denied
	s.LastLine = cmp.Or(lineOfError(ended), firstLine(ended.Text))
	s.Verified = nil
	if st.turn.started.Options.Verify != "" {
		s.Verified = new(ended.Status == api.TurnCompleted)
	}
	if ended.Reason == api.ReasonCrash {
		st.crashes++
	}
	endedWithDaemon := ended.Reason.Accident() || ended.Reason == api.ReasonStopped
	s.Resumes = s.Origin == api.OriginBackground && endedWithDaemon && st.crashes < maxCrashes
	if !s.Resumes {
		s.PausedUntil = time.Time{}
	}
}

func lineOfReply(reply api.AssistantMessage) string {
	line := firstLine(reply.Text)
	if line == "" && len(reply.ToolCalls) > 0 {
		return render.Call(reply.ToolCalls[0])
	}
	return line
}

// lineOfError keeps the end of a command's output, which says more than its start.
func lineOfError(ended api.TurnEnded) string {
	head, output, hasOutput := strings.Cut(strings.TrimSpace(ended.Error), "\n")
	if !hasOutput {
		return render.Line(head, lineWidth)
	}
	lines := strings.Split(render.Suffix(output, 4*lineWidth), "\n")
	return render.Line(head+" "+strings.Join(lines[max(0, len(lines)-2):], " "), lineWidth)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return render.Line(render.Prefix(line, 8*lineWidth), lineWidth)
}

// applySubagentWaits keeps what the subagents wait for, also while this session is idle.
func (st *state) applySubagentWaits(payload api.Payload) {
	answered := func(id string) {
		st.subagentWaits = slices.DeleteFunc(st.subagentWaits, func(w api.Waiting) bool { return w.ID == id })
	}
	switch p := payload.(type) {
	case api.ApprovalRequested:
		if p.SubagentID != "" {
			st.subagentWaits = append(st.subagentWaits, waitingForApproval(p))
		}
	case api.QuestionAsked:
		if p.SubagentID != "" {
			st.subagentWaits = append(st.subagentWaits, waitingForAnswer(p))
		}
	case api.ApprovalResolved:
		answered(p.ApprovalID)
	case api.QuestionAnswered:
		answered(p.QuestionID)
	case api.SessionCopied:
		st.subagentWaits = nil
	case api.TaskUpdated:
		if st.summary.Subagents == 0 { // a crash may have cut off the news of an answer
			st.subagentWaits = nil
		}
	}
}

// sumUp sets the fields that follow from the rest of the state. A pointer stays the same for as
// long as its value does, so that two summaries can be compared with ==.
func (st *state) sumUp() {
	s := &st.summary
	s.Queued = len(st.queue)
	s.NextTurnID = ""
	if len(st.queue) > 0 {
		s.NextTurnID = st.queue[0].InputID
	}
	s.Status = st.turn.status()
	if st.turn != nil && len(st.dialogs)+len(st.connections) > 0 {
		s.Status = api.StatusWaiting
	}
	if waiting := st.firstWait(); waiting == nil || s.Waiting == nil || waiting.ID != s.Waiting.ID {
		s.Waiting = waiting
	}
	s.TurnCostUSD = 0
	if st.turn != nil && s.Origin == api.OriginBackground {
		s.TurnCostUSD = st.turn.tally.Known()
	}
	s.Branch = ""
	if s.Worktree != nil && !s.Worktree.Discarded() {
		s.Branch = s.Worktree.Branch
	}
}

func (st *state) firstWait() *api.Waiting {
	pending := st.pending()
	switch {
	case len(pending.Approvals) > 0:
		return new(waitingForApproval(pending.Approvals[0].ApprovalRequested))
	case len(pending.Questions) > 0:
		return new(waitingForAnswer(pending.Questions[0].QuestionAsked))
	case len(pending.Actions) > 0:
		dialog := pending.Actions[0]
		return &api.Waiting{Kind: api.WaitDialog, ID: dialog.ActionID, What: firstLine(dialog.Action.Title + "\n" + dialog.Action.Body)}
	case len(st.subagentWaits) > 0:
		return new(st.subagentWaits[0])
	}
	return nil
}

func waitingForApproval(request api.ApprovalRequested) api.Waiting {
	what := render.Call(api.ToolCall{Tool: request.Tool, Input: request.Input})
	if request.Host != "" {
		what = "connect to " + request.Host + ", for " + what
	}
	return api.Waiting{Kind: api.WaitApproval, ID: request.ApprovalID, What: what}
}

func waitingForAnswer(asked api.QuestionAsked) api.Waiting {
	waiting := api.Waiting{Kind: api.WaitQuestion, ID: asked.QuestionID}
	if len(asked.Questions) > 0 {
		waiting.What = firstLine(asked.Questions[0].Question)
	}
	return waiting
}

// applyWorktree follows the stage of the session's worktree. It comes after the ledger.
func (st *state) applyWorktree(payload api.Payload) {
	if st.summary.Worktree == nil {
		return
	}
	w := *st.summary.Worktree
	w.Applied = st.ledger.Worktree.Applied
	if updated, isUpdate := payload.(api.WorktreeUpdated); isUpdate {
		w.Stage = updated.Stage
		w.Base = cmp.Or(updated.Base, w.Base)
	}
	if w != *st.summary.Worktree {
		st.summary.Worktree = new(w)
	}
}
