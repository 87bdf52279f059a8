package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/luc-harness/luc/engine/model"
)

// either speaks Responses, and Chat Completions to a server that has no such path.
type either struct {
	responses, chat model.Provider
	server          string
	chatOnly        *sync.Map
}

func (e either) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	if _, known := e.chatOnly.Load(e.server); !known {
		reply, err := e.responses.Stream(ctx, req, progress)
		refusal, refused := errors.AsType[*model.Error](err)
		if !refused || !slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, refusal.Status) {
			return reply, err
		}
	}
	reply, err := e.chat.Stream(ctx, req, progress)
	if err == nil {
		e.chatOnly.Store(e.server, true)
	}
	return reply, err
}
