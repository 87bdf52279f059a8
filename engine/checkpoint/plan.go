package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
)

// Plan is a restore that has been worked out, and has changed nothing yet.
type Plan struct {
	api.Restore
	// Changes has each path that is taken back, also one that needs no change for that.
	Changes []api.PathChange
}

// planner works out one restore.
type planner struct {
	Workspace
	Plan
	force bool
	// takenBack returns the changes that are taken out of a path.
	takenBack func(name string) []api.PathChange
	// present and unreadable say what is at each path and its parents now.
	present    map[string]api.FileState
	unreadable map[string]string
	// planned has what will be at the paths that are restored.
	planned map[string]api.FileState
}

// planRestore works out how to take back what a session has changed after an event: at some
// paths, or with none at all paths.
func (w Workspace) planRestore(ctx context.Context, l *ledger.Ledger, toSeq uint64, only []string, force bool) (Plan, error) {
	entries, err := w.entriesOf(ctx, l)
	if err != nil {
		return Plan{}, err
	}
	steps := ledger.Live(entries, w.Root, toSeq)
	p := &planner{Workspace: w, force: force, planned: map[string]api.FileState{}}
	p.takenBack = func(name string) []api.PathChange { return ledger.Net(steps[name]) }
	p.Restore = api.Restore{ToSeq: toSeq, Files: []api.RestoredFile{}}
	if only == nil {
		p.Uncovered = w.uncovered(entries, func(e *ledger.Entry) bool { return e.Seq > toSeq })
	} else if err := keepOnly(steps, only); err != nil {
		return Plan{}, err
	}
	paths := slices.SortedFunc(maps.Keys(steps), comparePaths)
	if err := p.look(ctx, paths); err != nil {
		return Plan{}, fmt.Errorf("nothing was changed, because the files as they are cannot be saved first: %w", err)
	}
	for _, name := range paths { // a folder comes before what is in it
		p.add(name, steps[name])
	}
	return p.Plan, nil
}

// keepOnly drops the steps of all paths but some.
func keepOnly(steps map[string][]ledger.Step, only []string) error {
	for _, name := range only {
		if len(steps[name]) == 0 {
			return api.Errorf(api.CodeNotFound, "the session has no change to %q there; `luc diff --stat` lists its changes", name)
		}
	}
	maps.DeleteFunc(steps, func(name string, _ []ledger.Step) bool { return !slices.Contains(only, name) })
	return nil
}

// Parents returns the folders above a path in the workspace, from the outermost.
func Parents(name string) (folders []string) {
	if isOutside(name) {
		return nil
	}
	for folder := path.Dir(unquoted(name)); folder != "."; folder = path.Dir(folder) {
		folders = append(folders, quoted(folder))
	}
	slices.Reverse(folders)
	return folders
}

// quoted returns a path as api.PathChange has it, and unquoted does the opposite.
func quoted(plain string) string {
	if !utf8.ValidString(plain) || strings.HasPrefix(plain, `"`) {
		return strconv.Quote(plain)
	}
	return plain
}

func unquoted(name string) string {
	plain, err := strconv.Unquote(name)
	if err != nil || name[0] != '"' {
		return name
	}
	return plain
}

func (p *planner) look(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, name := range paths {
		wanted[name] = true
		for _, folder := range Parents(name) {
			wanted[folder] = true
		}
	}
	present, problems, err := p.Tracker.States(ctx, slices.Sorted(maps.Keys(wanted)))
	p.present = present
	p.unreadable = map[string]string{}
	for _, problem := range problems {
		p.unreadable[problem.Path] = problem.Why
	}
	return err
}

// add plans one path.
func (p *planner) add(name string, steps []ledger.Step) {
	file := api.RestoredFile{Path: name, Authors: ledger.Authors(steps)}
	changes := ledger.Net(steps)
	if len(changes) > 0 {
		changes[0].Guarded = slices.ContainsFunc(steps, func(step ledger.Step) bool { return step.Guarded })
	}
	p.addChanges(file, changes)
}

// addChanges plans to take some changes out of one path.
func (p *planner) addChanges(file api.RestoredFile, changes []api.PathChange) {
	name := file.Path
	present := p.present[name]
	if len(changes) == 0 {
		p.Changes = append(p.Changes, api.PathChange{Path: name, Before: present, After: present})
		return
	}
	target, merged, conflict := p.takeBack(present, changes)
	if conflict == nil && target != present && slices.ContainsFunc(changes, func(c api.PathChange) bool { return c.Shared }) {
		conflict = errors.New("a command of another session ran at the same time, and may have changed it")
	}
	if conflict != nil {
		target = changes[0].Before
	}
	file.Status = statusOf(present, target)
	file.Merged = merged && conflict == nil
	// Force cannot help where the file cannot be saved first, or cannot be written.
	obstacle := p.obstacle(name, present, target)
	if obstacle != nil {
		conflict = obstacle
	}
	if conflict != nil {
		file.Why = conflict.Error()
		p.Conflicts = append(p.Conflicts, file)
		if !p.force || obstacle != nil {
			return
		}
	}
	if target.Exists() {
		p.addMissingFolders(name)
	}
	p.Changes = append(p.Changes, api.PathChange{Path: name, Before: present, After: target, Guarded: changes[0].Guarded})
	p.planned[name] = target
	if target != present && (IsContent(target) || IsContent(present)) {
		p.Files = append(p.Files, file)
	}
}

// obstacle says why a path cannot be brought to a state at all.
func (p *planner) obstacle(name string, present, target api.FileState) error {
	replacesLink := false
	for _, folder := range Parents(name) {
		state, changes := p.planned[folder]
		replacesLink = replacesLink || changes && p.present[folder].Kind == api.KindLink
		if !changes {
			state = p.present[folder]
		}
		if target.Exists() && IsContent(state) {
			return fmt.Errorf("%s is no longer a folder", folder)
		}
	}
	if why, unreadable := p.unreadable[name]; unreadable && !replacesLink {
		return errors.New(why)
	}
	if IsContent(target) && present.Kind == api.KindDirectory {
		other := p.Tracker.FindBelow(name, p.stays)
		if other != "" {
			return fmt.Errorf("it is a folder now, and holds %s, which the session did not make", other)
		}
	}
	if IsContent(target) && target.Content != present.Content {
		if _, err := p.Contents.Read(target.Content); err != nil {
			return err
		}
	}
	return nil
}

// stays reports whether something that exists is not the session's to remove.
func (p *planner) stays(name string) bool {
	changes := p.takenBack(name)
	return len(changes) == 0 || changes[0].Before.Exists()
}

// addMissingFolders plans the folders that a path needs: those that someone has removed, and those that
// the restore would remove itself.
func (p *planner) addMissingFolders(name string) {
	for _, folder := range Parents(name) {
		present := p.present[folder]
		state, planned := p.planned[folder]
		if state.Exists() || !planned && present.Exists() {
			continue
		}
		p.planned[folder] = api.FileState{Kind: api.KindDirectory, Mode: 0o755}
		if present.Kind == api.KindDirectory {
			p.planned[folder] = present
		}
		p.Changes = append(p.Changes, api.PathChange{Path: folder, After: p.planned[folder]})
	}
}

// IsContent reports whether a state is that of a file or a link.
func IsContent(s api.FileState) bool { return s.Exists() && s.Kind != api.KindDirectory }

func statusOf(before, after api.FileState) api.FileStatus {
	switch {
	case !IsContent(before):
		return api.FileAdded
	case !IsContent(after):
		return api.FileDeleted
	}
	return api.FileModified
}

// comparePaths puts a folder before what is in it.
func comparePaths(a, b string) int { return strings.Compare(unquoted(a), unquoted(b)) }
