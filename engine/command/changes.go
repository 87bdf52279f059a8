package command

import (
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func changeCommands() []Command {
	const hint = "[dry-run|skip-conflicts|force]"
	return []Command{
		{Name: "diff", ArgumentHint: "[turn] [full]", Description: "Show what the session, or its last turn, has changed", Run: diff},
		{Name: "undo", ArgumentHint: hint, Description: "Take back the last turn and what it changed", Run: undo},
		{Name: "redo", ArgumentHint: hint, Description: "Take back the last undo", Run: redo},
	}
}

func diff(c Context, arguments string) (Result, error) {
	params := api.DiffParams{SessionRef: c.ref(), Stat: true}
	for _, word := range strings.Fields(arguments) {
		switch word {
		case "turn":
			params.TurnID = api.LastTurn
		case "session":
		case "full":
			params.Stat = false
		default:
			return usageError("/diff takes turn, full, or both")
		}
	}
	found, err := call(c, api.SessionDiff, params)
	if err != nil {
		return Result{}, err
	}
	text := render.DiffStat(found.Files)
	for _, problem := range found.Uncovered {
		text += "\nNot covered: " + render.Uncovered(problem)
	}
	text = render.Fenced("", text)
	var patches strings.Builder
	for _, file := range found.Files {
		patches.WriteString(file.Patch)
	}
	if patches.Len() > 0 {
		text += "\n" + render.Fenced("diff", render.Shorten(patches.String(), 256<<10))
	}
	if found.NextCursor != "" {
		text += "\nMore files follow; `luc diff " + c.Session.ID + "` prints them all."
	}
	return Result{Text: text}, nil
}

func undo(c Context, arguments string) (Result, error) {
	return restore("undo", arguments, func(options api.RestoreOptions) (api.Restore, error) {
		return call(c, api.SessionUndo, api.UndoParams{SessionRef: c.ref(), RestoreOptions: options})
	})
}

func redo(c Context, arguments string) (Result, error) {
	return restore("redo", arguments, func(options api.RestoreOptions) (api.Restore, error) {
		return call(c, api.SessionRedo, api.RedoParams{SessionRef: c.ref(), RestoreOptions: options})
	})
}

func restore(name, arguments string, run func(api.RestoreOptions) (api.Restore, error)) (Result, error) {
	var options api.RestoreOptions
	for _, word := range strings.Fields(arguments) {
		switch strings.TrimLeft(word, "-") {
		case "dry-run":
			options.DryRun = true
		case "skip-conflicts":
			options.OnConflict = api.ConflictSkip
		case "force":
			options.OnConflict = api.ConflictForce
		default:
			return usageError("/%s takes dry-run, skip-conflicts or force", name)
		}
	}
	restored, err := run(options)
	if err != nil {
		return Result{}, err
	}
	result := Result{Text: render.Fenced("", render.Shorten(render.Restore(restored, options.DryRun), 64<<10))}
	switch {
	case !restored.Done && !options.DryRun:
		result.Failure = "/" + name + " skip-conflicts leaves those files as they are, and /" + name + " force overwrites them"
	case len(restored.Failed) > 0:
		result.Failure = "not every file could be restored"
	}
	return result, nil
}
