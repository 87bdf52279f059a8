package lsp

import (
	"context"
	"slices"
	"sync"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// maxViews is how many of a session's working directories are remembered.
const maxViews = 4

// session is the state of the LSP tool and its hooks in one session.
type session struct {
	pool     *Pool
	settings func() (map[string]ServerSettings, []PluginServer)

	mu sync.Mutex
	// views has a view for the directory where the session began, and for each directory
	// from which it has called the tool, the latest first. They are remembered because a
	// hook is told neither the session's directory nor which files are hidden from it.
	views     []view
	baselines []*baseline
}

// Extension returns the LSP tool and the hooks around edits. servers returns the
// setting lsp.servers and the servers of plugins, and is called only when there is
// something to do.
func (p *Pool) Extension(servers func() (map[string]ServerSettings, []PluginServer)) hook.Extension {
	return func(h hook.Session) hook.Instance {
		s := &session{pool: p, settings: servers}
		if h.Dir != "" {
			s.views = []view{{dir: h.Dir, workspace: h.Workspace}}
		}
		t := tool.New(spec(), s.prepare)
		t.Deferred = true
		tools := []tool.Tool{t}
		return hook.Instance{
			Tools: func(context.Context) []tool.Tool { return tools },
			Hooks: []hook.Hook{
				{Name: "lsp", Point: hook.Preflight, Matches: s.hasTargets, Run: s.beforeEdit},
				{Name: "lsp", Point: hook.Result, Matches: s.hasBaseline, Run: s.afterEdit},
			},
		}
	}
}

func (s *session) rememberView(v view) {
	s.mu.Lock()
	defer s.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(s.views), func(other view) bool { return other.dir == v.dir })
	s.views = append([]view{v}, others[:min(len(others), maxViews-1)]...)
}
