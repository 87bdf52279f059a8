package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

// Changes returns the size of a session's changes, or "" if it has made none.
func Changes(c *api.ChangeCount) string {
	if c == nil || c.Files == 0 {
		return ""
	}
	return fmt.Sprintf("%s +%d -%d", countFiles(c.Files), c.Added, c.Removed)
}

// News returns what a person should know of a session: what it waits for, or else its last line.
func News(s api.Session) string {
	switch {
	case s.Waiting != nil:
		return Line(s.Waiting.What, 300)
	case s.State() == api.StatePaused:
		return "a rate limit, until " + clockTime(s.PausedUntil)
	case s.Resumes:
		return "it goes on once a client with its provider connects"
	}
	return Line(s.LastLine, 300)
}

// clockTime leaves out the day of a time that is near.
func clockTime(t time.Time) string {
	if time.Until(t).Abs() < 12*time.Hour {
		return t.Local().Format(time.TimeOnly)
	}
	return t.Local().Format("Mon 2 Jan 15:04")
}

// Applied says what an apply has done or would do, file by file.
func Applied(a api.Applied, dryRun bool) string {
	var text strings.Builder
	blocked := !a.Done && !dryRun
	checkout := Line(a.Checkout, 300)
	switch {
	case blocked:
		fmt.Fprintf(&text, "Nothing was changed in %s.\n", checkout)
	case dryRun:
		fmt.Fprintf(&text, "This would change %s in %s.\n", countFiles(len(a.Files)), checkout)
	default:
		fmt.Fprintf(&text, "Changed %s in %s.\n", countFiles(len(a.Files)), checkout)
	}
	for _, file := range a.Files {
		status := Line(string(file.Status), 20)
		if file.Merged {
			status = "merged"
		}
		if !blocked {
			fmt.Fprintf(&text, "  %-8s  %s\n", status, Line(file.Path, 300))
		}
	}
	for _, file := range a.Conflicts {
		fmt.Fprintf(&text, "Conflict: %s: %s\n", Line(file.Path, 300), Line(file.Why, 300))
	}
	for _, problem := range slices.Concat(a.Failed, a.Uncovered) {
		fmt.Fprintf(&text, "Not applied: %s\n", Uncovered(problem))
	}
	if len(a.Ignored) > 0 {
		fmt.Fprintf(&text, "Left in the worktree, since git ignores them: %s\n", Line(strings.Join(a.Ignored, ", "), 300))
	}
	if a.Commit != "" {
		fmt.Fprintf(&text, "Committed as %s.\n", Line(a.Commit[:min(len(a.Commit), 12)], 20))
	}
	if a.TurnID != "" {
		text.WriteString("The session is resolving the conflicts. Apply again when it is done.\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Discarded says what went with a worktree, and what is saved.
func Discarded(d api.Discarded) string {
	text := "Discarded " + Name(d.Session) + "."
	if d.Files > 0 {
		text += " Its changes to " + countFiles(d.Files) + " are saved with the session."
	}
	if d.Head != "" {
		text += " Its last commit was " + Line(d.Head[:min(len(d.Head), 12)], 20) + "."
	}
	if len(d.Ignored) > 0 {
		text += " These ignored folders went with it: " + Line(strings.Join(d.Ignored, ", "), 300) + "."
	}
	return text
}

// Name returns a session's name, or else its id.
func Name(s api.Session) string {
	if s.Name != "" {
		return Line(s.Name, 200)
	}
	return Line(s.ID, 80)
}

// worktreeNews returns the line for an event in the life of a worktree, or "".
func worktreeNews(p api.Payload) string {
	switch p := p.(type) {
	case api.WorktreeApplied:
		if p.Undo {
			return "[took back the apply: " + countFiles(p.Files) + "]"
		}
		return "[applied " + countFiles(p.Files) + " to the checkout]"
	case api.WorktreeUpdated:
		if p.Stage == api.StageDiscarded {
			return "[the worktree was discarded; the next prompt brings it back]"
		}
	}
	return ""
}
