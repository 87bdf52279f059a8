package methods

import (
	"context"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/worktree"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/session"
	engine "github.com/luc-harness/luc/engine/worktree"
	"github.com/luc-harness/luc/store"
)

// Worktrees applies and discards the worktrees of sessions, and removes those that hold nothing.
type Worktrees struct {
	Registry *session.Registry
	Store    *store.Store
	Resolver *resolve.Resolver
	Turns    *Turns
	Closer   *Closer
}

// Route implements Group.
func (h *Worktrees) Route(r Routes) {
	Handle(r, api.SessionApply, h.apply)
	Handle(r, api.SessionDiscard, h.discard)
}

func worktreeOf(s api.Session) (api.Worktree, error) {
	if s.Worktree == nil {
		return api.Worktree{}, api.Errorf(api.CodeInvalidParams,
			"the session %s has no worktree: it works in %s itself. `luc undo` takes its changes back", render.Name(s), s.Workspace)
	}
	return *s.Worktree, nil
}

func (h *Worktrees) apply(call Call, p api.ApplyParams) (api.Applied, error) {
	switch {
	case p.Resolve && p.OnConflict != "":
		return api.Applied{}, api.Errorf(api.CodeInvalidParams, "a conflict is resolved, skipped or forced; choose one")
	case p.Message != "" && !p.Commit:
		return api.Applied{}, api.Errorf(api.CodeInvalidParams, "a message is for a commit; ask for that too")
	}
	if err := call.Yield(); err != nil {
		return api.Applied{}, err
	}
	return withResolved(h.Resolver, call, p.SessionRef, func(resolved *resolve.Resolved, s *session.Session) (api.Applied, error) {
		tree, err := worktreeOf(resolved.Session)
		if err != nil {
			return api.Applied{}, err
		}
		applied, prompt, err := resolved.Worktree(tree).Apply(call.Context, s, p)
		if err == nil && prompt != "" {
			applied.TurnID, err = h.Turns.send(call, s, api.StartParams{Prompt: prompt})
		}
		return applied, err
	})
}

func (h *Worktrees) discard(call Call, p api.DiscardParams) (api.Discarded, error) {
	if err := call.Yield(); err != nil {
		return api.Discarded{}, err
	}
	return withResolved(h.Resolver, call, p.SessionRef, func(resolved *resolve.Resolved, s *session.Session) (api.Discarded, error) {
		if _, err := worktreeOf(resolved.Session); err != nil {
			return api.Discarded{}, err
		}
		if err := h.Closer.Close(s); err != nil {
			return api.Discarded{}, err
		}
		tree, err := worktreeOf(s.Summary()) // the turn may have moved on until it was stopped
		if err != nil {
			return api.Discarded{}, err
		}
		if other := h.Registry.WorkingIn(tree.Path, s.ID); other != "" && !tree.Discarded() {
			return api.Discarded{}, api.Errorf(api.CodeBusy, "the session %s is using the worktree too; close it first", other)
		}
		if tree.Discarded() { // its place may be another's by now
			return resolved.Worktree(tree).Discard(call.Context, s, p.Force)
		}
		err = h.forForks(call, s, tree.Path, func(own engine.Worktree, fork *session.Session) error {
			return own.Save(call.Context, fork, p.Force)
		})
		if err != nil {
			return api.Discarded{}, err
		}
		discarded, err := resolved.Worktree(tree).Discard(call.Context, s, p.Force)
		if err != nil {
			return api.Discarded{}, err
		}
		return discarded, h.forForks(call, s, tree.Path, func(own engine.Worktree, fork *session.Session) error {
			return own.Finish(call.Context, fork)
		})
	})
}

// forForks calls fn with each other session that has a session's worktree as its own.
func (h *Worktrees) forForks(call Call, s *session.Session, path string, fn func(engine.Worktree, *session.Session) error) error {
	others, err := h.Store.InWorktree(path)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.ID == s.ID || other.Subagent != nil || other.Worktree.Stage == api.StageDiscarded {
			continue
		}
		err := h.Registry.With(other.ID, func(fork *session.Session) error {
			resolved, err := ResolveForFiles(h.Resolver, call.Client, fork)
			if err != nil || resolved.Session.Worktree == nil {
				return err
			}
			return fn(resolved.Worktree(*resolved.Session.Worktree), fork)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// removeIfEmpty removes a worktree if nothing would be lost. Otherwise it says why that is kept.
func (h *Worktrees) removeIfEmpty(ctx context.Context, client session.ClientEnv, tree api.Worktree) (kept string) {
	resolved, err := h.Resolver.ResolveQuickly(client, api.Session{Cwd: tree.From, Workspace: tree.From}, api.TurnOptions{})
	if err == nil {
		kept, err = resolved.RemoveIfEmpty(ctx, tree)
	}
	if err != nil {
		return fmt.Sprintf("The worktree %s is kept: %v.", tree.Path, err)
	}
	return kept
}

// collect removes the worktrees that hold nothing, and says what the others hold.
func (h *Worktrees) collect(call Call) (removed int, kept string) {
	root := h.Resolver.WorktreesDir()
	var lines []string
	if err := worktree.Sweep(root); err != nil {
		lines = append(lines, fmt.Sprintf("Some remains of removed worktrees could not be deleted: %v.", err))
	}
	for _, tree := range worktree.List(root) {
		users, _ := h.Store.InWorktree(tree.Path) // one that is at work is found in memory anyway
		line := h.whileIdle(users, func() string { return h.removeIfEmpty(call.Context, call.Client, tree) })
		switch {
		case line == "":
			removed++
		case len(users) > 0:
			lines = append(lines, render.Name(users[0])+": "+line)
		default:
			lines = append(lines, line)
		}
	}
	return removed, strings.Join(lines, "\n")
}

// whileIdle calls fn while none of some sessions can start a turn. If one is busy, it says so instead.
func (h *Worktrees) whileIdle(sessions []api.Session, fn func() string) (line string) {
	if len(sessions) == 0 {
		return fn()
	}
	err := h.Registry.With(sessions[0].ID, func(s *session.Session) error {
		release, err := s.Changes.Hold(session.HoldAll)
		defer release()
		if err == nil {
			line = h.whileIdle(sessions[1:], fn)
		}
		return err
	})
	if err != nil {
		return fmt.Sprintf("The worktree %s is kept, since it is in use.", sessions[0].Workspace)
	}
	return line
}
