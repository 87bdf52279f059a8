package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A revert takes back what a scope did to one file.
type revert struct {
	file  api.FileDiff
	scope Scope
	// conflict says why a first try changed nothing. The next would overwrite the file.
	conflict string
}

func (v *revert) question() string {
	path := paint.OneLine(v.file.Path)
	switch {
	case v.conflict != "":
		return fmt.Sprintf("Conflict, so nothing was reverted. %s. Overwrite those later changes too?", v.conflict)
	case v.file.Status == api.FileAdded:
		return fmt.Sprintf("Remove %s, which %s created?", path, v.scope)
	case v.file.Status == api.FileDeleted:
		return fmt.Sprintf("Bring back %s, which %s deleted?", path, v.scope)
	case v.file.Status == api.FileRenamed:
		return fmt.Sprintf("Move %s back to %s, as it was before %s?", path, paint.OneLine(v.file.OldPath), v.scope)
	}
	return fmt.Sprintf("Revert what %s did to %s?", v.scope, path)
}

// yes returns the key that confirms, and what it does. Overwriting has a key of its own, so
// that a doubled y cannot do it.
func (v *revert) yes() (key, effect string) {
	if v.conflict != "" {
		return "o", "overwrite"
	}
	return "y", "revert"
}

func (r *Review) askToRevert() {
	s := r.current()
	switch {
	case r.reverting != nil:
		r.message = message{paint.Warn, "A revert is still under way."}
	case s == nil || !s.isFile():
		r.message = message{paint.Warn, "Move to a file to revert it."}
	default:
		r.asking = &revert{file: s.file, scope: r.shown}
	}
}

// answer takes the key after a question. Any but the one that confirms means no.
func (r *Review) answer(key string) Wish {
	v := r.asking
	r.asking = nil
	yes, _ := v.yes()
	if key != yes {
		return nil
	}
	params := api.RevertParams{Paths: []string{v.file.Path}, TurnID: v.scope.turnID()}
	if v.file.OldPath != "" {
		params.Paths = append(params.Paths, v.file.OldPath)
	}
	if v.conflict != "" {
		params.OnConflict = api.ConflictForce
	}
	r.reverting = v
	r.message = message{paint.Muted, "Reverting…"}
	return Revert{params}
}

// dropOutdatedQuestion keeps a yes from taking back other changes than those that the user saw.
func (r *Review) dropOutdatedQuestion() {
	v := r.asking
	if v == nil {
		return
	}
	isSame := func(s *section) bool {
		return s.file.Path == v.file.Path && s.file.Patch == v.file.Patch && slices.Equal(s.file.Authors, v.file.Authors)
	}
	if v.scope != r.shown || !slices.ContainsFunc(r.doc.sections, isSame) {
		r.asking = nil
		r.message = message{paint.Warn, paint.OneLine(v.file.Path) + " has changed again, and was not reverted."}
	}
}

func describeAll(problems []api.Uncovered) string {
	var texts []string
	for _, problem := range problems {
		texts = append(texts, describeUncovered(problem))
	}
	return strings.Join(texts, "; ")
}

// Reverted takes the outcome of a Revert.
func (r *Review) Reverted(result api.Restore, err error) Wish {
	v := r.reverting
	r.reverting = nil
	if v == nil {
		return nil
	}
	path := paint.OneLine(v.file.Path)
	var conflicts []string
	for _, file := range result.Conflicts {
		conflicts = append(conflicts, paint.OneLine(file.Path)+": "+strings.TrimSuffix(cmp.Or(file.Why, "it was changed since"), "."))
	}
	left := describeAll(result.Uncovered)
	switch {
	case err != nil:
		r.message = message{paint.Error, "Could not revert " + path + ": " + err.Error()}
	case len(result.Failed) > 0:
		r.message = message{paint.Error, "Could not revert " + describeAll(result.Failed)}
	case !result.Done && len(conflicts) > 0 && r.editing != nil: // A question would take the next letter as its answer.
		r.message = message{paint.Warn, "Conflict, so nothing was reverted. " + strings.Join(conflicts, "; ")}
	case !result.Done && len(conflicts) > 0:
		r.message = message{}
		v.conflict = strings.Join(conflicts, "; ")
		r.asking = v
	case !result.Done || len(result.Files) == 0:
		r.message = message{paint.Warn, "Nothing of " + path + " was reverted. " + left}
	case left != "":
		r.message = message{paint.Warn, "Reverted " + path + ". Not taken back: " + left}
	case slices.ContainsFunc(result.Files, func(file api.RestoredFile) bool { return file.Merged }):
		r.message = message{paint.Success, "Reverted " + path + ", and kept the changes that others made since."}
	default:
		r.message = message{paint.Success, "Reverted " + path + "."}
	}
	return r.Refresh()
}
