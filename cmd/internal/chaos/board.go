package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// boardPage is small, so that a crash can fall between the pages of a list.
const boardPage = 50

// board knows the sessions only from its subscription, as `luc board` does.
type board struct {
	mu   sync.Mutex
	rows map[string]boardRow
	err  error
}

// boardRow is what a board shows of a session.
type boardRow struct {
	Name, Title, TurnID, LastLine string
	State                         api.State
	Changes                       api.ChangeCount
}

func rowOf(s api.Session) boardRow {
	row := boardRow{Name: s.Name, Title: s.Title, TurnID: s.TurnID, LastLine: s.LastLine, State: s.State()}
	if s.Changes != nil {
		row.Changes = *s.Changes
	}
	return row
}

// watch follows the sessions until ctx is done.
func (b *board) watch(ctx context.Context, client *sdk.Client) {
	for news, err := range client.WatchSessions(ctx, api.ListParams{Limit: boardPage}) {
		b.mu.Lock()
		b.err = err
		for _, s := range news.Sessions {
			if s.Deleted || s.Origin == api.OriginSubagent {
				delete(b.rows, s.ID)
			} else {
				b.rows[s.ID] = rowOf(s)
			}
		}
		b.mu.Unlock()
	}
}

// compare returns how the board differs from the true list.
func (b *board) compare(sessions []api.Session) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return fmt.Errorf("the board has stopped watching: %w", b.err)
	}
	var faults []error
	extra := maps.Clone(b.rows)
	for _, s := range sessions {
		delete(extra, s.ID)
		if b.rows[s.ID] != rowOf(s) {
			faults = append(faults, fmt.Errorf("the board shows session %s as %+v, and it is %+v", s.ID, b.rows[s.ID], rowOf(s)))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(extra)) {
		faults = append(faults, fmt.Errorf("the board shows session %s, which is not in the list", id))
	}
	return errors.Join(faults...)
}

// checkBoard requires that the board comes to show the true list.
func (r *round) checkBoard(ctx context.Context) error {
	return eventually(ctx, func() error {
		sessions, err := r.listSessions(ctx, "")
		if err != nil {
			return err
		}
		return r.board.compare(sessions)
	})
}

func (r *round) listSessions(ctx context.Context, group string) ([]api.Session, error) {
	var sessions []api.Session
	params := api.ListParams{Group: group, Limit: 1000}
	for {
		page, err := sdk.Call(ctx, r.client, api.SessionList, params)
		sessions = append(sessions, page.Sessions...)
		if err != nil || page.NextCursor == "" {
			return sessions, err
		}
		params.Cursor = page.NextCursor
	}
}
