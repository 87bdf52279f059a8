package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

func (sp Spawner) outputTool() tool.Tool {
	type input struct {
		taskRef
		Block     bool    `json:"block,omitempty" also:"wait" jsonschema:"First wait for its end"`
		TimeoutMS float64 `json:"timeout,omitempty" also:"timeout_ms" jsonschema:"Milliseconds to wait at most, up to 600000; 120000 by default"`
	}
	spec := api.ToolSpec{Name: "TaskOutput", Description: "Returns what a job has printed since you last looked, or a subagent's report."}
	return tool.New(spec, func(env *tool.Env, in input) (tool.Call, error) {
		if in.TimeoutMS < 0 {
			return tool.Call{}, errors.New("timeout is negative; leave it out")
		}
		wait := time.Duration(0)
		if in.Block {
			wait = time.Duration(min(cmp.Or(in.TimeoutMS, 120_000), float64(maxWait.Milliseconds())) * float64(time.Millisecond))
		}
		effects := tool.Effects{AfterWrites: true, AwaitsJob: in.Block && strings.HasPrefix(in.ID, string(api.TaskJob))}
		return tool.Call{Effects: effects, Run: func(ctx context.Context, out io.Writer) (tool.Result, error) {
			limited, cancel := context.WithTimeout(ctx, wait)
			defer cancel()
			task, err := sp.Turn.Own().Tasks.Get(in.ID)
			if err != nil {
				return tool.Result{}, err
			}
			if task.Kind == api.TaskJob {
				text, err := sp.reportOnJob(limited, env, task, out)
				return tool.Result{Text: text}, cmp.Or(ctx.Err(), err)
			}
			task, _ = sp.Turn.Own().Tasks.Await(limited, task.ID) // one that still runs is shown as it stands
			return tool.Result{Text: render.Task(task) + "\n\n" + cmp.Or(task.Result, task.Note)}, ctx.Err()
		}}, nil
	})
}

// reportOnJob waits for a job's end or that of ctx. Then it writes the job's new output to out,
// and returns the words that follow it.
func (sp Spawner) reportOnJob(ctx context.Context, env *tool.Env, task api.Task, out io.Writer) (string, error) {
	watch, err := sp.Jobs.watch(sp.Turn.Own(), task.ID)
	if err != nil {
		return "", err
	}
	stopWaiting, done := sp.Jobs.Foreground.add(sp.Turn.Session.ID, env.CallID)
	defer done()
	select {
	case <-watch.Ended():
	case <-stopWaiting:
	case <-ctx.Done():
	}
	end, err := watch.Report(out)
	watch.Close()
	if end != nil {
		task, _ = sp.Turn.Own().Tasks.Await(context.WithoutCancel(ctx), task.ID) // it is about to be recorded
	}
	return render.Task(task) + ". All of its output is in " + env.Blobs.Path(task.Log), err
}

func (sp Spawner) sleepTool() tool.Tool {
	type input struct {
		Seconds float64 `json:"seconds"`
	}
	return sessionTool("Sleep", "Waits, for at most 600 seconds. A message or the end of a background task wakes you early.",
		func(ctx context.Context, in input) (string, error) {
			if in.Seconds < 0 || in.Seconds > maxWait.Seconds() {
				return "", fmt.Errorf("seconds must be from 0 to %g", maxWait.Seconds())
			}
			limited, cancel := context.WithTimeout(ctx, time.Duration(in.Seconds*float64(time.Second)))
			defer cancel()
			if sp.Turn.Inbox.AwaitAny(limited) == nil {
				return "Woken early by a message.", nil
			}
			if ctx.Err() != nil {
				return "", context.Cause(ctx)
			}
			return fmt.Sprintf("Slept for %g seconds.", in.Seconds), nil
		})
}
