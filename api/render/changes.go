package render

import (
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
)

// countFiles returns a text such as "3 files".
func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

// DiffStat returns a line for each file of a diff, and the totals.
func DiffStat(files []api.FileDiff) string {
	var text strings.Builder
	added, removed := 0, 0
	for _, file := range files {
		name := Line(file.Path, 300)
		if file.OldPath != "" {
			name = Line(file.OldPath, 300) + " → " + name
		}
		size := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Binary {
			size = "binary"
		}
		if file.Withheld != "" {
			size = "not shown: " + Line(file.Withheld, 200)
		}
		fmt.Fprintf(&text, "%-8s  %s  %s\n", Line(string(file.Status), 20), name, size)
		added += file.Added
		removed += file.Removed
	}
	return fmt.Sprintf("%s%s changed, +%d -%d", text.String(), countFiles(len(files)), added, removed)
}

// Uncovered returns what checkpoints do not cover, in a line.
func Uncovered(u api.Uncovered) string {
	if u.Path == "" {
		return Line(u.Why, 500)
	}
	return Line(u.Path, 300) + ": " + Line(u.Why, 500)
}

// Restore says what an undo, a redo or a revert has done or would do, file by file.
func Restore(r api.Restore, dryRun bool) string {
	var text strings.Builder
	blocked := !r.Done && !dryRun
	switch {
	case blocked:
		text.WriteString("Nothing was changed.\n")
	case r.Checkout != "" && dryRun:
		fmt.Fprintf(&text, "This is about the apply, and would restore %s in %s.\n", countFiles(len(r.Files)), Line(r.Checkout, 300))
	case r.Checkout != "":
		fmt.Fprintf(&text, "Restored %s of the apply in %s.\n", countFiles(len(r.Files)), Line(r.Checkout, 300))
	case dryRun:
		fmt.Fprintf(&text, "This would restore %s.\n", countFiles(len(r.Files)))
	default:
		fmt.Fprintf(&text, "Restored %s.\n", countFiles(len(r.Files)))
	}
	verbs := map[api.FileStatus]string{api.FileAdded: "bring back", api.FileDeleted: "remove", api.FileModified: "put back"}
	for _, file := range r.Files {
		verb := verbs[file.Status]
		if file.Merged {
			verb = "merge"
		}
		if !blocked {
			fmt.Fprintf(&text, "  %-10s  %s%s\n", verb, Line(file.Path, 300), authors(file.Authors))
		}
	}
	for _, file := range r.Conflicts {
		fmt.Fprintf(&text, "Conflict: %s: %s%s\n", Line(file.Path, 300), Line(file.Why, 300), authors(file.Authors))
	}
	for _, problem := range r.Failed {
		fmt.Fprintf(&text, "Not restored: %s\n", Uncovered(problem))
	}
	for _, problem := range r.Uncovered {
		fmt.Fprintf(&text, "Not covered: %s\n", Uncovered(problem))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// authors returns, to follow a file's name, the calls that it is charged to.
func authors(all []api.Author) string {
	const most = 3
	if len(all) == 0 {
		return ""
	}
	var names []string
	for _, author := range all[:min(len(all), most)] {
		name := Line(author.What, 60)
		if author.SubagentID != "" {
			name = "a subagent's " + name
		}
		names = append(names, name)
	}
	if len(all) > most {
		names = append(names, fmt.Sprintf("%d more", len(all)-most))
	}
	return "  (" + strings.Join(names, "; ") + ")"
}

// restored returns the line for the end of a restore.
func restored(p api.FilesRestored) string {
	text := "[restored " + countFiles(p.Files)
	for _, problem := range p.Failed[:min(len(p.Failed), 5)] {
		text += "; left " + Uncovered(problem)
	}
	return text + "]"
}
