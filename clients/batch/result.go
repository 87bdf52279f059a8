package batch

import (
	"bytes"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
)

// State says how a task stands.
type State string

// Only a completed task counts as a success.
const (
	StateCompleted State = "completed"
	// StateDenied is that of a turn which completed, but without a call that needed a person.
	StateDenied State = "denied"
	// StatePartial is that of a turn which completed, but whose patch lacks some of its work.
	StatePartial    State = "partial"
	StateFailed     State = "failed"
	StateLimit      State = "limit"
	StateCancelled  State = "cancelled"
	StateUnfinished State = "unfinished"
)

// Result is what a table needs of a task's result.json.
type Result struct {
	ID         string          `json:"id"`
	State      State           `json:"state"`
	SessionID  string          `json:"session_id,omitempty"`
	CostUSD    *float64        `json:"cost_usd,omitempty"`
	DurationMS int64           `json:"duration_ms"`
	Changes    api.ChangeCount `json:"changes"`
	Restarts   int             `json:"restarts,omitempty"`
	// Note is the start of the answer, or of what went wrong.
	Note string `json:"note"`

	fingerprint string
}

// additions are what result.json holds besides the result record of `luc -p`.
type additions struct {
	Task  taskInfo  `json:"task"`
	Patch patchInfo `json:"patch"`
}

type taskInfo struct {
	ID          string `json:"id"`
	Dir         string `json:"dir,omitempty"`
	Repo        string `json:"repo,omitempty"`
	Ref         string `json:"ref,omitempty"`
	Fingerprint string `json:"fingerprint"`
	Worker      string `json:"worker,omitempty"`
	Restarts    int    `json:"restarts"`
}

func describe(task Task, worker string, restarts int) taskInfo {
	return taskInfo{
		ID: task.ID, Dir: task.Dir, Repo: task.Repo, Ref: task.Ref,
		Fingerprint: task.fingerprint(), Worker: worker, Restarts: restarts,
	}
}

// resultRecord builds the record that `luc -p --output-format json` prints.
type resultRecord struct {
	format  run.Format
	printed bytes.Buffer
	outcome run.Outcome
}

func newResultRecord(sessionID string) *resultRecord {
	r := &resultRecord{outcome: run.Outcome{SessionID: sessionID}}
	r.format, _ = run.NewFormat("json", &r.printed, false) // it fails only for an unknown name
	return r
}

// write writes result.json. failure is why the task has no outcome, or nil.
func (r *resultRecord) write(dir string, failure error, added additions) error {
	r.format.End(r.outcome, failure)
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(r.printed.Bytes(), &fields); err != nil {
		return err
	}
	record := map[string]any{"task": added.Task, "patch": added.Patch}
	for name, value := range fields {
		record[name] = value
	}
	return writeFile(filepath.Join(dir, resultFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(record)
	})
}

// Fail gives a task that has no session its result. Its other two files are empty.
func (f *Folder) Fail(task Task, worker string, restarts int, why error) error {
	return f.publish(task.ID, func(dir string) error {
		for _, name := range []string{patchFile, sessionFile} {
			if err := writeFile(filepath.Join(dir, name), func(io.Writer) error { return nil }); err != nil {
				return err
			}
		}
		return newResultRecord("").write(dir, why, additions{Task: describe(task, worker, restarts)})
	})
}

// Result reads a task's result. Without one that can be read, the task is unfinished.
func (f *Folder) Result(id string) (result Result, found bool) {
	var record struct {
		additions
		Status     api.TurnStatus `json:"status"`
		SessionID  string         `json:"session_id"`
		Text       string         `json:"result"`
		Errors     []string       `json:"errors"`
		CostUSD    *float64       `json:"total_cost_usd"`
		DurationMS int64          `json:"duration_ms"`
		Denials    []struct {
			Tool  string          `json:"tool_name"`
			Input json.RawMessage `json:"tool_input"`
		} `json:"permission_denials"`
	}
	err := ReadJSON(filepath.Join(f.Path, id, resultFile), &record)
	if err != nil || record.Task.Fingerprint == "" {
		return Result{ID: id, State: StateUnfinished}, false
	}
	result = Result{
		ID: id, State: StateCompleted, SessionID: record.SessionID, CostUSD: record.CostUSD, DurationMS: record.DurationMS,
		Changes: record.Patch.ChangeCount, Restarts: record.Task.Restarts, fingerprint: record.Task.Fingerprint,
	}
	note := record.Text
	switch {
	case record.Status != api.TurnCompleted:
		result.State = stateOf(record.Status)
		note = strings.Join(record.Errors, "; ")
	case len(record.Patch.Missing) > 0:
		result.State = StatePartial
		note = "not in the patch: " + render.Uncovered(record.Patch.Missing[0])
	case len(record.Denials) > 0:
		result.State = StateDenied
		note = "needed a person: " + render.Call(api.ToolCall{Tool: record.Denials[0].Tool, Input: record.Denials[0].Input})
	}
	result.Note = render.Line(render.Prefix(note, 2000), 300)
	return result, true
}

func stateOf(status api.TurnStatus) State {
	switch status {
	case api.TurnLimit:
		return StateLimit
	case api.TurnCancelled:
		return StateCancelled
	default:
		return StateFailed
	}
}

// Results returns how each task stands. A result for an earlier version of a task's line does not count.
func (f *Folder) Results(tasks []Task) []Result {
	results := make([]Result, len(tasks))
	for i, task := range tasks {
		result, found := f.Result(task.ID)
		if found && result.fingerprint != task.fingerprint() {
			result = Result{ID: task.ID, State: StateUnfinished}
		}
		results[i] = result
	}
	return results
}
