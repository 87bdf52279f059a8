package provider

import (
	"context"
	"net/http"
	"sync"

	"github.com/luc-harness/luc/adapters/provider/internal/apierror"
	"github.com/luc-harness/luc/engine/model"
)

// wireFallback speaks Responses, and Chat Completions to a server that has no path for Responses.
type wireFallback struct {
	responses, chat model.Provider
	server          string
	// chatOnly is the set of servers where only Chat Completions has worked.
	chatOnly *sync.Map
}

func (f wireFallback) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	if _, known := f.chatOnly.Load(f.server); !known {
		reply, err := f.responses.Stream(ctx, req, progress)
		if !apierror.HasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
			return reply, err
		}
	}
	reply, err := f.chat.Stream(ctx, req, progress)
	if err == nil {
		f.chatOnly.Store(f.server, true)
	}
	return reply, err
}
