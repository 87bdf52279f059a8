package session_test

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luc-harness/luc/api"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

func inWorld(t *testing.T, test func(*testing.T, *et.World)) {
	synctest.Test(t, func(t *testing.T) { test(t, et.NewWorld(t)) })
}

func prompt(text string, whenBusy api.WhenBusy) session.Prompt {
	return session.Prompt{Input: api.Input{Text: text}, WhenBusy: whenBusy}
}

// asksApproval makes one call, asks for its approval, and ends with the decision as its text.
func asksApproval(ctx context.Context, turn *session.Turn) error {
	if len(turn.Calls.Open()) == 0 {
		turn.Record(turn.Calls.MessageFor(et.Calls("Bash {}").Reply))
	}
	call := turn.Calls.Open()[0]
	request := cmp.Or(turn.Calls.StoredApproval(call.CallID), &api.ApprovalRequested{CallID: call.CallID, Tool: call.Tool, Input: call.Input})
	answer, err := turn.Calls.Approve(ctx, *request, func() string { return "" })
	turn.SetResult(string(answer.Decision), nil)
	return err
}

func TestQueuedPromptsRunInOrderAndACancelledOneNever(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		first := w.Start(et.Hangs(), "first")
		dropped := w.Start(et.Completes(), "dropped")
		w.Start(et.Completes(), "second")
		last := w.Start(et.Completes(), "third")
		_, err := w.Turns.Start(session.Request{Caller: et.Completes()}, prompt("rejected", api.BusyReject))
		et.Equal(t, "a rejected prompt", api.CodeOf(err), api.CodeBusy)
		for _, turnID := range []string{dropped, first} {
			_, err := w.Turns.Cancel(turnID, "no")
			et.Must(t, err)
		}
		et.Equal(t, "the last turn", w.End(et.Completes(), last).Status, api.TurnCompleted)
		et.Equal(t, "the dropped turn", w.End(et.Completes(), dropped).Status, api.TurnCancelled)
		et.Equal(t, "messages", w.Messages(), []string{"first", "second", "third"})
	})
}

func TestARepeatedRequestGetsTheSameTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		request := session.Request{Caller: et.Completes(), Key: "key"}
		first := w.Send(request, prompt("once", ""))
		et.Equal(t, "the repeat", w.Send(request, prompt("once", "")), first)
		after := w.AfterCrash()
		et.Equal(t, "the repeat after a crash", after.Send(request, prompt("once", "")), first)
		et.Equal(t, "messages", after.Messages(), []string{"once"})
	})
}

func TestSteeringAfterTheSealGetsATurnOfItsOwn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		next := make(chan struct{})
		running := w.Start(et.Runs(func(_ context.Context, turn *session.Turn) error {
			<-next
			et.Equal(t, "sealed while steering waits", turn.Inbox.Seal(), false)
			steering := turn.Inbox.NextSteering()
			turn.Inbox.DeliverSteering(steering.InputID, steering.Message())
			et.Equal(t, "sealed", turn.Inbox.Seal(), true)
			<-next
			return nil
		}), "start")
		request := session.Request{Caller: et.Completes()}
		et.Equal(t, "the turn of early steering", w.Send(request, prompt("early", api.BusySteer)), running)
		next <- struct{}{}
		synctest.Wait()
		late := w.Send(request, prompt("late", api.BusySteer))
		next <- struct{}{}
		w.End(et.Completes(), late)
		et.Equal(t, "turns", len(et.Stored[api.TurnStarted](w)), 2)
		et.Equal(t, "messages", w.Messages(), []string{"start", "early", "late"})
	})
}

func TestNoClientSeesAnEventBeforeItIsOnDisk(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		release := w.Log.Hold()
		acknowledged := false
		go func() { acknowledged = w.Record(api.Note{Text: "news"}) == nil }()
		synctest.Wait()
		et.Equal(t, "before the commit", []any{acknowledged, w.Summary().LastSeq}, []any{false, uint64(1)})
		release()
		synctest.Wait()
		et.Equal(t, "after it", []any{acknowledged, w.Summary().LastSeq}, []any{true, uint64(2)})
	})
}

func TestAnApprovalOutlastsACrashAndTakesOneAnswer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		caller := et.Runs(asksApproval)
		turnID := w.Start(caller, "go")
		after := w.AfterCrash()
		answer := api.ApprovalAnswerParams{ApprovalID: after.Registry.Pending().Approvals[0].ApprovalID, Decision: api.Allow}
		_, err := after.Approvals.Decide(caller, answer)
		et.Must(t, err)
		answer.Decision = api.Deny
		_, err = after.Approvals.Decide(caller, answer)
		et.Equal(t, "the second answer", api.CodeOf(err), api.CodeAlreadyAnswered)
		et.Equal(t, "what the turn heard", after.End(caller, turnID).Text, "allow")
		et.Equal(t, "requests", len(et.Stored[api.ApprovalRequested](after)), 1)
	})
}

func TestAPromptWhoseOwnerStaysAwayAfterACrashIsCancelled(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		running := w.Start(et.Hangs(), "first")
		queued := w.Send(session.Request{Caller: et.Completes(), Owner: t.Context()}, prompt("owned", ""))
		after := w.AfterCrash()
		et.Equal(t, "the running turn", after.End(et.Completes(), running).Reason, api.ReasonCrash)
		et.Has(t, after.End(et.Completes(), queued).Error, "did not come back")
		et.Equal(t, "messages", after.Messages(), []string{"first"})
	})
}

func TestAFailedCommitFailsOneTurnAndTheQueueGoesOn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		write := make(chan struct{})
		failing := w.Start(et.Runs(func(ctx context.Context, turn *session.Turn) error {
			<-write
			turn.Record(api.Note{Text: "lost"})
			return et.Hangs()(ctx, turn)
		}), "first")
		queued := w.Start(et.Completes(), "second")
		w.Log.Fail(errors.New("the disk is full"))
		close(write)
		synctest.Wait()
		et.Has(t, w.End(et.Completes(), failing).Error, "the disk is full")
		w.Log.Fail(nil)
		time.Sleep(time.Minute) // in the bubble's own time
		et.Equal(t, "the queued turn", w.End(et.Completes(), queued).Status, api.TurnCompleted)
		et.Equal(t, "the stored end", et.Stored[api.TurnEnded](w)[0].Reason, api.ReasonStore)
		et.Equal(t, "notes", len(et.Stored[api.Note](w)), 0)
	})
}

func TestWorkThatDoesNotStopIsGivenUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		unstick := make(chan struct{})
		turnID := w.Start(et.Runs(func(ctx context.Context, turn *session.Turn) error {
			return turn.Await(ctx, func() error {
				<-unstick
				turn.Record(api.UserMessage{Text: "too late"})
				return nil
			})
		}), "go")
		_, err := w.Turns.Cancel("", "stop")
		et.Must(t, err)
		et.Equal(t, "the end", w.End(et.Completes(), turnID).Status, api.TurnCancelled)
		close(unstick)
		et.Equal(t, "messages", w.Messages(), []string{"go"})
	})
}

func TestMailWakesASessionOnlySoOftenInARow(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		w.Run(et.Completes(), "go")
		woken := 0
		for range 120 {
			soon, err := w.Mailbox.Post("agent-1", "news", nil)
			et.Must(t, err)
			synctest.Wait()
			if soon {
				woken++
			}
		}
		et.Equal(t, "wakes promised", woken, 100)
		et.Equal(t, "turns", len(et.Stored[api.TurnStarted](w)), 101)
	})
}

func TestASubagentThatACrashKeptFromBeingMadeIsNotNamed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		_, err := w.Tasks.Add(api.Task{Kind: api.TaskAgent, Status: api.TaskRunning, Name: "helper", SubagentID: "never-made"})
		et.Must(t, err)
		task, err := w.AfterCrash().Tasks.Get("agent-1")
		et.Must(t, err)
		et.Equal(t, "the task", []any{task.Status, task.SubagentID, task.Name}, []any{api.TaskInterrupted, "", ""})
	})
}

func TestASecretNeverReachesTheLog(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		w.Conceal(tool.NewSecrets("fake-secret-0123456789"))
		w.Run(et.Completes(), "use fake-secret-0123456789")
		et.Equal(t, "messages", w.Messages(), []string{"use " + tool.Redacted})
	})
}

func TestAnObserverThatPanicsFailsOneTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		w.Observe = func(_ api.Event, p api.Payload) {
			if _, isNote := p.(api.Note); isNote {
				panic("an extension is broken")
			}
		}
		failed := w.Run(et.Runs(func(ctx context.Context, turn *session.Turn) error {
			turn.Record(api.Note{Text: "news"})
			return et.Hangs()(ctx, turn)
		}), "go")
		et.Equal(t, "the observed turn", []any{failed.Status, failed.Reason}, []any{api.TurnFailed, api.ReasonInternal})
		et.Equal(t, "the next turn", w.Run(et.Completes(), "go").Status, api.TurnCompleted)
	})
}
