package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

func (sp Spawner) outputTool() tool.Tool {
	type input struct {
		taskRef
		Block     bool    `json:"block,omitempty" jsonschema:"First wait for its end"`
		TimeoutMS float64 `json:"timeout,omitempty" jsonschema:"Milliseconds to wait; 30000 by default"`
	}
	spec := api.ToolSpec{Name: "TaskOutput", Description: "Returns the end of a background job's output, or a subagent's report."}
	return tool.New(spec, func(env *tool.Env, in input) (tool.Call, error) {
		if in.TimeoutMS < 0 || in.TimeoutMS > float64(maxWait.Milliseconds()) {
			return tool.Call{}, fmt.Errorf("timeout must be from 1 to %d milliseconds", maxWait.Milliseconds())
		}
		return tool.Call{Effects: tool.Effects{AfterWrites: true}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			wait := time.Duration(cmp.Or(in.TimeoutMS, 30_000) * float64(time.Millisecond))
			if !in.Block {
				wait = 0
			}
			limited, cancel := context.WithTimeout(ctx, wait)
			defer cancel()
			task, err := sp.Turn.Own().Tasks.Await(limited, in.ID)
			if err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
				return tool.Result{}, err
			}
			text, err := sp.Jobs.Output(task, env.OutputLimit*3/4)
			return tool.Result{Text: render.Task(task) + "\n\n" + text}, err
		}}, nil
	})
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
