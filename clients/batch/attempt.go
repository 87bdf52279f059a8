package batch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// attempt is the record of one time that a task was begun. It is written before the session is
// started, so that a later run finds that session, and it stays, so that its cost keeps counting.
type attempt struct {
	// Key is the idempotency key of the session.
	Key         string  `json:"key"`
	TaskID      string  `json:"task_id"`
	Fingerprint string  `json:"fingerprint"`
	SessionID   string  `json:"session_id,omitempty"`
	CostUSD     float64 `json:"cost_usd"`
	// Worker is set if the session is on a worker of a fleet, where no later run can reach it.
	Worker string `json:"worker,omitempty"`
	// Closed says that nothing is left to go on with, or to clear away.
	Closed bool `json:"closed,omitempty"`
}

// sessionName is unique, since the daemon refuses a second task of one name and other batches have the same ids.
func (a *attempt) sessionName() string { return a.TaskID + "." + a.Key[:min(len(a.Key), 5)] }

func (f *Folder) save(a *attempt) error {
	dir := f.private("attempts", a.TaskID)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return WriteJSON(filepath.Join(dir, a.Key+".json"), a)
}

// attempts returns the records of all tasks, including those that are no longer in the batch file.
func (f *Folder) attempts() ([]*attempt, error) {
	var all []*attempt
	err := filepath.WalkDir(f.private("attempts"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".json" {
			return err
		}
		a := &attempt{}
		if err := ReadJSON(path, a); err != nil {
			return err
		}
		if !isValidID(a.Key) || !isValidID(a.TaskID) { // both become paths
			return errors.New(path + " is damaged; remove it")
		}
		all = append(all, a)
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) && len(all) == 0 {
		return nil, nil
	}
	return all, err
}

// Spent returns what all runs of the batch have cost, including the attempts that left no result.
func (f *Folder) Spent() (float64, error) {
	all, err := f.attempts()
	dollars := 0.0
	for _, a := range all {
		dollars += a.CostUSD
	}
	return dollars, err
}
