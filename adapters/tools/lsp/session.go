package lsp

import (
	"context"
	"slices"
	"sync"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// maxViewpoints bounds the directories that a session is remembered to have been in.
const maxViewpoints = 4

// session is the pool's part in one session.
type session struct {
	pool     *Pool
	settings func() (map[string]Server, []PluginServer)

	mu sync.Mutex
	// viewpoints are where it began and where it has called the tool, the latest
	// first. A hook is told neither its directory nor what is hidden from it.
	viewpoints []viewpoint
	baselines  []*baseline
}

// Extension returns the LSP tool and the hooks around edits. servers returns the
// setting lsp.servers and the servers of plugins, and is called only when there is
// something to do.
func (p *Pool) Extension(servers func() (map[string]Server, []PluginServer)) hook.Extension {
	return func(h hook.Session) hook.Instance {
		s := &session{pool: p, settings: servers}
		if h.Dir != "" {
			s.viewpoints = []viewpoint{{dir: h.Dir, workspace: h.Workspace}}
		}
		t := tool.New(spec(), s.prepare)
		t.Deferred = true
		tools := []tool.Tool{t}
		return hook.Instance{
			Tools: func(context.Context) []tool.Tool { return tools },
			Hooks: []hook.Hook{
				{Name: "lsp", Point: hook.Preflight, Matches: func(e hook.Event) bool { return len(s.targets(e)) > 0 }, Run: s.beforeEdit},
				{Name: "lsp", Point: hook.Result, Matches: s.awaits, Run: s.afterEdit},
			},
		}
	}
}

func (s *session) visit(v viewpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(s.viewpoints), func(other viewpoint) bool { return other.dir == v.dir })
	s.viewpoints = append([]viewpoint{v}, others[:min(len(others), maxViewpoints-1)]...)
}
