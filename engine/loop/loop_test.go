package loop_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

func inWorld(t *testing.T, test func(*testing.T, *et.World)) {
	synctest.Test(t, func(t *testing.T) { test(t, et.NewWorld(t)) })
}

// takesASecond is a tool that needs a second of the bubble's time.
func takesASecond(name string, effects tool.Effects) tool.Tool {
	return et.Tool(name, effects, func(context.Context) (string, error) {
		time.Sleep(time.Second)
		return name, nil
	})
}

func withHook(k hook.Hook) func(*session.Turn, *loop.Step) {
	return func(_ *session.Turn, step *loop.Step) {
		step.Pipeline.Hooks.List = []hook.Hook{k}
		step.Conclusions = []loop.Intervention{step.Pipeline.Hooks.Stop(hook.Event{Point: hook.Stop}, 2)}
	}
}

func TestACallWaitsOnlyForThoseThatConflictWithIt(t *testing.T) {
	tools := []tool.Tool{
		takesASecond("WriteA", tool.Effects{Writes: []string{"/work/a"}}),
		takesASecond("ReadA", tool.Effects{Reads: []string{"/work/a"}}),
		takesASecond("ReadB", tool.Effects{Reads: []string{"/work/b"}}),
	}
	for calls, want := range map[string]time.Duration{"ReadA ReadA ReadB": time.Second, "WriteA ReadB": time.Second, "WriteA ReadA": 2 * time.Second} {
		inWorld(t, func(t *testing.T, w *et.World) {
			began := time.Now()
			ended := w.Run(w.Loop(et.Script(et.Calls(strings.Fields(calls)...)), nil, tools...), "go")
			et.Equal(t, calls, []any{ended.Text, time.Since(began)}, []any{"done", want})
		})
	}
}

func TestAWriteRunsOnlyOnceItsStartIsOnDisk(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		var release func()
		ran := false
		write := et.Tool("Write", tool.Effects{Writes: []string{"/work/a"}}, func(context.Context) (string, error) {
			ran = true
			return "", nil
		})
		holdTheDisk := func(_ *session.Turn, step *loop.Step) {
			step.Precondition = func(_ context.Context, turn *session.Turn) error {
				if len(turn.Calls.Open()) > 0 {
					err := turn.Commit()
					release = w.Log.Hold()
					return err
				}
				return nil
			}
		}
		w.Start(w.Loop(et.Script(et.Calls("Write")), holdTheDisk, write), "go")
		et.Equal(t, "ran before the commit", ran, false)
		release()
		synctest.Wait()
		et.Equal(t, "ran after it", ran, true)
	})
}

func TestARetryWaitsAsTheProviderAsksAndThenGivesUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		busy := et.Answer{Err: &model.Error{Kind: model.Transient, Message: "busy", RetryAfter: 7 * time.Second}}
		twoRetries := func(_ *session.Turn, step *loop.Step) { step.Model.MaxRetries = 2 }
		began := time.Now()
		ended := w.Run(w.Loop(et.Script(busy, busy), twoRetries), "go")
		et.Equal(t, "after two failures", []any{ended.Text, time.Since(began)}, []any{"done", 14 * time.Second})
		et.Has(t, w.Run(w.Loop(et.Script(busy, busy, busy), twoRetries), "go").Error, "gave up after 2 retries")
	})
}

func TestAGuardThatFailsBlocksItsCall(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		guard := hook.Hook{Name: "guard", Point: hook.Preflight, Closed: true, Run: func(context.Context, hook.Event) (hook.Outcome, error) {
			panic("broken")
		}}
		w.Run(w.Loop(et.Script(et.Calls("Work")), withHook(guard), takesASecond("Work", tool.Effects{})), "go")
		et.Equal(t, "the result", et.Stored[api.ToolFinished](w)[0].Status, api.ToolDenied)
		et.Equal(t, "calls started", len(et.Stored[api.ToolStarted](w)), 0)
	})
}

func TestAStopHookKeepsATurnGoingOnlySoOften(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		provider := et.Script()
		nag := hook.Hook{Name: "nag", Point: hook.Stop, Run: func(context.Context, hook.Event) (hook.Outcome, error) {
			return hook.Outcome{Block: true, Reason: "more"}, nil
		}}
		ended := w.Run(w.Loop(provider, withHook(nag)), "go")
		et.Equal(t, "the end", []any{ended.Status, len(provider.Requests())}, []any{api.TurnLimit, 3})
	})
}

func TestACallThatACrashCutOffIsNotRunAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		runs := 0
		write := et.Tool("Write", tool.Effects{Writes: []string{"/work/a"}}, func(ctx context.Context) (string, error) {
			runs++
			<-ctx.Done()
			return "", ctx.Err()
		})
		w.Start(w.Loop(et.Script(et.Calls("Write")), nil, write), "go")
		after := w.AfterCrash()
		caller := after.Loop(et.Script(), nil, write)
		turnID, err := after.Turns.Resume(session.Request{Caller: caller}, "")
		et.Must(t, err)
		et.Equal(t, "the resumed turn", []any{after.End(caller, turnID).Text, runs}, []any{"done", 1})
		et.Has(t, et.Stored[api.ToolFinished](after)[0].Content, "outcome is unknown")
	})
}

func TestAToolThatPanicsCostsOneTurn(t *testing.T) {
	tools := []tool.Tool{
		et.Tool("Panic", tool.Effects{}, func(context.Context) (string, error) { panic("a bug") }),
		et.Tool("Hang", tool.Effects{}, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}),
	}
	for _, calls := range [][]string{{"Panic"}, {"Hang", "Panic"}} {
		inWorld(t, func(t *testing.T, w *et.World) {
			caller := w.Loop(et.Script(et.Calls(calls...)), nil, tools...)
			et.Has(t, w.Run(caller, "go").Error, "a bug")
			et.Equal(t, "the next turn", w.Run(caller, "go").Status, api.TurnCompleted)
			et.Equal(t, "results", len(et.Stored[api.ToolFinished](w)), len(calls))
			et.Equal(t, "panics reported", w.Panics.Load(), 1)
		})
	}
}
