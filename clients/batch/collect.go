package batch

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// collect removes the worktree of a task that has ended, and publishes its files. Every step may be
// repeated. kept says that the worktree stays, since it holds something that luc cannot save.
func (t *taskRun) collect(ctx context.Context, session api.Session) (kept bool, err error) {
	// The discard comes first, since it ends whatever may still change the files.
	_, refusal := sdk.Call(ctx, t.client, api.SessionDiscard, api.DiscardParams{SessionRef: t.session()})
	kept = isRefusal(refusal)
	if refusal != nil && !kept {
		return false, refusal
	}
	record, err := t.readHistory(ctx, session)
	if err != nil {
		return kept, err
	}
	return kept, t.runner.Folder.publish(t.ID, func(dir string) error {
		added := additions{Task: describe(t.Task, t.runner.Worker, t.Restarts)}
		err := writeFile(filepath.Join(dir, patchFile), func(w io.Writer) (err error) {
			added.Patch, err = writePatch(ctx, t.client, t.session(), w)
			return err
		})
		if isRefusal(err) { // another run would be refused alike
			added.Patch = patchInfo{Missing: []api.Uncovered{{Why: err.Error()}}}
			err = nil
		}
		if kept {
			added.Patch.Worktree = session.Workspace
		}
		if err == nil {
			err = writeFile(filepath.Join(dir, sessionFile), func(w io.Writer) error { return t.export(ctx, w) })
		}
		if err != nil {
			return err
		}
		return record.write(dir, nil, added)
	})
}

// readHistory returns how the session's last turn ended, with the totals of all its turns.
func (t *taskRun) readHistory(ctx context.Context, session api.Session) (*resultRecord, error) {
	record := newResultRecord(session.ID)
	for event, err := range t.client.History(ctx, session.ID) {
		if err != nil {
			return nil, err
		}
		record.format.Event(session, event)
		if event.Type != (api.TurnEnded{}).EventType() {
			continue
		}
		var ended api.TurnEnded
		if err := json.Unmarshal(event.Data, &ended); err != nil {
			return nil, err
		}
		record.outcome.AddTurn(ended)
		record.outcome.TurnID = event.TurnID
		record.outcome.Duration += time.Duration(ended.Timing.TotalMS() * float64(time.Millisecond))
	}
	return record, nil
}

func (t *taskRun) export(ctx context.Context, w io.Writer) error {
	exported, err := sdk.Call(ctx, t.client, api.SessionExport, t.session())
	if err != nil {
		return err
	}
	file, err := os.Open(exported.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = os.Remove(exported.Path) // If this fails, luc sessions gc removes the file.
	_, err = io.Copy(w, file)
	return err
}
