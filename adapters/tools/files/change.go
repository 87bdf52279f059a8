package files

import (
	"context"
	"io"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// change is the procedure that every writing tool follows: plan the new content from the
// current content, record both in the session, and write the file.
type change struct {
	files *disk.Files
	env   *tool.Env
	path  string
	// plan works out the new content and has no effects. current is nil if there is no file.
	plan func(current []byte, known seenState) (proposal, error)
	// maxGrowth returns the most bytes that plan can add to a file of the given size.
	maxGrowth func(size int64) int64
}

// proposal is the result of planning a change.
type proposal struct {
	content []byte
	// report tells the model what was done.
	report string
	// known is what the model will know of content.
	known seenState
}

func (c change) call() tool.Call {
	return tool.Call{
		Effects: tool.Effects{Writes: []string{c.path}},
		Memory:  changeMemory(c.path, c.maxGrowth),
		Preview: c.preview,
		Run:     c.run,
	}
}

func (c change) options() disk.Options {
	return disk.Options{Umask: c.env.Umask, Roots: []string{c.env.Workspace, c.env.Dir}}
}

// propose plans the change, and checks that the result may be written.
func (c change) propose(current []byte) (proposal, error) {
	if current == nil {
		if err := c.options().CheckRoots(c.path); err != nil {
			return proposal{}, err
		}
	}
	next, err := c.plan(current, seenStateOf(c.env.Session.Seen(c.path), current))
	if err != nil || disk.Same(current, next.content) {
		return next, err
	}
	if err := checkStillNotebook(c.path, current, next.content); err != nil {
		return next, err
	}
	return next, disk.CheckWrite(c.path, next.content)
}

func (c change) preview() (string, error) {
	current, err := disk.Load(c.path)
	if err != nil {
		return "", err
	}
	next, err := c.propose(current)
	if err != nil {
		return "", err
	}
	return unifiedDiff(c.path, current, next.content), nil
}

func (c change) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	var before []byte
	var next proposal
	err := c.files.UpdateWith(ctx, c.options(), c.path, func(current []byte) ([]byte, error) {
		before = current
		var err error
		next, err = c.propose(current)
		if err != nil || disk.Same(current, next.content) {
			return current, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := c.env.Session.CheckOverwrite(c.path, current, next.content); err != nil {
			return nil, err
		}
		return next.content, nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Text: next.report, Diff: unifiedDiff(c.path, before, next.content)}
	if !next.known.stale {
		result.Seen = seenVersion(c.path, next.content, next.known.unseen)
	}
	return result, nil
}
