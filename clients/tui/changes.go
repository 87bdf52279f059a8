package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// This file shows which files a call or a turn has changed.

// changeLines lists changed paths, and then what undo does not cover. Each list has at most maxRows rows, unless that is 0.
func changeLines(style *paint.Style, width int, changes api.Changes, maxRows int) []string {
	// A folder that came or went with files is told by those files.
	paths := slices.DeleteFunc(slices.Clone(changes.Changes), isFolder)
	if len(paths) == 0 {
		paths = changes.Changes
	}
	var changed []string
	for _, change := range paths {
		changed = append(changed, pathChangeLine(style, change))
	}
	uncovered := ui.UncoveredLines(style, width, changes.Uncovered)
	lines := slices.Concat(limitLines(style, changed, maxRows), limitLines(style, uncovered, maxRows))
	if maxRows > 0 {
		for i, line := range lines {
			lines[i] = ui.Clip(line, width)
		}
	}
	return lines
}

func isFolder(change api.PathChange) bool {
	isOther := func(state api.FileState) bool { return state.Exists() && state.Kind != api.KindDirectory }
	return !isOther(change.Before) && !isOther(change.After)
}

func pathChangeLine(style *paint.Style, change api.PathChange) string {
	verb := style.Paint(paint.Warn, "changed")
	switch {
	case !change.Before.Exists():
		verb = style.Paint(paint.Success, "created")
	case !change.After.Exists():
		verb = style.Paint(paint.Error, "deleted")
	}
	line := "  " + verb + " " + paint.OneLine(change.Path)
	if isFolder(change) {
		line += "/"
	}
	if change.Shared {
		line += style.Paint(paint.Muted, "  perhaps by another session")
	}
	return line
}

// printChanges shows changes that no call on the screen accounts for, such as those of hooks.
func (t *transcript) printChanges(changed api.FilesChanged, subagent string) {
	draw := func(maxRows int) ui.DrawFunc {
		return func(style *paint.Style, width int) []string {
			heading := style.Paint(paint.Success, "● ") + subagentPrefix(style, subagent) + render.Line(changed.What, 200)
			return append([]string{ui.Clip(heading, width)}, changeLines(style, width, changed.Changes, maxRows)...)
		}
	}
	t.add(entry{brief: draw(maxChangedFileRows), full: draw(0)})
}

// printTurnChanges ends a turn with a line of what it changed, if it changed anything.
func (t *transcript) printTurnChanges(diff api.Diff, err error) {
	switch {
	case err != nil:
		t.printNote("± Files were changed · /diff reviews · /undo takes back")
	case len(diff.Files) > 0:
		t.printBlock(turnChangesLine(t.term.Style, t.term.TextWidth(), diff))
	}
}

// turnChangesLine names the files if there is room for that, and else counts them.
func turnChangesLine(style *paint.Style, width int, diff api.Diff) string {
	var names []string
	added := 0
	removed := 0
	for _, file := range diff.Files {
		names = append(names, paint.OneLine(file.Path))
		added += file.Added
		removed += file.Removed
	}
	rest := ""
	if added > 0 {
		rest += " " + style.Paint(paint.Success, fmt.Sprint("+", added))
	}
	if removed > 0 {
		rest += " " + style.Paint(paint.Error, fmt.Sprint("-", removed))
	}
	if len(diff.Uncovered) > 0 {
		rest += style.Paint(paint.Muted, " · ") + style.Paint(paint.Warn, fmt.Sprint(len(diff.Uncovered), " without undo"))
	}
	rest += style.Paint(paint.Muted, " · /diff reviews · /undo takes back")
	start := style.Paint(paint.Accent, "± ")
	line := start + "Changed " + strings.Join(names, ", ") + rest
	if ansi.StringWidth(line) <= width {
		return line
	}
	return ui.Clip(start+"Changed "+ui.Plural(len(names), "file")+rest, width)
}
