// Package differ makes patches in git's format, and merges three ways, without running git.
package differ

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/luc-harness/luc/adapters/workspace/linediff"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// Differ is a workspace.Differ.
type Differ struct{}

// Merge applies the change from base to theirs to ours. Text in any encoding without NUL bytes can be merged.
func (Differ) Merge(base, ours, theirs []byte) (merged []byte, ok bool) {
	if hasNUL(base) || hasNUL(ours) || hasNUL(theirs) {
		return nil, false
	}
	return linediff.Merge(base, ours, theirs)
}

// MergeMarked is like Merge, but puts changes that overlap between git's conflict markers.
func (Differ) MergeMarked(base, ours, theirs []byte, oursLabel, theirsLabel string) (merged []byte, isText bool) {
	if hasNUL(base) || hasNUL(ours) || hasNUL(theirs) {
		return nil, false
	}
	return linediff.MergeMarked(base, ours, theirs, oursLabel, theirsLabel), true
}

// Diff describes a change. Its patch is valid UTF-8, so content that is not counts as binary.
// Of the permissions, a patch has only whether the owner may run the file; if no more than the
// others have changed, Withheld says so.
func (Differ) Diff(before, after workspace.Version, patch bool) api.FileDiff {
	diff := api.FileDiff{Path: after.Path, Status: api.FileModified}
	switch {
	case !before.Exists():
		diff.Status = api.FileAdded
	case !after.Exists():
		diff.Status = api.FileDeleted
		diff.Path = before.Path
	case before.Path != after.Path:
		diff.Status = api.FileRenamed
		diff.OldPath = before.Path
	}
	parts := [][2]workspace.Version{{before, after}}
	if before.Exists() && after.Exists() && before.Kind != after.Kind {
		parts = [][2]workspace.Version{{before, {}}, {{}, after}}
	}
	var out []byte
	for _, part := range parts {
		change := newChange(part[0], part[1])
		added, removed := change.lines.Counts()
		diff.Added += added
		diff.Removed += removed
		diff.Binary = diff.Binary || change.binary
		if patch {
			out = change.appendPatch(out)
		}
	}
	diff.Patch = string(out)
	if patch && diff.Patch == "" && before.Mode != after.Mode {
		diff.Withheld = fmt.Sprintf("only its permissions changed, from %04o to %04o, which a patch cannot say", before.Mode, after.Mode)
	}
	return diff
}

// change is what one header of a patch can describe: a file or a link stays what it is.
type change struct {
	before, after workspace.Version
	binary        bool
	lines         linediff.Comparison
}

func newChange(before, after workspace.Version) change {
	if !before.Exists() {
		before = workspace.Version{Path: after.Path}
	}
	if !after.Exists() {
		after = workspace.Version{Path: before.Path}
	}
	c := change{before: before, after: after, binary: !isText(before.Data) || !isText(after.Data)}
	if !c.binary {
		c.lines = linediff.Compare(before.Data, after.Data)
	}
	return c
}

func (c change) appendPatch(out []byte) []byte {
	sameData := bytes.Equal(c.before.Data, c.after.Data)
	if sameData && c.before.Path == c.after.Path && gitMode(c.before) == gitMode(c.after) {
		return out
	}
	out = c.appendHeader(out, sameData)
	switch {
	case sameData:
		return out
	case c.binary:
		return appendBinary(out, c.before.Data, c.after.Data)
	}
	out = fmt.Appendf(out, "--- %s\n+++ %s\n", label("a/", c.before), label("b/", c.after))
	return c.lines.AppendHunks(out, math.MaxInt)
}

func hasNUL(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 }
func isText(data []byte) bool { return !hasNUL(data) && utf8.Valid(data) }
