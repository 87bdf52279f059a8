package methods

import (
	"context"
	"time"

	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/adapters/workspace/memory"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// Context shows what the model is given: its window, the workspace's files and its memory.
type Context struct {
	Registry *session.Registry
	Resolver *resolve.Resolver
	Agents   *agent.Builder
}

// Route implements Group.
func (h *Context) Route(r Routes) {
	Handle(r, api.SessionContext, h.breakdown)
	Handle(r, api.WorkspaceFiles, h.findFiles)
	Handle(r, api.MemoryList, h.listMemory)
	Handle(r, api.MemoryDelete, h.deleteMemory)
}

func (h *Context) breakdown(call Call, p api.ContextParams) (api.Breakdown, error) {
	var s api.Session
	var err error
	next := session.NextContext{Window: window.New(nil)}
	if p.SessionID == "" {
		s, err = resolve.Locate(call.Client, p.Cwd)
		s.CreatedAt = time.Now()
	} else {
		s, err = summaryAfter(h.Registry, p.SessionID, func(found *session.Session) (err error) {
			next, err = found.NextContext()
			return err
		})
	}
	if err != nil {
		return api.Breakdown{}, err
	}
	if err := call.Yield(); err != nil {
		return api.Breakdown{}, err
	}
	return h.Agents.Caller(call.Client).Breakdown(call.Context, s, next, p.Model)
}

func (h *Context) findFiles(call Call, p api.FilesParams) (api.Files, error) {
	place, err := resolve.Locate(call.Client, p.Cwd)
	if err != nil {
		return api.Files{}, err
	}
	if err := call.Yield(); err != nil {
		return api.Files{}, err
	}
	const patience = 2 * time.Second // in a home directory, what is found by then will do
	ctx, cancel := context.WithTimeout(call.Context, patience)
	defer cancel()
	env := &tool.Env{Dir: place.Cwd, Workspace: place.Workspace}
	paths, more := search.CompletePath(ctx, h.Resolver.Indexes, env, p.Query, pageSize(p.Limit))
	return api.Files{Paths: paths, More: more || ctx.Err() != nil}, nil
}

func (h *Context) memoryFolder(call Call, cwd string) (memory.Folder, error) {
	place, err := resolve.Locate(call.Client, cwd)
	if err != nil {
		return memory.Folder{}, err
	}
	return memory.Folder{Dir: h.Resolver.MemoryDir(workspace.Identity(place.Workspace)), Files: h.Resolver.Files}, nil
}

func (h *Context) listMemory(call Call, p api.MemoryParams) (api.Memory, error) {
	folder, err := h.memoryFolder(call, p.Cwd)
	if err != nil {
		return api.Memory{}, err
	}
	return api.Memory{Dir: folder.Dir, Entries: folder.Entries()}, nil
}

func (h *Context) deleteMemory(call Call, p api.MemoryRef) (api.Empty, error) {
	folder, err := h.memoryFolder(call, p.Cwd)
	if err != nil {
		return api.Empty{}, err
	}
	return api.Empty{}, folder.Delete(p.Name)
}
