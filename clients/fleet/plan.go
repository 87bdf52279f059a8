// Package fleet runs a batch on many machines through Temporal: a workflow for the batch, and an
// activity for each task, which runs it on the worker's own daemon.
//
// Temporal carries only numbers and the path of the batch's folder, which the submitter and the
// workers share. Prompts, options, patches and sessions go through that folder, so no size of
// theirs meets a limit of Temporal's, and none of them enters its history.
package fleet

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/batch"
)

// tasksPerPage is how many tasks share a file, all of which a worker reads for one.
const tasksPerPage = 50

// plan is one submission: what was unfinished of a batch, with its flags. Each has a workflow of its own.
type plan struct {
	// ID is the workflow's.
	ID string `json:"id"`
	// Request is a digest of the whole batch file and the flags, by which the same command is recognised.
	Request string          `json:"request"`
	Options api.TurnOptions `json:"options"`
	Input   batchInput      `json:"input"`
}

func planPath(folder *batch.Folder) string { return filepath.Join(folder.FleetDir(), "plan.json") }

func pagePath(folder *batch.Folder, planID string, index int) string {
	return filepath.Join(folder.FleetDir(), fmt.Sprintf("%s.%d.json", planID, index/tasksPerPage))
}

func digest(values ...any) (string, error) {
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(values)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func newPlanID(folder *batch.Folder) string {
	return "luc-" + folder.Group + "-" + strings.ToLower(rand.Text()[:12])
}

// write replaces any earlier plan. The plan's own file comes last, so one that can be read is whole.
func (p plan) write(folder *batch.Folder, tasks []batch.Task) error {
	if err := os.RemoveAll(folder.FleetDir()); err != nil {
		return err
	}
	if err := os.Mkdir(folder.FleetDir(), 0o777); err != nil {
		return err
	}
	index := 0
	for page := range slices.Chunk(tasks, tasksPerPage) {
		if err := batch.WriteJSON(pagePath(folder, p.ID, index), page); err != nil {
			return err
		}
		index += len(page)
	}
	return batch.WriteJSON(planPath(folder), p)
}

// taskRef names a task of a plan. It is the input of the activities.
type taskRef struct {
	Folder string `json:"folder"`
	Plan   string `json:"plan"`
	Index  int    `json:"index"`
}

// assignment is a task as a worker finds it in the folder.
type assignment struct {
	folder *batch.Folder
	plan   plan
	task   batch.Task
}

func (r taskRef) read() (a assignment, err error) {
	var page []batch.Task
	a.folder, err = batch.Open(r.Folder)
	if err == nil {
		err = batch.ReadJSON(planPath(a.folder), &a.plan)
	}
	if err == nil {
		err = batch.ReadJSON(pagePath(a.folder, r.Plan, r.Index), &page)
	}
	if err == nil && r.Index%tasksPerPage >= len(page) {
		err = fmt.Errorf("there is no task %d", r.Index)
	}
	if err != nil {
		return a, fmt.Errorf("the folder of --out must be shared with every worker, at the same path: %w", err)
	}
	a.task = page[r.Index%tasksPerPage]
	return a, nil
}
