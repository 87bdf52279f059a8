package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/workspace"
)

// WouldDiscard says whose uncommitted work some commands would throw away, or returns "" if
// they would reach only the session's own.
func (w Workspace) WouldDiscard(ctx context.Context, s api.Session, discards []tool.Discard) string {
	if w.Tracker == nil {
		return ""
	}
	for _, discard := range discards {
		inside := w.partInside(discard.Paths)
		if len(inside) == 0 {
			continue
		}
		files, err := w.Tracker.Uncommitted(ctx, inside)
		if err != nil {
			return fmt.Sprintf("`%s` discards uncommitted work, and luc cannot tell whose: %v", render.Line(discard.Command, 100), err)
		}
		files = slices.DeleteFunc(files, func(file workspace.Uncommitted) bool { return !reaches(discard, file) })
		if len(files) == 0 {
			continue
		}
		own := w.liveSteps(s.Family())
		files = slices.DeleteFunc(files, func(file workspace.Uncommitted) bool { return madeAlone(own[file.Path], file) })
		if len(files) > 0 {
			return fmt.Sprintf("`%s` would discard uncommitted work %s", render.Line(discard.Command, 100), w.whose(s, files))
		}
	}
	return ""
}

// partInside returns the parts of the workspace that some paths cover.
func (w Workspace) partInside(paths []string) (inside []string) {
	for _, path := range paths {
		if tool.Within(path, w.Root) {
			inside = append(inside, path)
		} else if tool.Within(w.Root, path) {
			return []string{w.Root}
		}
	}
	return inside
}

func reaches(discard tool.Discard, file workspace.Uncommitted) bool {
	if file.Untracked {
		return discard.Untracked
	}
	// To bring back a file that someone has removed destroys nothing.
	return discard.Tracked && file.State.Exists() && (!discard.KeepsStaged || !file.Staged)
}

func (w Workspace) liveSteps(sessionID string) map[string][]ledger.Step {
	l, err := session.With(w.Sessions, sessionID, func(s *session.Session) (*ledger.Ledger, error) { return s.Changes.Ledger() })
	if err != nil {
		return nil // none of the work is then known to be that session's
	}
	return ledger.Live(l.Entries, w.Root, 0)
}

// madeAlone reports whether some steps lead from the committed file to the present one, with
// nobody else's change among them.
func madeAlone(steps []ledger.Step, file workspace.Uncommitted) bool {
	state := file.State
	for _, step := range slices.Backward(steps) {
		if step.After != state || step.Shared {
			return false
		}
		state = step.Before
		if !state.Exists() || file.IsCommitted != nil && file.IsCommitted(state.Content) {
			return true
		}
	}
	return false
}

// whose names some files by the session that last changed each. The rest are the user's.
func (w Workspace) whose(asking api.Session, files []workspace.Uncommitted) string {
	const mostSessions = 10
	var parts []string
	others, _ := w.Sessions.List(api.ListParams{Cwd: asking.Home(), Limit: mostSessions}) // without them, all is the user's
	for _, other := range others.Sessions {
		if other.ID == asking.Family() || other.Workspace != w.Root || len(files) == 0 {
			continue
		}
		steps := w.liveSteps(other.ID)
		var theirs []workspace.Uncommitted
		files = slices.DeleteFunc(files, func(file workspace.Uncommitted) bool {
			list := steps[file.Path]
			isTheirs := len(list) > 0 && list[len(list)-1].After == file.State
			if isTheirs {
				theirs = append(theirs, file)
			}
			return isTheirs
		})
		if len(theirs) > 0 {
			parts = append(parts, fmt.Sprintf("of the session %s in %s", render.Line(cmp.Or(other.Name, other.ID), 60), listFiles(theirs)))
		}
	}
	if len(files) > 0 {
		parts = append(parts, "of the user in "+listFiles(files))
	}
	return strings.Join(parts, ", and ")
}

func listFiles(files []workspace.Uncommitted) string {
	const most = 8
	var names []string
	for _, file := range files[:min(len(files), most)] {
		names = append(names, render.Line(file.Path, 100))
	}
	if len(files) > most {
		names = append(names, fmt.Sprintf("and %d more files", len(files)-most))
	}
	return strings.Join(names, ", ")
}
