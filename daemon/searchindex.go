package daemon

import (
	"context"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/history"
	"github.com/luc-harness/luc/engine/session"
)

// searchIndexer keeps the search index up to date, apart from any turn or request.
type searchIndexer struct {
	// behind has the ids of the sessions whose logs have grown.
	behind sync.Map
	// working is held while the index is updated.
	working sync.Mutex
}

func (x *searchIndexer) add(id string) { x.behind.Store(id, true) }

// sessionChanged notes a session that has come to rest.
func (x *searchIndexer) sessionChanged(after api.Session) {
	if after.Status == api.StatusIdle && !after.Deleted {
		x.add(after.ID)
	}
}

// update indexes the sessions that are behind, unless another call is doing that.
func (x *searchIndexer) update(ctx context.Context, log session.Log) {
	if !x.working.TryLock() {
		return
	}
	defer x.working.Unlock()
	for key := range x.behind.Range {
		x.behind.Delete(key)
		if id, _ := key.(string); ctx.Err() == nil {
			_ = history.UpdateSearchIndex(ctx, log, id) // a search reads what is not indexed
		}
	}
}
