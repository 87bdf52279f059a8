package task_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luc-harness/luc/api"
	et "github.com/luc-harness/luc/engine/internal/enginetest"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

// lead runs a turn in which the model makes some calls, one after another. Its subagents
// run subagents. It returns the calls' results.
func lead(w *et.World, subagents session.Caller, calls ...string) []api.ToolFinished {
	var answers []et.Answer
	for _, call := range calls {
		answers = append(answers, et.Calls(call))
	}
	withSpawner := func(turn *session.Turn, step *loop.Step) {
		spawner := task.Spawner{
			Jobs:     &task.Jobs{Sessions: w.Registry, Blobs: w.Blobs},
			Turn:     turn,
			Caller:   subagents,
			Options:  func() api.TurnOptions { return api.TurnOptions{} },
			MaxDepth: 1,
			Types:    task.BuiltInTypes(),
			Model:    func(string) string { return "" },
		}
		step.Pipeline.Tools = new(tool.Set).With(spawner.Tools()...)
		step.Interventions = []loop.Intervention{loop.ReadMail}
	}
	w.Run(w.Loop(et.Script(answers...), withSpawner), "go")
	return et.Stored[api.ToolFinished](w)
}

func inWorld(t *testing.T, test func(*testing.T, *et.World)) {
	synctest.Test(t, func(t *testing.T) { test(t, et.NewWorld(t)) })
}

// reportsItsMode is a subagent that takes a minute of the bubble's time.
func reportsItsMode(_ context.Context, turn *session.Turn) error {
	time.Sleep(time.Minute)
	turn.SetResult("mode "+string(turn.Mode()), nil)
	return nil
}

func TestASubagentReportsToItsCallAndKeepsToItsType(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		results := lead(w, et.Runs(reportsItsMode),
			`Agent {"prompt":"a"}`, `Agent {"prompt":"b","subagent_type":"explore"}`, `Agent {"prompt":"c","subagent_type":"none"}`)
		et.Has(t, results[0].Content, "mode auto")
		et.Has(t, results[1].Content, "mode plan")
		et.Has(t, results[2].Content, "the types are general-purpose, Explore, Plan")
	})
}

func TestABackgroundSubagentFollowsItsParentsModeAndWakesIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		lead(w, et.Runs(reportsItsMode), `Agent {"prompt":"a","run_in_background":true}`)
		et.Must(t, w.Update(api.SessionUpdated{PermissionMode: api.ModePlan}))
		_, err := w.Tasks.Await(t.Context(), "agent-1")
		et.Must(t, err)
		et.Has(t, w.Messages()[1], "has ended: completed.\n\nmode plan")
		et.Equal(t, "turns", len(et.Stored[api.TurnEnded](w)), 2)
	})
}

func TestSleepEndsEarlyForAReport(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		began := time.Now()
		results := lead(w, et.Runs(reportsItsMode), `Agent {"prompt":"a","run_in_background":true}`, `Sleep {"seconds":600}`)
		et.Equal(t, "the sleep", []any{results[1].Content, time.Since(began)}, []any{"Woken early by a message.", time.Minute})
	})
}

func TestDeletingATeamStopsItsMembersAndFreesTheirNames(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		member := `Agent {"prompt":"a","name":"tester"}`
		results := lead(w, et.Hangs(), `TeamCreate {"name":"crew"}`, member, member, `TeamDelete {}`, member)
		et.Has(t, results[2].Content, "tester is the name of agent-2")
		et.Equal(t, "after the team's end", results[4].Status, api.ToolOK)
		first, err := w.Tasks.Get("agent-2")
		et.Must(t, err)
		et.Equal(t, "the first member", first.Status, api.TaskStopped)
	})
}

func TestTheTaskListRefusesWhatMakesNoSense(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		results := lead(w, nil,
			`TaskCreate {"subject":"write tests"}`,
			`TaskUpdate {"task_id":"task-1","status":"in_progress","note":"half"}`,
			`TaskUpdate {"task_id":"task-1","progress":101}`,
			`TaskStop {"task_id":"task-1"}`,
			`TaskGet {"task_id":"task-1"}`,
			`TaskList {"status":"completed"}`,
		)
		et.Has(t, results[1].Content, "running")
		et.Has(t, results[2].Content, "from 0 to 100")
		et.Has(t, results[3].Content, "nothing to stop")
		et.Has(t, results[4].Content, "write tests\n\nhalf")
		et.Equal(t, "the filtered list", results[5].Content, "There are no tasks.")
	})
}

func TestStoppingTheJobsOfATurnLeavesTheOthers(t *testing.T) {
	inWorld(t, func(t *testing.T, w *et.World) {
		jobs := &task.Jobs{Sessions: w.Registry, Blobs: w.Blobs}
		startsAJob := func(endsIt bool) et.Runs {
			return func(_ context.Context, turn *session.Turn) error {
				turn.Inbox.DeliverMail()
				_, err := jobs.For(turn).Adopt(tool.Job{Script: &tool.Script{Text: "serve"}, Wait: func(ctx context.Context) tool.JobEnd {
					<-ctx.Done()
					return tool.JobEnd{How: "Stopped", Stopped: true}
				}}, false)
				if endsIt {
					jobs.For(turn).End(true)
				}
				return err
			}
		}
		w.Run(startsAJob(false), "one")
		w.Run(startsAJob(true), "two")
		tasks, err := w.Tasks.List()
		et.Must(t, err)
		et.Equal(t, "statuses", []api.TaskStatus{tasks[0].Status, tasks[1].Status}, []api.TaskStatus{api.TaskRunning, api.TaskStopped})
		jobs.StopJobs(w.ID)
	})
}
