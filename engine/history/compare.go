package history

import (
	"cmp"
	"math"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Compare returns the sessions of a group, the best first.
func Compare(log session.Log, group string) (api.SessionPage, error) {
	if group == "" {
		return api.SessionPage{}, api.Errorf(api.CodeInvalidParams, "group is empty; name one")
	}
	page, err := log.List(api.ListParams{Group: group, Limit: math.MaxInt})
	if err == nil && len(page.Sessions) == 0 {
		err = api.Errorf(api.CodeNotFound, "there is no group %.80q; `luc sessions list --all` shows the sessions with their groups", group)
	}
	slices.SortFunc(page.Sessions, func(a, b api.Session) int {
		return cmp.Or(
			cmp.Compare(rankOfOutcome(a), rankOfOutcome(b)),
			cmp.Compare(sizeOfChange(a), sizeOfChange(b)),
			cmp.Compare(a.Known(), b.Known()),
			cmp.Compare(a.ID, b.ID),
		)
	})
	return page, err
}

// rankOfOutcome is lowest for the best. A try that has ended well comes before one that still may.
func rankOfOutcome(s api.Session) int {
	switch {
	case s.Status != api.StatusIdle || s.Resumes:
		return 3
	case s.LastTurnStatus != api.TurnCompleted:
		return 4
	case s.Verified != nil && *s.Verified:
		return 0
	case s.LastTurnDenials == 0:
		return 1
	}
	return 2
}

// sizeOfChange counts the changed lines. To change nothing is not the smallest way to do a task, so that comes last.
func sizeOfChange(s api.Session) int {
	if s.Changes == nil || s.Changes.Files == 0 {
		return math.MaxInt
	}
	return s.Changes.Added + s.Changes.Removed
}
