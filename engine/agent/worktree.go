package agent

import (
	"context"
	"errors"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// checkOutWorktree makes the files of the session's worktree, if it has none. It comes before
// all else in a turn, since extensions start in that folder.
func (s *stepper) checkOutWorktree(ctx context.Context) error {
	own := s.turn.Now().Worktree
	if own == nil {
		return nil
	}
	tree := s.config.Worktree(*own)
	if !tree.NeedsFiles() {
		return nil
	}
	s.turn.Emit(api.TurnPhase{Phase: api.PhaseTool})
	if err := tree.CheckOut(ctx, s.turn); err != nil {
		return err
	}
	now := s.turn.Now()
	if s.config.System.DirectoryID(now.Cwd) == "" { // the folder that it was started in is not committed
		s.turn.Record(api.SessionUpdated{Cwd: own.Path, Workspace: own.Path, Worktree: now.Worktree})
		now = s.turn.Now()
	}
	config, err := s.planned.builder.Resolver.ConfigFor(s.config.Client, now, s.planned.options)
	if err != nil {
		return err
	}
	s.config = config
	s.session = now
	return nil
}

// setUpWorktree returns the intervention that makes a new worktree ready for work.
func (s *stepper) setUpWorktree(pipeline loop.Pipeline) loop.Intervention {
	pipeline.Checkpoints = checkpoint.Workspace{} // what the command changes is not the session's work
	pipeline = s.withShell(pipeline)
	return func(ctx context.Context, t *session.Turn) error {
		own := t.Now().Worktree
		if own == nil || own.Stage != api.StageCheckedOut {
			return nil
		}
		tree := s.config.Worktree(*own)
		if t.Mode() == api.ModePlan && tree.Setup != "" { // it waits for a mode in which commands may write
			return nil
		}
		pipeline := pipeline.Preapproved(session.BySetup)
		pipeline.Env.Environ = tool.Setenv(pipeline.Env.Environ, "LUC_CHECKOUT", own.From)
		return tree.SetUp(ctx, t, func(command string) (api.ToolFinished, error) {
			return pipeline.Shell(ctx, t, session.BySetup, command)
		})
	}
}

// countChanges is the intervention that keeps the size of a session's changes up to date.
func (s *stepper) countChanges(ctx context.Context, t *session.Turn) error {
	if s.session.Subagent == nil {
		_ = s.current.Pipeline.Checkpoints.Count(ctx, t.Own()) // the turn's end tries again
	}
	return nil
}

// countChanges records the size of the session's changes as a turn ends. Nobody is kept waiting
// long for that: the next count goes on from where this one has stopped.
func (t *plannedTurn) countChanges(turn *session.Turn, err error) {
	const longest = 2 * time.Second
	end, _ := errors.AsType[*session.End](err)
	if turn.Session.Subagent != nil || end != nil && end.Reason == api.ReasonStopped || !turn.Own().Changes.Uncounted() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), longest)
	defer cancel()
	files := t.config.Checkpoints()
	files.Root = turn.Now().Workspace // the turn may have moved, and a count reads no file there
	_ = files.Count(ctx, turn.Own())
}
