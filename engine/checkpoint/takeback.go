package checkpoint

import (
	"errors"
	"slices"

	"github.com/luc-harness/luc/api"
)

// takeBack returns the state that is left when some changes are taken out of a path's present
// state. What others did between and after those changes stays, and merged then says so. The
// error says why that cannot be done.
func (w Workspace) takeBack(present api.FileState, changes []api.PathChange) (left api.FileState, merged bool, err error) {
	left = present
	for _, change := range slices.Backward(changes) {
		switch {
		case left == change.Before: // someone has taken it back already
		case left == change.After:
			left = change.Before
		case left.Kind == api.KindDirectory && change.After.Kind == api.KindDirectory && !change.Before.Exists():
			left = change.Before
		case left.Kind == api.KindDirectory && change.Before.Kind == api.KindDirectory: // with another mode, which stays
		default:
			left, err = w.merge(left, change)
			if err != nil {
				return present, false, err
			}
			merged = true
		}
	}
	return left, merged, nil
}

// merge takes one change out of a file that has been changed further since.
func (w Workspace) merge(present api.FileState, change api.PathChange) (api.FileState, error) {
	switch {
	case !present.Exists():
		return present, errors.New("it has been removed since")
	case !change.After.Exists():
		return present, errors.New("it has been made again since")
	case !change.Before.Exists():
		return present, errors.New("it was new, and has been changed since")
	case present.Kind != api.KindFile || change.Before.Kind != api.KindFile || change.After.Kind != api.KindFile:
		return present, errors.New("it has been replaced since")
	}
	if present.Mode == change.After.Mode {
		present.Mode = change.Before.Mode
	}
	if present.Content == change.After.Content {
		present.Content = change.Before.Content
		return present, nil
	}
	if change.Before.Content == change.After.Content || change.Before.Content == present.Content {
		return present, nil
	}
	base, baseErr := w.Contents.Read(change.After.Content)
	ours, oursErr := w.Contents.Read(present.Content)
	theirs, theirsErr := w.Contents.Read(change.Before.Content)
	if errors.Join(baseErr, oursErr, theirsErr) != nil {
		return present, errors.New("it has been changed since, and the copies that a merge needs are gone")
	}
	text, clean := w.Differ.Merge(base, ours, theirs)
	if !clean {
		return present, errors.New("it has been changed since, in the same place")
	}
	var err error
	present.Content, err = w.Contents.Put(text)
	return present, err
}
