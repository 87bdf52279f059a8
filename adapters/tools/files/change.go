package files

import (
	"context"
	"fmt"
	"io"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// change is the course that the writing tools share: plan from the current content,
// record, write.
type change struct {
	files *disk.Files
	env   *tool.Env
	path  string
	// plan has no effects. current is nil if there is no file.
	plan func(current []byte, known knowledge) (outcome, error)
	// added is the most bytes that plan can add to a file of a given size.
	added func(size int64) int64
}

type outcome struct {
	content []byte
	report  string
	// known is what the model knows of content.
	known knowledge
}

func (c change) call() tool.Call {
	return tool.Call{Effects: tool.Effects{Writes: []string{c.path}}, Memory: changeMemory(c.path, c.added), Preview: c.preview, Run: c.run}
}

func (c change) options() disk.Options {
	return disk.Options{Umask: c.env.Umask, Roots: []string{c.env.Workspace, c.env.Dir}}
}

func (c change) decide(current []byte) (outcome, error) {
	if current == nil {
		err := c.options().CheckRoots(c.path)
		if err != nil {
			return outcome{}, err
		}
	}
	o, err := c.plan(current, knowledgeOf(c.env.Session.Seen(c.path), current))
	if err != nil || disk.Same(current, o.content) {
		return o, err
	}
	if err := keepsNotebook(c.path, current, o.content); err != nil {
		return o, err
	}
	return o, disk.CheckWrite(c.path, o.content)
}

func (c change) preview() (string, error) {
	current, err := disk.Load(c.path)
	if err != nil {
		return "", err
	}
	o, err := c.decide(current)
	if err != nil {
		return "", err
	}
	return unifiedDiff(c.path, current, o.content), nil
}

func (c change) run(ctx context.Context, _ io.Writer) (tool.Result, error) {
	var before []byte
	var o outcome
	err := c.files.UpdateWith(ctx, c.options(), c.path, func(current []byte) (_ []byte, err error) {
		before = current
		if o, err = c.decide(current); err != nil || disk.Same(current, o.content) {
			return current, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := c.env.Session.SaveFile(c.path, current, o.content); err != nil {
			return nil, fmt.Errorf("%s was left alone: %w", c.path, err)
		}
		return o.content, nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Text: o.report, Diff: unifiedDiff(c.path, before, o.content)}
	if !o.known.stale {
		result.Seen = versionOf(c.path, o.content, o.known.unseen)
	}
	return result, nil
}
