package batch

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// collect removes the worktree of a task that has ended, and publishes its files. Every step may be
// repeated. kept says that the worktree stays, since it holds something that luc cannot save.
func (t *taskRun) collect(ctx context.Context, session api.Session) (kept bool, err error) {
	added := additions{Task: describe(t.Task, t.runner.Worker, t.Restarts)}
	found := newWork()
	// The discard comes first, since it records whatever the session's diff has missed.
	discarded, refusal := sdk.Call(ctx, t.client, api.SessionDiscard, api.DiscardParams{SessionRef: t.session()})
	switch {
	case refusal == nil:
		session = discarded.Session
	case isRefusal(refusal):
		kept = true
		t.inspectKept(ctx, refusal, found, &added.Patch)
		added.Patch.Worktree = session.Workspace
	default:
		return false, refusal
	}
	if session.Worktree != nil {
		added.Patch.Base = session.Worktree.Base
	}
	record, err := t.readHistory(ctx, session, found)
	if err != nil {
		return kept, err
	}
	return kept, t.runner.Folder.publish(t.ID, func(dir string) error {
		err := writeFile(filepath.Join(dir, patchFile), func(w io.Writer) error {
			return found.writePatch(ctx, t.client, t.session(), w, &added.Patch)
		})
		if err == nil {
			err = writeFile(filepath.Join(dir, sessionFile), func(w io.Writer) error { return t.export(ctx, w) })
		}
		if err != nil {
			return err
		}
		return record.write(dir, nil, added)
	})
}

// inspectKept finds the work in a worktree that could not be discarded, by asking what an apply would do.
func (t *taskRun) inspectKept(ctx context.Context, refusal error, found *work, info *patchInfo) {
	dryRun := api.RestoreOptions{DryRun: true, OnConflict: api.ConflictForce}
	plan, _ := sdk.Call(ctx, t.client, api.SessionApply, api.ApplyParams{SessionRef: t.session(), RestoreOptions: dryRun})
	for _, file := range plan.Files {
		found.paths[file.Path] = true
	}
	info.Missing = plan.Uncovered
	if len(info.Missing) == 0 { // also if the dry run has failed
		info.Missing = []api.Uncovered{{Why: refusal.Error()}}
	}
}

// readHistory returns how the session's last turn ended, with the totals of all its turns.
func (t *taskRun) readHistory(ctx context.Context, session api.Session, found *work) (*resultRecord, error) {
	record := newResultRecord(session.ID)
	wanted := []string{
		api.TurnEnded{}.EventType(), api.FilesChanged{}.EventType(), api.FilesRestoring{}.EventType(),
		api.WorktreeUpdated{}.EventType(), api.WorktreeApplying{}.EventType(),
	}
	for event, err := range t.client.History(ctx, session.ID) {
		if err != nil {
			return nil, err
		}
		record.format.Event(session, event)
		if !slices.Contains(wanted, event.Type) {
			continue
		}
		payload, err := event.Payload()
		if err != nil {
			return nil, err
		}
		found.note(payload)
		if ended, isEnd := payload.(api.TurnEnded); isEnd {
			record.outcome.AddTurn(ended)
			record.outcome.TurnID = event.TurnID
			record.outcome.Duration += time.Duration(ended.Timing.TotalMS() * float64(time.Millisecond))
		}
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
