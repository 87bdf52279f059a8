package board

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// This file says which sessions are on the board, and in which order.

const (
	// recent is how long a session that has ended counts as news.
	recent = 24 * time.Hour
	// maxEndedOnTop is how many of those come before the sessions that are running.
	maxEndedOnTop = 8
)

// AtWork returns the list of the sessions that run or wait, with those that listings hide.
func AtWork() api.ListParams {
	return api.ListParams{Hidden: true, Status: "running,waiting", Limit: 1000}
}

// lists returns the lists that hold the board's sessions. The pages are small enough for a quick first frame.
func lists(group string) []api.ListParams {
	atWork := AtWork()
	atWork.Group = group
	return []api.ListParams{{Group: group, Limit: 250}, atWork}
}

// belongs reports whether a session is on the board. The runs of a schedule are there only while they last.
func belongs(session api.Session, group string) bool {
	switch {
	case session.Deleted || session.Origin == api.OriginSubagent:
		return false
	case session.Origin == api.OriginSchedule && !isAtWork(session.State()):
		return false
	}
	return group == "" || session.Group == group
}

func isAtWork(state api.State) bool {
	return state == api.StateWaiting || state == api.StateRunning || state == api.StatePaused
}

// List returns the board's sessions once, in its order.
func List(ctx context.Context, client *sdk.Client, group string) ([]api.Session, error) {
	r := roster{group: group}
	r.clear()
	for news, err := range client.WatchSessions(ctx, lists(group)...) {
		if err != nil {
			return nil, err
		}
		for _, session := range news.Sessions {
			r.put(session)
		}
		if news.Listed {
			break
		}
	}
	sessions := []api.Session{}
	for _, ranked := range rank(r.sessions, time.Now()) {
		sessions = append(sessions, *ranked.Session)
	}
	return sessions, nil
}

// A tier is a part of the list.
type tier int

const (
	// tierTop holds what is at work, and what has ended last.
	tierTop tier = iota
	// tierOpen holds the other recent sessions, and the older ones whose work is neither applied nor discarded.
	tierOpen
	tierOld
)

// A row is a session with its place in the order.
type row struct {
	*api.Session
	state api.State
	// urgency is the place of the state among all states.
	urgency int
	tier    tier
}

// rank orders sessions by tier, and the first two tiers by state.
func rank(sessions map[string]*api.Session, now time.Time) []row {
	states := api.State("").Values()
	running := slices.Index(states, string(api.StateRunning))
	newestFirst := slices.SortedFunc(maps.Values(sessions), func(a, b *api.Session) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	rows := make([]row, 0, len(sessions))
	endedOnTop := 0
	for _, session := range newestFirst {
		r := row{Session: session, state: session.State(), tier: tierOld}
		r.urgency = slices.Index(states, string(r.state))
		isRecent := now.Sub(session.UpdatedAt) < recent
		switch {
		case isAtWork(r.state):
			r.tier = tierTop
		case isRecent && r.urgency < running && endedOnTop < maxEndedOnTop:
			r.tier = tierTop
			endedOnTop++
		case isRecent || holdsWork(*session):
			r.tier = tierOpen
		default:
			r.urgency = 0
		}
		rows = append(rows, r)
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		order := cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.urgency, b.urgency))
		if order != 0 || !isAtWork(a.state) {
			return order
		}
		// Sessions that are at work change all the time, and must not swap places each time.
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return rows
}

// holdsWork reports whether a session's worktree has changes that wait to be applied or discarded.
func holdsWork(session api.Session) bool {
	return canApply(session) && !session.Worktree.Discarded() && session.Changes != nil && session.Changes.Files > 0
}
