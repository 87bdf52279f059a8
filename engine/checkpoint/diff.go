package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/workspace"
)

const (
	// pageBytes is about how much of patches one result holds, and maxPatchBytes the most for one file.
	pageBytes     = 2 << 20
	maxPatchBytes = 20 << 20
)

// fileChange is what some steps have made of one file, which may have been renamed.
type fileChange struct {
	before, after workspace.Version
	steps         []ledger.Step
}

// Diff returns what a session has changed.
func (w Workspace) Diff(ctx context.Context, s *session.Session, p api.DiffParams) (api.Diff, error) {
	l, err := s.Changes.Ledger()
	if err != nil {
		return api.Diff{}, err
	}
	entries, err := w.entriesOf(ctx, l)
	if err != nil {
		return api.Diff{}, err
	}
	chosen, err := entriesFor(l, p)
	if err != nil {
		return api.Diff{}, err
	}
	live := ledger.Live(entries, w.Root, 0)
	diff, err := w.page(ctx, s, w.fileChanges(live, chosen), w.guardedContents(entries), p)
	diff.Uncovered = w.uncovered(entries, chosen)
	return diff, err
}

// DiffOf returns the diff of some changes in a session's workspace, which are ordered by path.
func (w Workspace) DiffOf(ctx context.Context, s *session.Session, l *ledger.Ledger, changes []api.PathChange, p api.DiffParams,
) (api.Diff, error) {
	live := ledger.Live(l.Entries, w.Root, 0)
	var files []fileChange
	removed := map[string][]int{}
	for _, change := range changes {
		// The steps only name the authors. They are never nil, which marks the source of a rename.
		steps := append([]ledger.Step{}, live[change.Path]...)
		file := fileChange{versionOf(change.Path, change.Before), versionOf(change.Path, change.After), steps}
		if file.before.FileState == file.after.FileState {
			continue
		}
		if !file.after.Exists() {
			removed[file.before.Content] = append(removed[file.before.Content], len(files))
		}
		files = append(files, file)
	}
	entries := append(slices.Clip(l.Entries), ledger.Entry{Changes: api.Changes{Changes: changes}})
	return w.page(ctx, s, joinRenames(files, removed), w.guardedContents(entries), p)
}

// page returns the diffs of the files that p asks for, as far as they fit in one result.
func (w Workspace) page(ctx context.Context, s *session.Session, changes []fileChange, secret map[string]bool, p api.DiffParams,
) (api.Diff, error) {
	diff := api.Diff{Workspace: w.Root, Files: []api.FileDiff{}}
	size := 0
	for _, change := range changes {
		name := change.after.Path
		if name <= p.Cursor || p.Path != "" && p.Path != name && p.Path != change.before.Path {
			continue
		}
		if size >= pageBytes {
			diff.NextCursor = diff.Files[len(diff.Files)-1].Path
			break
		}
		file := w.diffFile(change, secret, !p.Stat)
		exact := file.Patch
		file.Patch = s.Secrets().Redact(exact)
		file.Redacted = file.Patch != exact
		diff.Files = append(diff.Files, file)
		size += len(file.Patch)
		if ctx.Err() != nil {
			return api.Diff{}, ctx.Err()
		}
	}
	return diff, nil
}

// entriesFor returns what picks the entries that a diff is about.
func entriesFor(l *ledger.Ledger, p api.DiffParams) (func(*ledger.Entry) bool, error) {
	if p.CallID != "" {
		return func(e *ledger.Entry) bool { return e.CallID == p.CallID }, nil
	}
	if p.TurnID == "" {
		return func(*ledger.Entry) bool { return true }, nil
	}
	if turn, end, found := l.Turn(p.TurnID); found {
		return func(e *ledger.Entry) bool { return turn.Seq < e.Seq && e.Seq < end }, nil
	}
	if p.TurnID != api.LastTurn && !l.HasTurn(p.TurnID) {
		return nil, noSuchTurn(p.TurnID, "show")
	}
	return func(e *ledger.Entry) bool { return e.TurnID == p.TurnID }, nil
}

// fileChanges returns what the chosen entries have made of each file, by path.
func (w Workspace) fileChanges(live map[string][]ledger.Step, chosen func(*ledger.Entry) bool) []fileChange {
	var changes []fileChange
	// removed has, by content, the changes that remove a file.
	removed := map[string][]int{}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		steps := slices.DeleteFunc(slices.Clone(live[name]), func(step ledger.Step) bool { return !chosen(step.Entry) })
		net := ledger.Net(steps)
		if len(net) == 0 {
			continue
		}
		// What others changed between the steps belongs on both sides.
		after := net[len(net)-1].After
		before, _, conflict := w.takeBack(after, net)
		if conflict != nil {
			before = net[0].Before
		}
		change := fileChange{versionOf(name, before), versionOf(name, after), steps}
		if change.before.FileState == change.after.FileState {
			continue
		}
		if !change.after.Exists() {
			removed[before.Content] = append(removed[before.Content], len(changes))
		}
		changes = append(changes, change)
	}
	return joinRenames(changes, removed)
}

// versionOf leaves out a folder, which a patch cannot hold.
func versionOf(name string, state api.FileState) workspace.Version {
	if !IsContent(state) {
		return workspace.Version{Path: name}
	}
	return workspace.Version{Path: name, FileState: state}
}

// joinRenames makes one change of a removed and an added file with the same content.
func joinRenames(changes []fileChange, removed map[string][]int) []fileChange {
	for i, added := range changes {
		sources := removed[added.after.Content]
		if added.before.Exists() || len(sources) == 0 || isOutside(added.after.Path) {
			continue
		}
		source := &changes[sources[0]]
		if source.before.Kind != added.after.Kind || isOutside(source.before.Path) {
			continue
		}
		removed[added.after.Content] = sources[1:]
		changes[i].before = source.before
		changes[i].steps = append(slices.Clip(source.steps), added.steps...) // not nil, even without steps
		source.steps = nil
	}
	return slices.DeleteFunc(changes, func(c fileChange) bool { return c.steps == nil })
}

func isOutside(name string) bool { return strings.HasPrefix(strings.TrimPrefix(name, `"`), "/") }

// guardedContents returns the ids of all that guarded files have held, so that a copy of
// such a file is not shown either.
func (w Workspace) guardedContents(entries []ledger.Entry) map[string]bool {
	ids := map[string]bool{}
	guarded := map[string]bool{}
	for _, entry := range entries {
		for _, change := range entry.Changes.Changes {
			if _, known := guarded[change.Path]; !known {
				guarded[change.Path] = w.Guarded(ledger.Absolute(w.Root, change.Path))
			}
			if change.Guarded || guarded[change.Path] {
				ids[change.Before.Content] = true
				ids[change.After.Content] = true
			}
		}
	}
	delete(ids, "")
	return ids
}

func (w Workspace) diffFile(c fileChange, secret map[string]bool, patch bool) api.FileDiff {
	withheld := ""
	for _, version := range []*workspace.Version{&c.before, &c.after} {
		if !version.Exists() {
			continue
		}
		var err error
		version.Data, err = w.Contents.Read(version.Content)
		switch {
		case secret[version.Content] && len(version.Data) > 0, holdsPrivateKey(version.Data):
			withheld = "a rule guards its content"
		case err != nil:
			withheld = cmp.Or(withheld, err.Error())
		}
	}
	if slices.ContainsFunc(c.steps, func(step ledger.Step) bool { return step.Guarded }) || w.Guarded(ledger.Absolute(w.Root, c.after.Path)) {
		withheld = "a rule guards its content"
	}
	if withheld != "" {
		c.before.Data = nil
		c.after.Data = nil
	} else if isOutside(c.after.Path) {
		withheld = "it is outside the workspace"
	}
	file := w.Differ.Diff(c.before, c.after, patch && withheld == "")
	if len(file.Patch) > maxPatchBytes {
		file.Patch = ""
		withheld = "its patch is over the limit of 20 MiB"
	}
	file.Withheld = cmp.Or(withheld, file.Withheld)
	file.Authors = ledger.Authors(c.steps)
	return file
}

// holdsPrivateKey recognises a key that is no longer on disk, where the rules look for it.
func holdsPrivateKey(content []byte) bool {
	start := bytes.TrimSpace(content[:min(len(content), 200)])
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	return bytes.HasPrefix(firstLine, []byte("-----BEGIN ")) && bytes.Contains(firstLine, []byte("PRIVATE KEY"))
}
