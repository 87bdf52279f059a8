package checkpoint

import (
	"bytes"
	"context"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// guardCopies marks the changes that leave some of a guarded file which the call names in another
// file, as `cp .env notes` and `grep KEY .env >>notes` do.
func (w Workspace) guardCopies(ctx context.Context, effects *tool.Effects, changes []api.PathChange) {
	if effects == nil || effects.Script == nil || len(changes) == 0 {
		return
	}
	var sources []string
	for _, access := range effects.Accesses() {
		if access.Use != tool.Write && w.Guarded(access.Path) {
			sources = append(sources, access.Path)
		}
	}
	if len(sources) == 0 {
		return
	}
	states, _, err := w.Tracker.States(ctx, sources)
	whole := map[string]bool{}
	var values [][]byte
	for _, state := range states {
		whole[state.Content] = true
		text, _ := w.Contents.Read(state.Content) // what is no file has no values
		values = append(values, valuesIn(text)...)
	}
	for i, change := range changes {
		if change.After.Kind == api.KindFile {
			changes[i].Guarded = err != nil || whole[change.After.Content] || w.gainsValue(change, values)
		}
	}
}

// valuesIn returns what each line of a guarded file sets, or else the line, unless that is too short to tell.
func valuesIn(text []byte) (values [][]byte) {
	const shortest, most = 8, 200
	for line := range bytes.Lines(text) {
		if _, value, isSetting := bytes.Cut(line, []byte("=")); isSetting && len(bytes.TrimSpace(value)) >= shortest {
			line = value
		}
		line = bytes.Trim(line, " \t\r\n\"'")
		if len(line) >= shortest && line[0] != '#' && len(values) < most {
			values = append(values, line)
		}
	}
	return values
}

// gainsValue reports whether a change brings one of some values into a file.
func (w Workspace) gainsValue(change api.PathChange, values [][]byte) bool {
	after, _ := w.Contents.Read(change.After.Content) // what cannot be read is not shown either
	before, _ := w.Contents.Read(change.Before.Content)
	for _, value := range values {
		if bytes.Contains(after, value) && !bytes.Contains(before, value) {
			return true
		}
	}
	return false
}
