package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Pending returns the tasks that a run has to do, and makes room for their results. Those are the tasks
// without a result, those whose line has changed, and those that failed before they had a session, which
// cost nothing. With retry they are all that did not complete.
func (f *Folder) Pending(tasks []Task, retry bool, notice func(string)) ([]Task, error) {
	var pending []Task
	var replaced []string
	changed := 0
	for _, task := range tasks {
		result, found := f.Result(task.ID)
		isChanged := found && result.fingerprint != task.fingerprint()
		if found && !isChanged && result.SessionID != "" && (result.State == StateCompleted || !retry) {
			continue
		}
		taken, err := f.isTaken(task)
		if err != nil {
			return nil, err
		}
		if taken {
			replaced = append(replaced, task.ID)
		}
		if isChanged {
			changed++
		}
		pending = append(pending, task)
	}
	for _, id := range replaced {
		if err := f.setAside(id); err != nil {
			return nil, err
		}
	}
	if changed > 0 {
		notice(fmt.Sprintf("running again the tasks whose line has changed (%d); their old results are in %s", changed, f.private("earlier")))
	}
	_ = os.RemoveAll(f.private("staging")) // what a killed run left there is never read
	return pending, nil
}

// isTaken reports whether a task's folder is there. It refuses anything in that place that no batch made.
func (f *Folder) isTaken(task Task) (bool, error) {
	path := filepath.Join(f.Path, task.ID)
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) && !exists(path) {
		return false, nil
	}
	isOurs := func(entry fs.DirEntry) bool { return entry.Name() == patchFile || entry.Name() == sessionFile }
	_, hasResult := f.Result(task.ID)
	if err != nil || len(entries) > 0 && !hasResult && !slices.ContainsFunc(entries, isOurs) {
		return false, refuse("nothing was started: line %d: %s is in the way of the result; move it, or choose another id or --out",
			task.line, path)
	}
	return true, nil
}
