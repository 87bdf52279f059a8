package mode

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Worktrees makes and removes a session's git worktrees.
type Worktrees interface {
	// Enter returns the session's place in a worktree, which it makes if need be.
	Enter(ctx context.Context, s api.Session, name string) (api.SessionUpdated, error)
	// Leave removes a worktree if nothing would be lost, and says what became of it.
	Leave(ctx context.Context, w api.Worktree) (string, error)
}

// EnterWorktree returns the tool of that name.
func EnterWorktree(t *session.Turn, trees Worktrees) tool.Tool {
	type input struct {
		Name   string `json:"name,omitempty"`
		Branch string `json:"branch" unlisted:"true"`
	}
	enter := tool.New(api.ToolSpec{
		Name: "EnterWorktree",
		Description: "Moves this session into a git worktree on a new branch from the last commit, " +
			"or back into one of that name. Uncommitted changes stay where they are. Make no other call in the same reply.",
	}, func(_ *tool.Env, in input) (tool.Call, error) {
		if w := t.Now().Worktree; w != nil {
			return tool.Call{}, fmt.Errorf("the session is in the worktree %s already; leave that first", w.Name)
		}
		if in.Name == "" {
			in.Name = in.Branch
		}
		return tool.Call{Effects: tool.Effects{ServedBy: "git"}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			place, err := trees.Enter(ctx, t.Now(), in.Name)
			if err != nil {
				return tool.Result{}, err
			}
			return tool.Result{
				Text: fmt.Sprintf("The session now works in %s, on the branch %s.", place.Cwd, place.Worktree.Branch),
			}, t.Commit(place)
		}}, nil
	})
	enter.Deferred = true
	enter.Audience = tool.MainSession
	return enter
}

// ExitWorktree returns the tool of that name. It needs no approval, since it loses nothing.
func ExitWorktree(t *session.Turn, trees Worktrees) tool.Tool {
	type input struct {
		Action string `json:"action,omitempty" jsonschema:"keep: do not remove it even so"`
	}
	exit := tool.New(api.ToolSpec{
		Name: "ExitWorktree",
		Description: "Moves this session back out of its worktree, which is removed only if it holds no changes or commits. " +
			"Make no other call in the same reply.",
	}, func(_ *tool.Env, in input) (tool.Call, error) {
		s := t.Now()
		switch {
		case s.Worktree == nil:
			return tool.Call{}, errors.New("the session is in no worktree that luc made")
		case s.Tasks > 0:
			return tool.Call{}, errors.New("a job or a subagent may still be using the worktree; wait for it or stop it")
		}
		return tool.Call{Effects: tool.Effects{Moves: true}, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			if err := t.Commit(api.SessionUpdated{Cwd: s.Worktree.FromCwd, Workspace: s.Worktree.From}); err != nil {
				return tool.Result{}, err
			}
			if in.Action == "keep" {
				return tool.Result{
					Text: fmt.Sprintf("The session is back in %s. The worktree is kept at %s.", s.Worktree.FromCwd, s.Worktree.Path),
				}, nil
			}
			outcome, err := trees.Leave(ctx, *s.Worktree)
			return tool.Result{Text: fmt.Sprintf("The session is back in %s. %s", s.Worktree.FromCwd, outcome)}, err
		}}, nil
	})
	exit.Deferred = true
	exit.Audience = tool.MainSession
	return exit
}
